"""Adam, for a whole phase of training or a step at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.compiling import AT_ONCE, THOROUGHLY, compiled
from skyrelay.learn.devices import on_every_device, on_one_device, shared_out
from skyrelay.learn.fit import Figures, Learner, Run

# Updates run in compiled rounds of this many, so that Python's overhead does not count.
ROUND = 50
WARM_UP_SHARE = 0.04
# Gives the batches of so many updates, as arrays by update and row. NumPy draws far sooner than
# XLA compiles a draw.
Draw = Callable[[np.random.Generator, int], PyTree]


class Adam(eqx.Module):
    """The step size warms up and then falls along a cosine; only matrices decay."""

    updates: int
    learning_rate: float
    weight_decay: float = 0.0

    def minimise[Model](
        self,
        loss: Callable[[Model, Any], Scalar],
        model: Model,
        draw: Draw,
        run: Run,
        phase: str,
    ) -> Model:
        """`loss` takes a batch from `draw`, which the devices share.

        It should be a pytree, such as `eqx.Partial`, so that its data is not compiled in.
        """
        # As arrays, so that phases of any length and step size share one compilation.
        numbers: Any = np.array([max(self.updates, ROUND), self.learning_rate], np.float32)
        settings = replace(self, updates=numbers[0], learning_rate=numbers[1])
        settings, loss = on_every_device((settings, eqx.Partial(_in_shares, loss)))
        return run.fit(_Descent(settings, loss, model, draw), self.updates, phase)

    def optimiser(self) -> optax.GradientTransformation:
        curve = optax.warmup_cosine_decay_schedule(0, 1, WARM_UP_SHARE, 1)  # ty: ignore
        return optax.adamw(
            lambda count: self.learning_rate * curve(count / self.updates),
            b2=0.99,
            weight_decay=self.weight_decay,
            mask=matrices,
        )


def matrices(weights: PyTree) -> PyTree:
    """Which of a model's arrays are weights proper, and not biases or scaling."""
    return jax.tree.map_with_path(
        lambda path, _: jax.tree_util.keystr(path).endswith(".weight"), weights
    )


class Optimised[Model](eqx.Module):
    """A model with its optimiser's moments."""

    model: Model
    moments: optax.OptState

    @classmethod
    def of(cls, model: Model, optimiser: optax.GradientTransformation) -> Self:
        return cls(model, optimiser.init([eqx.filter(model, eqx.is_inexact_array)]))

    def descend(
        self,
        loss: Callable[[Model], tuple[Scalar, PyTree]],
        optimiser: optax.GradientTransformation,
    ) -> tuple[Self, Scalar, PyTree]:
        """One update; also gives the loss and whatever came with it."""
        # In lists, because optax takes a callable pytree for a function that makes a mask.
        (value, extra), slope = eqx.filter_value_and_grad(loss, has_aux=True)(self.model)
        weights = eqx.filter(self.model, eqx.is_inexact_array)
        changes, moments = optimiser.update([slope], self.moments, [weights])
        return type(self)(*eqx.apply_updates([self.model], changes), moments), value, extra


def drawn_towards[Model](follower: Model, leader: Model, rate: float) -> Model:
    """A target network after one step of averaging."""

    def moved(old: PyTree, new: PyTree) -> PyTree:
        return old + rate * (new - old) if eqx.is_inexact_array(old) else old

    return jax.tree.map(moved, follower, leader)


def only_if[Carry](condition: Array, change: Callable[[Carry], Carry], state: Carry) -> Carry:
    """A compiled `if`, for a state that is not all arrays."""
    arrays, rest = eqx.partition(state, eqx.is_array)
    changed = jax.lax.cond(
        condition, lambda: eqx.filter(change(state), eqx.is_array), lambda: arrays
    )
    return eqx.combine(changed, rest)


def repeatedly[Carry](
    update: Callable[[Carry, PRNGKeyArray], tuple[Carry, Figures]],
    state: Carry,
    times: int,
    key: PRNGKeyArray,
) -> tuple[Carry, Figures]:
    return over(update, state, jax.random.split(key, times))


def over[Carry](
    update: Callable[[Carry, PyTree], tuple[Carry, Figures]], state: Carry, inputs: PyTree
) -> tuple[Carry, Figures]:
    """A compiled loop over a state that is not all arrays, and the means of its figures."""
    arrays, rest = eqx.partition(state, eqx.is_array)

    def once(arrays: PyTree, each: PyTree) -> tuple[PyTree, Figures]:
        state, figures = update(eqx.combine(arrays, rest), each)
        return eqx.filter(state, eqx.is_array), figures

    arrays, figures = jax.lax.scan(once, arrays, inputs)
    return eqx.combine(arrays, rest), jax.tree.map(jnp.mean, figures)


class _Descent(Learner[Optimised]):
    unit: ClassVar[str] = "updates"

    settings: Adam
    loss: Callable[[PyTree, Any], Scalar]
    model: PyTree
    draw: Draw

    def init(self, key: PRNGKeyArray) -> Optimised:
        return _begun(self.settings, self.model)

    def step(self, state: Optimised, key: PRNGKeyArray) -> tuple[Optimised, Figures]:
        rng = np.random.default_rng(jax.random.key_data(key).tolist())
        batches, state = on_every_device((self.draw(rng, ROUND), state))
        return _round((self.settings, self.loss, batches), state)

    def result(self, state: Optimised) -> PyTree:
        return on_one_device(state.model)


def _in_shares[Model](
    loss: Callable[[Model, PyTree], Scalar], model: Model, batch: PyTree
) -> Scalar:
    return loss(model, shared_out(batch))


@compiled(AT_ONCE)
def _begun[Model](settings: Adam, model: Model) -> Optimised[Model]:
    return Optimised.of(model, settings.optimiser())


@compiled(THOROUGHLY, donate="all-except-first")
def _round(given: tuple[Adam, Callable, PyTree], state: Optimised) -> tuple[Optimised, Figures]:
    settings, loss, batches = given

    def update(state: Optimised, batch: PyTree) -> tuple[Optimised, Figures]:
        state, value, _ = state.descend(
            lambda model: (loss(model, batch), None), settings.optimiser()
        )
        return state, {"loss": value}

    state, figures = over(update, state, batches)
    return state, figures | {"work": jnp.array(ROUND)}
