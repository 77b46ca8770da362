"""Adam on any loss that draws its own batch."""

from collections.abc import Callable
from typing import TypeVar

import equinox as eqx
import jax
import optax
from jaxtyping import PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.fit import Learner, fit

Model = TypeVar("Model")
# Updates run in compiled rounds of this many, so that Python's overhead does not count.
ROUND = 50


class Adam(eqx.Module):
    """The step size warms up and then falls along a cosine; only matrices decay."""

    updates: int
    learning_rate: float
    weight_decay: float = 0.0

    def minimise(
        self, loss: Callable[[Model, PRNGKeyArray], Scalar], model: Model, seed: int, label: str
    ) -> Model:
        """`loss` should be a pytree, such as `eqx.Partial`, so that its data is not compiled in."""
        weights, _ = fit(_Descent(self, loss, model), -(-self.updates // ROUND), seed, label)
        return eqx.combine(weights, model)

    def optimiser(self) -> optax.GradientTransformation:
        updates = max(self.updates, ROUND)
        rate = optax.warmup_cosine_decay_schedule(0, self.learning_rate, updates // 25, updates)
        return optax.adamw(
            rate,
            b2=0.99,
            weight_decay=self.weight_decay,
            mask=lambda weights: jax.tree_util.tree_map_with_path(_is_matrix, weights),
        )


def _is_matrix(path: tuple, _: jax.Array) -> bool:
    return jax.tree_util.keystr(path).endswith(".weight")


class _Descent(Learner[tuple]):
    settings: Adam
    loss: Callable[[PyTree, PRNGKeyArray], Scalar]
    model: PyTree

    def init(self) -> tuple:
        weights = eqx.filter(self.model, eqx.is_inexact_array)
        return weights, self.settings.optimiser().init(weights)

    def step(self, state: tuple, key: PRNGKeyArray) -> tuple[tuple, Scalar]:
        def update(state: tuple, key: PRNGKeyArray) -> tuple[tuple, Scalar]:
            weights, moments = state
            loss, slope = jax.value_and_grad(lambda w: self.loss(eqx.combine(w, self.model), key))(
                weights
            )
            change, moments = self.settings.optimiser().update(slope, moments, weights)
            return (eqx.apply_updates(weights, change), moments), loss

        state, losses = jax.lax.scan(update, state, jax.random.split(key, ROUND))
        return state, losses.mean()
