"""The natural policy gradient, and the returns that it is fed."""

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Bool, Float, Scalar

from skyrelay.learn.distributions import Distribution

BACKTRACKS, SHRINK = 10, 0.8
TOLERANCE = 1e-5  # of the solver, as a share of its target


class NaturalGradient(eqx.Module):
    """One step of set length in the Fisher metric. The defaults are those of Gupta et al."""

    step_size: float = 0.01  # twice the mean divergence that a step causes
    solver_steps: int = 10
    damping: float = 1e-4

    def ascend[Model](
        self,
        objective: Callable[[Model], Scalar],
        decide: Callable[[Model], Distribution],
        model: Model,
    ) -> Model:
        """Climb `objective`; `decide` gives the model's distributions in some visited states."""
        weights, unravel = ravel_pytree(eqx.filter(model, eqx.is_inexact_array))

        def with_weights(flat: Array) -> Model:
            return eqx.combine(unravel(flat), model)

        before, forward = jax.linearize(lambda flat: decide(with_weights(flat)), weights)

        def divergence(after: Distribution) -> Scalar:
            return before.kl(after).mean()

        # The Fisher matrix is J' M J, where M is the curvature in the distributions alone
        # (Schulman et al. 2015, appendix C.1). That spares the network a second derivative.
        _, curved = jax.linearize(jax.grad(divergence), before)
        backward = jax.linear_transpose(forward, weights)
        slope = jax.grad(lambda flat: objective(with_weights(flat)))(weights)
        direction = conjugate_gradients(
            lambda x: backward(curved(forward(x)))[0] + self.damping * x, slope, self.solver_steps
        )
        step = direction * jnp.sqrt(self.step_size / (jnp.abs(slope @ direction) + 1e-20))
        # The quadratic model can promise less divergence than the step causes.
        overshoot = 2 * divergence(decide(with_weights(weights + step))) / self.step_size
        return with_weights(weights + step / jnp.sqrt(jnp.maximum(overshoot, 1)))


def conjugate_gradients(times: Callable[[Array], Array], target: Array, steps: int) -> Array:
    """The x for which `times(x)` is nearly `target`. JAX's solver compiles `times` twice."""

    def unsolved(state: tuple) -> Bool[Array, ""]:
        taken, _, miss, _ = state
        return (taken < steps) & (miss @ miss > TOLERANCE**2 * (target @ target))

    def closer(state: tuple) -> tuple:
        taken, x, miss, way = state
        turned = times(way)
        length = (miss @ miss) / (way @ turned)
        left = miss - length * turned
        return taken + 1, x + length * way, left, left + (left @ left) / (miss @ miss) * way

    return jax.lax.while_loop(unsolved, closer, (0, jnp.zeros_like(target), target, target))[1]


def line_search[Model](
    start: Model, proposed: Model, acceptable: Callable[[Model], Bool[Array, ""]]
) -> Model:
    """The first acceptable model on the way back from `proposed`, or else `start`."""
    near, far = eqx.filter((start, proposed), eqx.is_inexact_array)

    def shortened(times: Array) -> Model:
        share = jnp.where(times < BACKTRACKS, SHRINK**times, 0)
        return eqx.combine(jax.tree.map(lambda a, b: a + share * (b - a), near, far), start)

    def refused(times: Array) -> Bool[Array, ""]:
        return (times < BACKTRACKS) & ~acceptable(shortened(times))

    return shortened(jax.lax.while_loop(refused, lambda times: times + 1, jnp.array(0)))


def returns_to_go(
    rewards: Float[Array, "*batch step"], discount: float
) -> Float[Array, "*batch step"]:
    """The discounted sum of rewards from each step on."""

    def earlier(later: Array, reward: Array) -> tuple[Array, Array]:
        now = reward + discount * later
        return now, now

    by_step = jnp.moveaxis(rewards, -1, 0)
    _, returns = jax.lax.scan(earlier, jnp.zeros_like(by_step[0]), by_step, reverse=True)
    return jnp.moveaxis(returns, 0, -1)


def advantages(
    returns: Float[Array, "attempt *step"], running: Bool[Array, "attempt *step"]
) -> Float[Array, "attempt *step"]:
    """How much better each attempt at one task did than the others, in units of their spread.

    The other attempts at the same step are the baseline, so no critic has to be learned.
    """
    lead = (returns - returns.mean(axis=0)) * running
    return lead / (jnp.sqrt(jnp.sum(lead**2) / (running.sum() + 1)) + 1e-8)


def generalised_advantages(
    surprises: Float[Array, " step"], ended: Bool[Array, " step"], decay: float
) -> Float[Array, " step"]:
    """Temporal-difference errors summed to each episode's end (Schulman et al. 2016, eq. 16).

    `decay` is the discount times the paper's lambda.
    """

    def earlier(later: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        surprise, last = step
        now = surprise + decay * later * ~last
        return now, now

    return jax.lax.scan(earlier, jnp.zeros(()), (surprises, ended), reverse=True)[1]
