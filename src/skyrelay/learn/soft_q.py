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

REWARD_SIZE = 0.1  # a reward of 1 counts as this, which keeps values near a network's own scale


def soft_value(q: Float[Array, "*row action"], temperature: Scalar) -> Float[Array, "*row"]:
    """The value of acting in proportion to exp(q / temperature).

    Entropy counts from that of random actions, so that it pays for neither long nor short episodes.
    """
    return temperature * jax.nn.logsumexp(q / temperature, axis=-1, b=1 / q.shape[-1])


class SoftQ(Rule):
    network: QNetwork
    temperature: float
    n_steps: int
    demonstration_share: float  # of each batch
    start: QActor
    steps: Scalar  # over which the learning rate falls to 0

    def init(self, replay: Replay, keys: PRNGKeyArray) -> QPair:
        return QPair.of(self.network, self.start.behaving(REWARD_SIZE * self.temperature, 0))

    def actor(self, state: QPair) -> QActor:
        return state.actor

    def seen(self, state: QPair, replay: Replay, runs: Steps) -> QPair:
        return state.seen(runs.flat())

    def update(self, state: QPair, replay: Replay, keys: PRNGKeyArray) -> tuple[QPair, Figures]:
        rows = replay.draw(self.network.batch, self.demonstration_share, keys[0])
        batch = at(replay.rows, rows)
        # A long stretch of own steps earns nothing, however like the demonstrations it is. So
        # every other row looks one step ahead, at the value that has been learned there.
        far, near = (replay.stretch(rows, n, self.network.discount) for n in (self.n_steps, 1))
        even = jnp.arange(len(rows)) % 2 == 0
        on = jax.tree.map(lambda x, y: jnp.where(even, x.T, y.T).T, far, near)
        later = soft_value(jax.vmap(state.target)(on.after), state.actor.temperature)
        target = REWARD_SIZE * on.reward + on.discount * later

        def loss(actor: QActor) -> tuple[Scalar, None]:
            taken = of_actions(jax.vmap(actor)(batch.before), batch.action)
            return jnp.mean(optax.huber_loss(taken, target, delta=3 * REWARD_SIZE)), None

        state, value, _ = state.descend(loss, jnp.maximum(1 - replay.written / self.steps, 0))
        return state, {"loss": value}
