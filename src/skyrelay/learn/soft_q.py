"""Soft Q-learning for discrete actions (Haarnoja et al. 2017)."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, PRNGKeyArray, Scalar

from skyrelay.learn.collector import Steps
from skyrelay.learn.episodes import at
from skyrelay.learn.fit import Figures
from skyrelay.learn.off_policy import Rule
from skyrelay.learn.q_actor import QActor
from skyrelay.learn.q_learning import QNetwork, QPair, of_actions
from skyrelay.learn.replay import Replay


def soft_value(q: Float[Array, "*row action"], temperature: float) -> Float[Array, "*row"]:
    """The value of acting with chances in proportion to exp(q / temperature), entropy included."""
    return temperature * jax.nn.logsumexp(q / temperature, axis=-1)


class SoftQ(Rule):
    network: QNetwork
    temperature: float
    demonstration_share: float  # of each batch
    start: QActor

    def init(self, replay: Replay, key: PRNGKeyArray) -> QPair:
        return QPair.of(self.network, self.start.behaving(self.temperature, 0))

    def actor(self, state: QPair) -> QActor:
        return state.actor

    def seen(self, state: QPair, replay: Replay, runs: Steps) -> QPair:
        return state.seen(runs.flat())

    def update(self, state: QPair, replay: Replay, key: PRNGKeyArray) -> tuple[QPair, Figures]:
        batch = at(replay.rows, replay.draw(self.network.batch, self.demonstration_share, key))
        later = soft_value(jax.vmap(state.target)(batch.after), self.temperature)
        target = batch.reward + self.network.discount * later * ~batch.terminated

        def loss(actor: QActor) -> tuple[Scalar, None]:
            taken = of_actions(jax.vmap(actor)(batch.before), batch.action)
            return jnp.mean(optax.l2_loss(taken, target)), None

        state, value, _ = state.descend(loss)
        return state, {"loss": value}
