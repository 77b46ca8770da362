"""The flat methods with their defaults on Gymnasium tasks: the results in docs/methods/.

    python benchmarks/methods.py [CASE ...]

Each figure is a mean return over 20 episodes. It is printed for seeds 0, 1 and 2.
"""

import sys
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.box2d.lunar_lander import heuristic

from skyrelay import Episodes
from skyrelay.methods import BC, DAPG, SAC, TRPO


def score(policy: Any, name: str) -> float:
    return Episodes.record(gym.make(name), policy, 20, seed=1000).returns.mean()


def landings(name: str, seed: int, slips: float = 0.0) -> Episodes:
    """Gymnasium's own pilot, who acts at random in this share of the steps."""
    env, rng = gym.make(name), np.random.default_rng(seed)
    env.action_space.seed(seed)

    def pilot(seen: np.ndarray) -> Any:
        return env.action_space.sample() if rng.random() < slips else heuristic(env, seen)

    return Episodes.record(env, pilot, 20, seed)


def bc_then_sac(seed: int) -> dict[str, float]:
    name = "LunarLanderContinuous-v3"
    demos = landings(name, seed)
    clone = BC().fit(demos, seed=seed)
    tuned = SAC().fit(None, gym.make(name), steps=6000, seed=seed, start=clone, evaluations=6)
    return {
        "expert": demos.returns.mean(),
        "BC": score(clone, name),
        "SAC from it, at its worst (10 episodes)": min(tuned.curve["evaluation"].drop_nulls()),
        "SAC from it": score(tuned, name),
    }


def policy_gradients(seed: int) -> dict[str, float]:
    name = "LunarLander-v3"
    demos, copies = landings(name, seed, slips=0.3), gym.make_vec(name, 8)
    return {
        "expert": demos.returns.mean(),
        "TRPO": score(TRPO().fit(None, copies, steps=200_000, seed=seed), name),
        "DAPG": score(DAPG().fit(demos, copies, steps=200_000, seed=seed), name),
    }


def sac(seed: int) -> dict[str, float]:
    name = "Pendulum-v1"
    env = gym.make(name)
    return {
        "doing nothing": score(lambda _: np.zeros(1), name),
        "SAC": score(SAC().fit(None, env, steps=6000, seed=seed), name),
    }


if __name__ == "__main__":
    cases: dict[str, Callable] = {x.__name__: x for x in (bc_then_sac, policy_gradients, sac)}
    for case in sys.argv[1:] or cases:
        runs = [cases[case](seed) for seed in range(3)]
        for label in runs[0]:
            print(f"{case:18}{label:42}", *(f"{run[label]:7.0f}" for run in runs), flush=True)
