"""A state's value under the present policy, and the advantages that follow from it."""

from dataclasses import replace
from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.collector import Steps
from skyrelay.learn.descent import Optimised, over
from skyrelay.learn.episodes import at, draw_below
from skyrelay.learn.fit import Figures
from skyrelay.learn.natural import generalised_advantages
from skyrelay.learn.networks import Network, scaled_to

RETURN_MEMORY = 0.8  # how much of the scale of the values survives an iteration


class Valuation(eqx.Module):
    """A critic's settings."""

    trace_decay: float = 0.95  # the lambda of generalised advantage estimation
    hidden: tuple[int, ...] = (64, 64)
    updates: int = 80  # in each iteration
    batch: int = 128
    learning_rate: float = 1e-3


class Critic(eqx.Module):
    """Learns returns as z-scores, so that their size does not matter."""

    settings: Valuation
    learning: Optimised[Network]
    mean: Scalar
    spread: Scalar  # 0 until a return has been seen

    @classmethod
    def untrained(
        cls, settings: Valuation, layout: PyTree, key: PRNGKeyArray, octaves: int = 0
    ) -> Self:
        network = Network.untrained(layout, settings.hidden, 1, key, octaves=octaves)
        learning = Optimised.of(network, optax.adam(settings.learning_rate))
        return cls(settings, learning, jnp.zeros(()), jnp.zeros(()))

    def __call__(self, observations: PyTree) -> Float[Array, " step"]:
        return self.mean + self.spread * jax.vmap(self.learning.model)(observations)[:, 0]

    def judge(
        self, runs: Steps, discount: float, key: PRNGKeyArray
    ) -> tuple[Self, Float[Array, "*step"], Figures]:
        """The critic after learning from these steps, and their advantages as z-scores."""
        steps, length = runs.flat(), runs.reward.shape[-1]
        # A state that only ran out of time keeps its value.
        values, later = self(steps.before), self(steps.after) * ~steps.terminated
        surprises = (steps.reward + discount * later - values) * steps.running
        lead = jax.vmap(generalised_advantages, (0, 0, None))(
            surprises.reshape(-1, length),
            steps.ended.reshape(-1, length),
            discount * self.settings.trace_decay,
        ).ravel()
        critic, figures = self._rescaled(values + lead, steps.running)._regress(
            steps, values + lead, key
        )
        scores = (lead - lead.mean(where=steps.running)) / (lead.std(where=steps.running) + 1e-30)
        return critic, (scores * steps.running).reshape(runs.reward.shape), figures

    def _rescaled(self, returns: Array, used: Array) -> Self:
        keep = RETURN_MEMORY * (self.spread > 1e-12)
        shift = returns.mean(where=used) - self.mean
        variance = keep * self.spread**2 + (1 - keep) * (returns.var(where=used) + keep * shift**2)
        spread = jnp.maximum(jnp.sqrt(variance), 1e-12)
        return replace(self, mean=self.mean + (1 - keep) * shift, spread=spread)

    def _regress(self, steps: Steps, returns: Array, key: PRNGKeyArray) -> tuple[Self, Figures]:
        settings, targets = self.settings, (returns - self.mean) / self.spread

        def update(learning: Optimised, rows: Array) -> tuple[Optimised, Figures]:
            def loss(network: Network) -> tuple[Scalar, None]:
                miss = jax.vmap(network)(at(steps.before, rows))[:, 0] - targets[rows]
                return jnp.mean((miss * steps.running[rows]) ** 2), None

            learning, value, _ = learning.descend(loss, optax.adam(settings.learning_rate))
            return learning, {"critic_loss": value}

        network = scaled_to(self.learning.model, steps.before, steps.running)
        batches = draw_below(len(targets), (settings.updates, settings.batch), key)
        learning, figures = over(update, replace(self.learning, model=network), batches)
        return replace(self, learning=learning), figures
