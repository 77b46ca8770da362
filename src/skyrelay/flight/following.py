"""Teaching a `Follower` by cloning, SQIL or SHAIL, as a user of the library would."""

from dataclasses import replace

import equinox as eqx
import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, PRNGKeyArray, Scalar

from skyrelay.flight.answering import opinions_of
from skyrelay.flight.compiled import Compiled
from skyrelay.flight.flying import in_batches
from skyrelay.flight.follower import ENVELOPE, HIDDEN, VIEWS, Follower, view
from skyrelay.flight.levels import knots_of, nearest
from skyrelay.flight.planner import Plan
from skyrelay.flight.simulator import ACTION_UNITS, Aircraft
from skyrelay.flight.sorties import Sortie, Sorties
from skyrelay.learn.episodes import Episodes, at
from skyrelay.learn.hierarchy import RelayPolicy
from skyrelay.learn.method import Method
from skyrelay.learn.off_policy import Rounds
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.learn.simulator import Simulator
from skyrelay.methods import BC, SAC, SHAIL, SQIL, TRPO

EPISODES = 3000  # of the demonstrations
CLONING = BC(HIDDEN, updates=8000, batch=256)
# Flying takes precision: with SQIL's own settings, the policy strays and then puts off landing.
_CAUTIOUS = SAC(HIDDEN, batch=128, demonstration_noise=0.05, tether=50.0)
# Each method after cloning, and its steps in the simulator for each iteration of `Effort`.
TUNING: dict[str, tuple[Method, int]] = {
    "sqil": (SQIL(1, Rounds(512, 0.125, copies=32), sac=_CAUTIOUS), 12_000),
    "shail": (SHAIL(trpo=TRPO(iteration=TrustRegion(8192, copies=64), exploration=0)), 50_000),
}
ASTRAY_KM, ASTRAY_FT, ARRIVAL = 5.0, 2000.0, 10.0


class Following(Simulator):
    """Flights with their plans. The reward is SHAIL's shaping: arrive, within the envelope."""

    sorties: Sorties
    plans: Plan
    max_steps: int

    @property
    def observation_space(self) -> gym.Space:
        return VIEWS

    @property
    def action_space(self) -> gym.Space:
        return ENVELOPE

    def reset(self, key: PRNGKeyArray) -> Sortie:
        return self.sorties.reset(key)

    def observe(self, state: Sortie) -> Array:
        return view(state[1], at(self.plans, state[0]))

    def step(
        self, state: Sortie, action: Array, key: PRNGKeyArray
    ) -> tuple[Sortie, Scalar, Bool[Array, ""]]:
        """Arriving pays. Straying from the plan costs, as does a speed beyond the envelope."""
        (number, after), _, arrived = self.sorties.step(state, action, key)
        off = after[:4] - nearest(knots_of(at(self.plans, number)), after[:4])
        astray = jnp.log1p(jnp.hypot(off[0], off[1]) / ASTRAY_KM + jnp.abs(off[2]) / ASTRAY_FT)
        refused = jnp.abs(action[1] - Aircraft(*after).speed_km_s / ACTION_UNITS[1])
        return (number, after), ARRIVAL * arrived - astray - refused, arrived


def follower(
    relay: RelayPolicy, demos: Episodes, method: str, iterations: int, seed: int
) -> Follower:
    """A policy that flies the plans of `relay`, learned by the method of this name."""
    demos = demos.subset(np.random.default_rng(seed).permutation(len(demos))[:EPISODES])
    sorties = Sorties.of(replace(demos, contexts=None, outcomes=None))
    plans = opinions_of(Compiled(relay), jax.device_get(demos.contexts)).plan
    env = Following(sorties=sorties, plans=plans, max_steps=sorties.max_steps)
    shown = _as_viewed(demos, env)
    policy = CLONING.fit(shown, env, seed=seed)
    if method in TUNING:
        tuning, steps = TUNING[method]
        policy = tuning.fit(shown, env, steps=steps * iterations, seed=seed, start=policy)
    return Follower(relay.high, policy.actor, policy.spaces.actions)


def _as_viewed(demos: Episodes, env: Following) -> Episodes:
    states = np.repeat(np.arange(len(demos)), demos.lengths + 1), np.asarray(demos.observations)
    return Episodes(
        in_batches(lambda some: _views(env, some), states),
        jnp.clip(demos.actions, ENVELOPE.low, ENVELOPE.high),
        demos.first,
        demos.last,
        demos.recorded,
        terminated=demos.outcomes.finished | jnp.isfinite(env.sorties.tasks.goal[:, 3]),
    )


@eqx.filter_jit
def _views(env: Following, states: Sortie) -> Array:
    return jax.vmap(env.observe)(states)
