"""Adam, on a loss that draws its own batch or a step at a time."""

from collections.abc import Callable
from typing import ClassVar, Generic, Self, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.fit import Figures, Learner, Run

Model = TypeVar("Model")
Carry = TypeVar("Carry")
# Updates run in compiled rounds of this many, so that Python's overhead does not count.
ROUND = 50


class Adam(eqx.Module):
    """The step size warms up and then falls along a cosine; only matrices decay."""

    updates: int
    learning_rate: float
    weight_decay: float = 0.0

    def minimise(
        self, loss: Callable[[Model, PRNGKeyArray], Scalar], model: Model, run: Run, phase: str
    ) -> Model:
        """`loss` should be a pytree, such as `eqx.Partial`, so that its data is not compiled in."""
        return run.fit(_Descent(self, loss, model), self.updates, phase)

    def optimiser(self) -> optax.GradientTransformation:
        updates = max(self.updates, ROUND)
        rate = optax.warmup_cosine_decay_schedule(0, self.learning_rate, updates // 25, updates)
        return optax.adamw(rate, b2=0.99, weight_decay=self.weight_decay, mask=matrices)


def matrices(weights: PyTree) -> PyTree:
    """Which of a model's arrays are weights proper, and not biases or scaling."""
    return jax.tree.map_with_path(
        lambda path, _: jax.tree_util.keystr(path).endswith(".weight"), weights
    )


class Optimised(eqx.Module, Generic[Model]):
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
        [change], moments = optimiser.update([slope], self.moments, [weights])
        return type(self)(eqx.apply_updates(self.model, change), moments), value, extra


def drawn_towards(follower: Model, leader: Model, rate: float) -> Model:
    """A target network after one step of averaging."""

    def moved(old: PyTree, new: PyTree) -> PyTree:
        return old + rate * (new - old) if eqx.is_inexact_array(old) else old

    return jax.tree.map(moved, follower, leader)


def only_if(condition: Array, change: Callable[[Carry], Carry], state: Carry) -> Carry:
    """A compiled `if`, for a state that is not all arrays."""
    arrays, rest = eqx.partition(state, eqx.is_array)
    changed = jax.lax.cond(
        condition, lambda: eqx.filter(change(state), eqx.is_array), lambda: arrays
    )
    return eqx.combine(changed, rest)


def repeatedly(
    update: Callable[[Carry, PRNGKeyArray], tuple[Carry, Figures]],
    state: Carry,
    times: int,
    key: PRNGKeyArray,
) -> tuple[Carry, Figures]:
    return over(update, state, jax.random.split(key, times))


def over(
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
    loss: Callable[[PyTree, PRNGKeyArray], Scalar]
    model: PyTree

    @eqx.filter_jit
    def init(self, key: PRNGKeyArray) -> Optimised:
        return Optimised.of(self.model, self.settings.optimiser())

    @eqx.filter_jit
    def step(self, state: Optimised, key: PRNGKeyArray) -> tuple[Optimised, Figures]:
        def update(state: Optimised, key: PRNGKeyArray) -> tuple[Optimised, Figures]:
            state, loss, _ = state.descend(
                lambda model: (self.loss(model, key), None), self.settings.optimiser()
            )
            return state, {"loss": loss}

        state, figures = repeatedly(update, state, ROUND, key)
        return state, figures | {"work": jnp.array(ROUND)}

    def result(self, state: Optimised) -> PyTree:
        return state.model
