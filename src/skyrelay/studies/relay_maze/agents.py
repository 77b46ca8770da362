"""The learners that are compared. All have the same networks, updates and steps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import jax.numpy as jnp
import numpy as np

from skyrelay.learn.descent import Adam
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.learn.policy import Policy
from skyrelay.methods import BC, GCBC, TRPO, DistilledRelay, OffPolicyRelay, Relay
from skyrelay.worlds.maze import Maze

NAMES = {
    "bc": "Plain cloning",
    "gcbc": "Flat goal-conditioned cloning",
    "imitation": "Relay imitation",
    "window_260": "Relay imitation, window 260",
    "window_1000": "Relay imitation, window 1,000",
    "one_mode": "Relay imitation, one Gaussian",
    "dapg": "Relay, fine-tuned by DAPG",
    "npg": "Relay, fine-tuned by NPG",
    "iril": "Relay, fine-tuned by IRIL",
    "distilled": "Relay, tuned per goal and distilled",
    "off_policy": "Relay, fine-tuned off policy",
    "trpo": "TRPO from scratch",
}
OCTAVES, BATCH, LEARNING_RATE = 4, 256, 0.005
OFF_POLICY_SAVING = 8  # it is given this many times fewer steps


@dataclass(frozen=True)
class Size:
    """How much work the study does. The extra variants run on the last maze only."""

    mazes: tuple[str, ...] = ("medium", "large", "giant")
    recorded_steps: int = 1_000_000
    hidden: tuple[int, ...] = (128, 128)
    updates: int = 20_000
    steps: int = 1_000_000  # in the first maze; each further one gets twice as many
    evaluations: int = 25  # on the replica, for the curves
    episodes: int = 50  # on OGBench, for each goal

    def in_maze(self, name: str) -> Self:
        return replace(self, steps=self.steps * 2 ** self.mazes.index(name))


QUICK = Size(("medium",), 20_000, (16,), 100, steps=1, evaluations=1, episodes=1)


def recordings(name: str, maze: Maze, size: Size, seed: int) -> Episodes:
    """As OGBench's `navigate` data, which does not say where the expert was going."""
    steps = 2000 if name == "giant" else 1000
    demos = maze.demonstrations(size.recorded_steps // steps, steps, seed=seed)
    places = demos.observations["observation"]
    return replace(
        demos, observations={"observation": places, "desired_goal": jnp.zeros_like(places)}
    )


def trained(demos: Episodes, maze: Maze, size: Size, seed: int) -> Iterator[tuple[str, Policy]]:
    places = replace(demos, observations=demos.observations["observation"])
    yield "bc", BC(size.hidden, size.updates, BATCH, LEARNING_RATE).fit(places, seed=seed)
    flat = GCBC(None, None, size.hidden, OCTAVES, size.updates, BATCH, LEARNING_RATE)
    yield "gcbc", flat.fit(demos, maze, seed=seed)

    relay, watched = _relay(size), _watched(size, seed)
    imitation = relay.fit(demos, maze, steps=0, **watched)
    yield "imitation", imitation
    yield "dapg", relay.fit(demos, maze, steps=size.steps, start=imitation, **watched)
    off_policy = OffPolicyRelay(relay, critic_hidden=size.hidden)
    steps = -(-size.steps // OFF_POLICY_SAVING)
    yield "off_policy", off_policy.fit(demos, maze, steps=steps, start=imitation, **watched)
    trpo = TRPO(size.hidden, TrustRegion(batch=16_384, copies=64, discount=relay.discount))
    yield "trpo", trpo.fit(None, maze, steps=size.steps, **watched)


def variants(
    demos: Episodes, maze: Maze, imitation: Policy, size: Size, seed: int
) -> Iterator[tuple[str, Policy]]:
    relay, watched = _relay(size), _watched(size, seed)
    for name, method in {
        "window_260": replace(relay, window=260),
        "window_1000": replace(relay, window=1000),
        "one_mode": replace(relay, modes=1),
    }.items():
        yield name, method.fit(demos, maze, steps=0, seed=seed)
    for variant in "npg", "iril":
        method = replace(relay, variant=variant)
        yield variant, method.fit(demos, maze, steps=size.steps, start=imitation, **watched)
    each_goal = [replace(maze, errands=np.array([errand])) for errand in maze.errands]
    distilled = DistilledRelay(replace(relay, tasks=relay.tasks // len(each_goal)))
    yield "distilled", distilled.fit(demos, each_goal, steps=size.steps, start=imitation, seed=seed)


def _relay(size: Size) -> Relay:
    cloning = Adam(size.updates, LEARNING_RATE)
    return Relay(hidden=size.hidden, octaves=OCTAVES, cloning=cloning, batch_episodes=BATCH)


def _watched(size: Size, seed: int) -> dict:
    return {"seed": seed, "evaluations": size.evaluations, "evaluation_episodes": 2 * size.episodes}
