"""An apprentice to each of the five drivers on the highway, with TRPO as its learner."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from skyrelay.learn.actors import Actor
from skyrelay.learn.critic import Valuation
from skyrelay.learn.distributions import Choice, likeliest
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.natural import NaturalGradient
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.learn.simulated import Simulated
from skyrelay.methods.apprenticeship import Apprenticeship
from skyrelay.methods.trpo import TRPO
from skyrelay.studies.apprenticeship.size import Size
from skyrelay.worlds.highway import STYLES, Highway, View, colliding, environment, lane_of

FEATURES = "Right shoulder", "Right lane", "Middle lane", "Left lane", "Left shoulder", "Colliding"
SCALES = np.array([1, 1, 1, 1, 1, 3])  # no driver can collide for more than a third of the time
# What a choice of lane leads to is seen within ten steps, so the learner looks no further.
LEARNER = TRPO(
    (32, 32),
    TrustRegion(
        batch=1024,
        discount=0.9,
        natural=NaturalGradient(step_size=0.1, damping=0.1),
        critic=Valuation(trace_decay=0.8, hidden=(32, 32), updates=20, learning_rate=3e-3),
    ),
)


class Lesson(NamedTuple):
    """A driver and its apprentice in the same new traffic."""

    style: str
    teacher: Float[np.ndarray, "drive step view"]
    apprentice: Float[np.ndarray, "drive step view"]
    reward_weights: np.ndarray


def features(view: View) -> Float[Array, " feature"]:
    return jnp.append(jax.nn.one_hot(lane_of(view), 5), colliding(view)) * SCALES


_features_of_drives = jax.jit(jax.vmap(jax.vmap(features)))


def time_shares(views: Float[np.ndarray, "drive step view"]) -> Float[np.ndarray, " feature"]:
    return np.mean(np.asarray(_features_of_drives(views)), axis=(0, 1)) / SCALES


def lessons(size: Size, seed: int) -> Iterator[Lesson]:
    road, env = Highway(), environment()
    method = Apprenticeship(
        features, learner=LEARNER, iterations=size.fits, tolerance=0.01, episodes=50
    )

    def tested(actor: Actor) -> np.ndarray:
        key = jax.random.key(2**31 + seed)
        steps = Simulated(road).episodes(actor, size.test_drives, 1, likeliest, key)[0]
        return np.asarray(steps.after)[:, 0]

    for number, (style, driver) in enumerate(STYLES.items()):
        demos = Episodes.record(env, driver, size.drives, seed)
        policy = method.fit(demos, road, steps=size.steps, seed=seed)
        teacher = _Driver(tuple(STYLES.values()), jnp.int32(number))
        yield Lesson(
            style, tested(teacher), tested(policy.actor), np.asarray(policy.reward_weights)
        )


class _Driver(Actor):
    """One of several scripted drivers, which are compiled together."""

    drivers: tuple[Callable[[View], Array], ...]
    number: Array

    def act(
        self, observation: Array, carry: None, briefing: None, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Array, None]:
        return jax.lax.switch(self.number, self.drivers, observation), None
