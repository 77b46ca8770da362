"""SQIL, GAIL and cloning, from starts that no demonstration shows. See docs/methods/sqil.md."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import equinox as eqx
import gymnasium as gym
import jax
import numpy as np

from skyrelay.learn.episodes import Episodes
from skyrelay.learn.method import Method
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.learn.policy import Policy
from skyrelay.methods import BC, GAIL, SQIL, TRPO, DQfD
from skyrelay.report.findings import Figure
from skyrelay.report.study import Claim, Plate, Study
from skyrelay.studies.lander import COPIES, Lander
from skyrelay.studies.trials import Task, Trials, clearly_positive, with_margin

SHOWN, CLONE, ADVERSARIAL, SOFT = "Expert, from its own starts", "Cloning", "GAIL", "SQIL"
LEVEL = 20.0  # returns this close are the same
UPRIGHT, BALANCING_STEPS = 0.3, 30  # the demonstrator's widest start, in rad and rad/s


class Size(eqx.Module):
    lander_steps: int = 250_000
    pendulum_steps: int = 100_000  # 0: the task is left out
    evaluations: int = 4
    episodes: int = 64  # in each
    landings: int = 100  # demonstrations
    balancings: int = 30
    cloning: BC = BC()
    sqil: SQIL = SQIL()
    gail: GAIL = GAIL()
    expert: Method = DQfD()


_BRIEF = BC((16,), updates=50)
QUICK = Size(
    2048,
    0,
    1,
    1,
    2,
    cloning=_BRIEF,
    expert=TRPO((16,), TrustRegion(512)),
    gail=GAIL((16,), cloning=_BRIEF, trpo=TRPO((16,), TrustRegion(512))),
)


class _NearlyUpright(gym.Wrapper):
    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        return self.env.reset(seed=seed, options={"x_init": UPRIGHT, "y_init": UPRIGHT})


def _balancer(seen: np.ndarray) -> np.ndarray:
    """It can hold a pendulum up, but not swing it there."""
    return np.array([-12 * np.arctan2(seen[1], seen[0]) - 2.5 * seen[2]])


def reproduce(size: Size, seeds: Sequence[int]) -> Study:
    usual, displaced, trials = Lander(), Lander(displaced=True), Trials()
    lander = Task(
        "Lunar Lander", displaced.many(), size.lander_steps, size.evaluations, size.episodes
    )
    shown: list[tuple[Episodes, dict[str, Policy]]] = []
    # As in the paper, the expert is learned. Gymnasium's pilot is so nearly linear that a clone
    # gets it right even far from the demonstrations.
    expert = size.expert.fit(None, usual.many(), steps=size.lander_steps)
    for seed in seeds:
        demos = Episodes.record(usual.one(), expert, size.landings, seed)
        trials.add(lander, SHOWN, seed, demos.returns.mean())
        shown.append((demos, _compare(trials, lander, size, demos, seed)))

    swings = gym.make_vec("Pendulum-v1", COPIES)
    pendulum = replace(lander, name="Pendulum", env=swings, steps=size.pendulum_steps)
    tasks = [task for task in (lander, pendulum) if task.steps]
    jax.clear_caches()
    for seed in seeds if pendulum.steps else ():
        env = _NearlyUpright(gym.make("Pendulum-v1", max_episode_steps=BALANCING_STEPS))
        _compare(
            trials, pendulum, size, Episodes.record(env, _balancer, size.balancings, seed), seed
        )

    return Study(
        title="Soft Q Imitation Learning, from starts that were not shown",
        data="Simulated: Gymnasium's Lunar Lander and Pendulum, shown by DQN and by a script",
        claims=[claim for task in tasks for claim in _claims(trials, task)],
        names={name: name for name in (SHOWN, CLONE, ADVERSARIAL, SOFT)},
        columns={task.name: Figure(task.name.split()[-1], "return", 0) for task in tasks},
        results=trials.results,
        method=(
            f"The last policy's best actions in {size.episodes} episodes, as the mean of seeds "
            f"{', '.join(map(str, seeds))}. No learner sees a reward. {size.landings} landings are "
            "shown from the usual start; learners start tilted and far to a side. The pendulum is "
            "shown nearly upright, and starts anywhere."
        ),
        notes=[],
        charts=[trials.chart(task, (SOFT, ADVERSARIAL, CLONE)) for task in tasks],
        draw=lambda: _plates(*shown[0], displaced, min(size.episodes, 20)),
    )


def _compare(
    trials: Trials, task: Task, size: Size, demos: Episodes, seed: int
) -> dict[str, Policy]:
    methods = {CLONE: size.cloning, ADVERSARIAL: size.gail, SOFT: size.sqil}
    return {name: trials.fit(task, name, method, demos, seed) for name, method in methods.items()}


def _claims(trials: Trials, task: Task) -> Iterator[Claim]:
    own, clone, gail = (trials.score(task, x) for x in (SOFT, CLONE, ADVERSARIAL))
    yield Claim(
        f"{task.name}: SQIL is clearly above cloning",
        "far above",
        f"{own:,.0f} against {clone:,.0f}",
        clearly_positive(trials.lead(task, SOFT, CLONE)),
    )
    lead = with_margin(trials.lead(task, SOFT, ADVERSARIAL))
    yield Claim(
        f"{task.name}: SQIL is level with GAIL, to within {LEVEL:g}, or above it",
        "level or above",
        f"{own:,.0f} against {gail:,.0f}, a lead of {lead}",
        own >= gail - LEVEL,
    )


def _plates(
    demos: Episodes, policies: dict[str, Policy], lander: Lander, count: int
) -> Iterator[Plate]:
    from skyrelay.report.plots import INK, PALETTE, blank_figure, picture

    flown = {name: Episodes.record(lander.one(), x, count) for name, x in policies.items()}
    figure, panels = (
        blank_figure(),
        {"Demonstrations": demos.subset(range(min(len(demos), count)))} | flown,
    )
    for axes, (name, episodes) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        places = np.asarray(episodes.observations)[:, :2]
        for first, last, earned in zip(
            episodes.first, episodes.last, episodes.returns, strict=True
        ):
            axes.plot(*places[first : last + 1].T, color=PALETTE[2 if earned > 200 else 3], lw=1)
        axes.plot([-0.2, 0.2], [0, 0], color=INK, lw=3)
        axes.set(title=name, xlim=(-1, 1), ylim=(-0.3, 1.7), xticks=[], yticks=[])
    caption = "The lander's paths to the black pad, with the first seed. Green ones earn over 200."
    yield Plate("Landings", caption, picture(figure))
