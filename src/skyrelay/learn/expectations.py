"""Feature expectations: the discounted mean of the features of the states that steps lead to.

An episode that terminates stays in its last state for good, and one more feature says that it has.
Otherwise the sign of a reward would pay for long or short episodes (Kostrikov et al. 2019).
"""

from collections.abc import Callable
from math import ceil, log
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PyTree

from skyrelay.learn.planning import ByAction, ByState, Dynamics
from skyrelay.problems import InputError

Features = Callable[[Any], Any]  # from one observation to a vector
Vector = Float[np.ndarray, " feature"]  # the last entry is for having terminated
NEGLIGIBLE = 1e-3  # the share of all discounted time that may be left out


def horizon_of(
    lengths: Int[np.ndarray, " episode"],
    terminated: Bool[np.ndarray, " episode"],
    max_steps: int,
    discount: float,
) -> int:
    """The steps over which policies can be compared with these demonstrations."""
    seen_to_the_end = terminated[lengths == lengths.max()].all()
    known = max_steps if seen_to_the_end else min(int(lengths.max()), max_steps)
    return min(known, ceil(log(NEGLIGIBLE) / log(discount)))


def step_weights(horizon: int, discount: float) -> Float[np.ndarray, " step"]:
    weights = discount ** np.arange(horizon)
    return weights / weights.sum()


def sample_weights(
    lengths: Int[np.ndarray, " episode"],
    terminated: Bool[np.ndarray, " episode"],
    by_step: Float[np.ndarray, " step"],
) -> tuple[Float[np.ndarray, "episode step"], float]:
    """What each step of each episode counts for, and the share that comes after terminations.

    An episode that is cut short leaves its weight to those that go on (Kaplan and Meier 1958).
    """
    steps, lengths, terminated = np.arange(len(by_step)), lengths[:, None], terminated[:, None]
    running, ended = steps < lengths, terminated & (steps + 1 >= lengths)
    cut = np.sum(~terminated & (steps == lengths), axis=0)
    growth = np.cumprod(1 + cut / np.maximum(running.sum(axis=0), 1))
    weights = (running | ended) * growth[np.minimum(steps, lengths - 1)] * by_step / len(lengths)
    return weights, float(weights.sum(where=ended))


def exact_visits(
    dynamics: Dynamics, policy: ByAction, by_step: Float[np.ndarray, " step"]
) -> tuple[ByState, float]:
    """The share of discounted time in each state, and the share that comes after terminations."""
    visits, over = np.zeros((2, len(policy)))
    for weight, (running, ended) in zip(
        by_step, dynamics.arrivals(policy, len(by_step)), strict=True
    ):
        visits += weight * running
        over += weight * ended
    return visits + over, float(over.sum())


def weighted_features(
    features: Features, observations: PyTree, weights: np.ndarray, ended: float
) -> Vector:
    """From observations by episode and step, and their `sample_weights`."""
    try:
        total = _weighted_sum(features, observations, weights)
    except jax.errors.JAXTypeError as problem:
        raise InputError(
            "With a learner, `features` is compiled, so write it with `jax.numpy`, and with "
            "`jnp.where` for `if`."
        ) from problem
    return np.append(finite(np.asarray(total, float)), ended)


def feature_vector(features: Features, observation: PyTree) -> Float[Array, " feature"]:
    return jnp.asarray(features(observation), jnp.float32).ravel()


def finite(values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise InputError("`features` gave a missing or infinite value. Keep each from 0 to 1.")
    return values


@eqx.filter_jit
def _weighted_sum(features: Features, observations: PyTree, weights: np.ndarray) -> Array:
    rows = jax.vmap(jax.vmap(lambda x: feature_vector(features, x)))(observations)
    return jnp.tensordot(weights, rows, 2)
