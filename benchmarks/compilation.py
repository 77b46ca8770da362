"""What each method spends on compiling: in its first fit, and in another on other demonstrations.

    python benchmarks/compilation.py [METHOD ...]

The second fit has a few more episodes, of other lengths.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import jax

from skyrelay import Episodes, methods
from skyrelay.driving import ChauffeurNet, Driving
from skyrelay.learn.descent import Adam
from skyrelay.worlds.maze import Maze

MAZE = Maze(("#####", "#...#", "#.#.#", "#####"), max_steps=50)
RELAY = methods.Relay(cloning=Adam(100, 0.01))
BC = methods.BC(updates=100)
spent_s: list[float] = []


def on(name: str, method: Any) -> Callable[[int], Callable[[], object]]:
    """Random actions serve as demonstrations."""

    def fit(episodes: int) -> Callable[[], object]:
        env = gym.make(name)
        env.action_space.seed(episodes)
        demos = Episodes.record(env, lambda _: env.action_space.sample(), episodes, episodes)
        return partial(method.fit, demos, env, steps=2048)

    return fit


def in_maze(method: Any) -> Callable[[int], Callable[[], object]]:
    return lambda count: partial(
        method.fit, MAZE.demonstrations(count, 110 + count), MAZE, steps=20_000
    )


FITS = {
    "BC": on("CartPole-v1", BC),
    "TRPO": on("CartPole-v1", methods.TRPO()),
    "DAPG": on("CartPole-v1", methods.DAPG()),
    "GAIL": on("CartPole-v1", methods.GAIL()),
    "SHAIL": on("CartPole-v1", methods.SHAIL(lambda seen, action, then: -abs(then[0]))),
    "DQfD": on("CartPole-v1", methods.DQfD(pretraining=100)),
    "SQIL": on("CartPole-v1", methods.SQIL()),
    "SAC": on("Pendulum-v1", methods.SAC()),
    "Apprenticeship": on("FrozenLake-v1", methods.Apprenticeship()),
    "ValuePrior": on("FrozenLake-v1", methods.ValuePrior()),
    "GCBC": in_maze(methods.GCBC(updates=100)),
    "Relay": in_maze(RELAY),
    "OffPolicyRelay": in_maze(methods.OffPolicyRelay(relay=RELAY)),
    "DistilledRelay": in_maze(methods.DistilledRelay(relay=RELAY)),
    "ChauffeurNet": lambda count: partial(ChauffeurNet(updates=50).fit, Driving().logs(count)),
}


def count(event: str, seconds: float, **_: object) -> None:
    if event.endswith(("backend_compile_duration", "jaxpr_to_mlir_module_duration")):
        spent_s.append(seconds)


def compiling_s(fit: Callable[[], object]) -> float:
    spent_s.clear()
    fit()
    return sum(spent_s)


if __name__ == "__main__":
    jax.monitoring.register_event_duration_secs_listener(count)
    print("| method | first fit, s | second fit, s |\n|---|---|---|")
    for name in sys.argv[1:] or FITS:
        jax.clear_caches()
        figures = (f"{compiling_s(FITS[name](episodes)):.1f}" for episodes in (42, 44))
        print(f"| {name} |", " | ".join(figures), "|", flush=True)
