"""DQfD against DQN, cloning and its demonstrator. See docs/methods/dqfd.md."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import equinox as eqx
import jax
import numpy as np
import polars as pl

from skyrelay.learn.episodes import Episodes
from skyrelay.learn.q_learning import QNetwork
from skyrelay.methods import BC, DQfD
from skyrelay.report.findings import Figure
from skyrelay.report.study import Claim, Plate, Study, estimate
from skyrelay.studies.lander import Lander
from skyrelay.studies.trials import Task, Trials, clearly_positive, slipping, with_margin
from skyrelay.worlds.rooms import Rooms

SHOWN, CLONE, DQN, DQFD = "Demonstrator", "Cloning", "DQN", "DQfD"
ABLATIONS: dict[str, tuple[dict[str, Any], str]] = {
    "DQfD, no margin loss": ({"margin_weight": 0}, "hurts"),
    "DQfD, no n-step loss": ({"n_step_weight": 0}, "hurts"),
    "DQfD, no pre-training": ({"pretraining": 0}, "not measured apart"),
    "DQfD, no priority bonus": ({"demonstration_bonus": DQfD().own_bonus}, "not measured apart"),
}
LANDER_SLIPS, ROOMS_SLIPS = 0.3, 0.65
EARLY = "Lunar Lander, mean of the first third"


class Size(eqx.Module):
    lander_steps: int = 150_000
    rooms_steps: int = 120_000
    evaluations: int = 12  # a multiple of 3
    episodes: int = 16  # of the lander, in each evaluation; the rooms have ten times as many
    landings: int = 20  # demonstrations
    visits: int = 100
    pretraining: int = 4000
    cloning: BC = BC(hidden=(128, 128))
    network: QNetwork = QNetwork()
    ablations: int = len(ABLATIONS)


QUICK = Size(1536, 1536, 3, 1, 2, 5, 64, BC((16,), 50), QNetwork((16,), batch=16), ablations=1)


def reproduce(size: Size, seeds: Sequence[int]) -> Study:
    lander = Task(
        "Lunar Lander", Lander().many(), size.lander_steps, size.evaluations, size.episodes
    )
    rooms = Task("Rooms", Rooms(), size.rooms_steps, size.evaluations, 10 * size.episodes)
    early = replace(lander, steps=lander.steps // 3, evaluations=lander.evaluations // 3)
    trials, ablations = Trials(), list(ABLATIONS)[: size.ablations]

    dqfd = DQfD(size.network, pretraining=size.pretraining)
    for seed in seeds:
        pilot = slipping(Lander().pilot(), 4, LANDER_SLIPS, seed)
        demos = Episodes.record(Lander().one(), pilot, size.landings, seed)
        _compare(trials, lander, dqfd, size.cloning, demos, seed)
        for name in ablations:
            trials.fit(early, name, replace(dqfd, **ABLATIONS[name][0]), demos, seed)
    jax.clear_caches()
    dqfd = replace(dqfd, network=replace(size.network, batch=32, discount=0.95))
    for seed in seeds:
        guide = slipping(rooms.env.expert, 4, ROOMS_SLIPS, seed)
        demos = Episodes.record(rooms.env, guide, size.visits, seed)
        _compare(trials, rooms, dqfd, size.cloning, demos, seed)

    starts = _starts(trials, early, [DQN, DQFD, *ablations])
    results: dict[str, dict] = trials.results | {name: {} for name in ablations}
    return Study(
        title="Deep Q-learning from Demonstrations",
        data="Simulated: Lunar Lander and two rooms in pixels, with scripted demonstrators",
        claims=[
            *(claim for task in (lander, rooms) for claim in _claims(trials, task)),
            *(_ablation(name, starts) for name in ablations),
        ],
        names={name: name for name in (SHOWN, CLONE, DQN, DQFD, *ablations)},
        columns={
            lander.name: Figure("Lander at the end", "return", 0),
            EARLY: Figure("Early lander", "return", 0),
            rooms.name: Figure("Rooms at the end", "%", 1),
        },
        results={
            name: row | ({EARLY: estimate(starts[name])} if name in starts else {})
            for name, row in results.items()
        },
        method=(
            f"Greedy actions, as the mean of seeds {', '.join(map(str, seeds))}, after "
            f"{lander.steps:,} and {rooms.steps:,} steps. Early is the mean of the evaluations "
            f"in the first {early.steps:,}. The demonstrators act at random in {LANDER_SLIPS:.0%} "
            f"and {ROOMS_SLIPS:.0%} of the steps of {size.landings} and {size.visits} episodes."
        ),
        notes=[],
        charts=[
            *(trials.chart(task, (DQFD, DQN, CLONE, SHOWN)) for task in (lander, rooms)),
            trials.chart(early, (DQFD, *ablations), "Lunar Lander, with a part left out"),
        ],
        draw=lambda: _plates(demos),
    )


def _compare(trials: Trials, task: Task, dqfd: DQfD, bc: BC, demos: Episodes, seed: int) -> None:
    trials.add(task, SHOWN, seed, demos.returns.mean())
    trials.fit(task, CLONE, bc, demos, seed)
    trials.fit(task, DQN, dqfd, None, seed)
    trials.fit(task, DQFD, dqfd, demos, seed)


def _starts(trials: Trials, early: Task, agents: list[str]) -> dict[str, pl.Series]:
    """For each agent and seed, the mean of the evaluations in the early steps."""
    rows = trials.frame.filter(pl.col("steps").is_between(1, early.steps), task=early.name)
    means = rows.group_by("agent", "seed", maintain_order=True).agg(pl.mean("earned"))
    return {agent: means.filter(agent=agent)["earned"] for agent in agents}


def _claims(trials: Trials, task: Task) -> Iterator[Claim]:
    own, dqn, clone, shown = (trials.score(task, x) for x in (DQFD, DQN, CLONE, SHOWN))
    there = trials.curves(task)[DQFD].filter(pl.col("y").cum_min(reverse=True) >= dqn)["x"]
    steps = 1000 * min(there, default=np.inf)
    yield Claim(
        f"{task.name}: within a third of the steps, DQfD reaches DQN's final return for good",
        "DQN takes tens of millions of steps to catch up, on Atari",
        f"{dqn:.3g} " + (f"after {steps:,.0f} steps of {task.steps:,}" if len(there) else "never"),
        3 * steps <= task.steps,
    )
    yield Claim(
        f"{task.name}: DQfD ends clearly above its demonstrator and cloning",
        "above cloning, on Atari",
        f"{own:.3g} against {shown:.3g} and {clone:.3g}; it leads cloning by "
        + with_margin(trials.lead(task, DQFD, CLONE), 2),
        all(clearly_positive(trials.lead(task, DQFD, rival)) for rival in (SHOWN, CLONE)),
    )


def _ablation(name: str, starts: dict[str, pl.Series]) -> Claim:
    lead = estimate(starts[DQFD] - starts[name])
    return Claim(
        f"{name}, is clearly worse early on",
        ABLATIONS[name][1],
        f"lower by {with_margin(lead)}",
        clearly_positive(lead),
    )


def _plates(demos: Episodes) -> Iterator[Plate]:
    from skyrelay.report.plots import blank_figure, picture

    longest = int(np.argmax(demos.lengths * demos.returns))
    steps = np.linspace(0, demos.lengths[longest], 6).astype(int)
    figure = blank_figure()
    figure.set_figheight(2.8)
    for axes, step in zip(figure.subplots(1, len(steps)), steps, strict=True):
        axes.imshow(demos.observations[demos.first[longest] + step])
        axes.set(title=f"Step {step}", xticks=[], yticks=[])
    caption = "Blue needs the yellow key for the brown door, and only the green exit pays."
    yield Plate("A demonstration in the rooms, as the learners see it", caption, picture(figure))
