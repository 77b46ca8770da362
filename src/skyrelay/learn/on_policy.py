"""Trust-region policy gradient with a critic. Methods differ in the guide that they give it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.actors import Reflex
from skyrelay.learn.collector import Collector, Steps
from skyrelay.learn.compiling import AT_ONCE, SOON, compiled
from skyrelay.learn.critic import Critic, Valuation
from skyrelay.learn.episodes import at
from skyrelay.learn.fit import Figures, Learner
from skyrelay.learn.natural import NaturalGradient, line_search
from skyrelay.learn.networks import scaled_to


class Guide(eqx.Module):
    """What a method adds to the environment's reward. By itself, nothing."""

    def init(self, key: PRNGKeyArray) -> PyTree:
        return None

    def update(
        self, state: Any, actor: Reflex, steps: Steps, key: PRNGKeyArray
    ) -> tuple[Any, Figures]:
        return state, {}

    def rewards(self, state: Any, steps: Steps) -> Float[Array, " step"]:
        return steps.reward

    def bonus(self, state: Any, actor: Reflex, lead: Array, key: PRNGKeyArray) -> Scalar:
        """Added to the objective, in which the advantages `lead` have unit spread."""
        return jnp.zeros(())

    def result(self, state: Any, actor: Reflex) -> Reflex:
        """The actor to hand back, given the latest."""
        return actor


class TrustRegion(eqx.Module):
    """The settings of one iteration (Schulman et al. 2015 and 2016)."""

    batch: int = 2048  # steps; episodes run on from one iteration to the next
    copies: int = 16  # of a JAX simulator
    discount: float = 0.99
    natural: NaturalGradient = NaturalGradient(step_size=0.02, damping=0.1)
    fisher_batch: int = 256  # the paper takes the curvature from a tenth of the steps too
    critic: Valuation = Valuation()


class _State(NamedTuple):
    actor: Reflex
    critic: Critic
    guided: PyTree
    cursor: PyTree
    iterations: Array


class OnPolicy(Learner[_State]):
    settings: TrustRegion
    collector: Collector
    actor: Reflex
    guide: Guide
    warm_up: int  # iterations that train the critic alone. If any, the actor keeps its scaling.

    def init(self, key: PRNGKeyArray) -> _State:
        state, key = _begun(self.settings, self.guide, self.actor, self.collector.layout, key)
        return state._replace(cursor=self.collector.begin(self.settings.copies, key))

    def step(self, state: _State, key: PRNGKeyArray) -> tuple[_State, Figures]:
        cursor, steps = self.collector.steps(state.actor, state.cursor, self.settings.batch, key)
        return _iterate(
            self.settings, self.guide, self.warm_up, state._replace(cursor=cursor), steps, key
        )

    def result(self, state: _State) -> Reflex:
        return self.guide.result(state.guided, state.actor)


@compiled(AT_ONCE)
def _begun(
    settings: TrustRegion, guide: Guide, actor: Reflex, layout: PyTree, key: PRNGKeyArray
) -> tuple[_State, PRNGKeyArray]:
    """The state but for its cursor, and a key for that."""
    keys = jax.random.split(key, 3)
    critic = Critic.untrained(settings.critic, layout, keys[0])
    return _State(actor, critic, guide.init(keys[2]), None, jnp.int32(0)), keys[1]


@compiled(SOON)
def _iterate(
    settings: TrustRegion, guide: Guide, warm_up: int, state: _State, runs: Steps, key: PRNGKeyArray
) -> tuple[_State, Figures]:
    keys, steps = jax.random.split(jax.random.fold_in(key, 2**30), 3), runs.flat()
    actor = state.actor if warm_up else scaled_to(state.actor, steps.before, steps.running)
    guided, figures = guide.update(state.guided, actor, steps, keys[0])
    paid = runs._replace(reward=guide.rewards(guided, steps).reshape(runs.reward.shape))
    critic, lead, losses = state.critic.judge(paid, settings.discount, keys[1])

    def bonus(candidate: Reflex) -> Scalar:
        return guide.bonus(guided, candidate, lead, keys[2])

    improved = _improve(settings, actor, steps, lead.ravel(), bonus, state.iterations >= warm_up)
    figures |= steps.tally() | losses
    return _State(improved, critic, guided, state.cursor, state.iterations + 1), figures


def _improve(
    settings: TrustRegion,
    actor: Reflex,
    steps: Steps,
    lead: Float[Array, " step"],
    bonus: Callable[[Reflex], Scalar],
    allowed: Bool[Array, ""],
) -> Reflex:
    """A natural-gradient step, shortened until it gains and stays in the trust region."""
    old = jax.vmap(actor)(steps.before)
    old_log_prob, old_bonus = old.log_prob(steps.action), bonus(actor)

    def gain(candidate: Reflex) -> tuple[Scalar, Scalar]:
        new = jax.vmap(candidate)(steps.before)
        surrogate = jnp.mean(jnp.expm1(new.log_prob(steps.action) - old_log_prob) * lead)
        return surrogate + bonus(candidate) - old_bonus, old.kl(new).mean()

    def acceptable(candidate: Reflex) -> Bool[Array, ""]:
        gained, divergence = gain(candidate)
        return allowed & (gained > 0) & (2 * divergence < settings.natural.step_size)

    rows = np.linspace(0, len(lead) - 1, min(settings.fisher_batch, len(lead))).round()
    some = at(steps.before, rows.astype(int))
    proposed = settings.natural.ascend(lambda x: gain(x)[0], lambda x: jax.vmap(x)(some), actor)
    return line_search(actor, proposed, acceptable)
