"""The value-based prior in Syed and Schapire's maze. See docs/methods/value-prior.md."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from skyrelay.progress import note
from skyrelay.report.findings import Figure
from skyrelay.report.study import Chart, Plate, Study, bands, tabulate
from skyrelay.studies.value_prior.claims import judge, usual_but
from skyrelay.studies.value_prior.experiment import (
    MAZES,
    NAMES,
    QUICK,
    USUAL,
    Condition,
    Size,
    trial,
    trials,
)
from skyrelay.worlds.grids import maze_rewards

__all__ = ["QUICK", "Size", "reproduce"]

AXES = {
    "episodes": "Demonstrations",
    "alpha": "Alpha",
    "quality": "Mentor's share of the best value",
}


def reproduce(size: Size, seeds: Sequence[int]) -> Study:
    rows: list[dict] = []
    for seed in seeds:
        note(f"Seed {seed}: mentors in a maze of {size.side} by {size.side}")
        rows += trials(size, seed)
    done = pl.DataFrame(rows)
    return Study(
        title="Imitation with a value-based prior",
        data=f"Simulated: mazes of {size.side} by {size.side} cells, and their mentors",
        claims=judge(done),
        names=NAMES,
        columns={key: Figure(name, "error", 3) for key, name in MAZES.items()},
        results=tabulate(done.filter(usual_but()), "estimator", "maze", "error"),
        method=(
            "The root mean square error in the chances of the mentor's actions, where it goes, "
            f"as the mean of seeds {', '.join(map(str, seeds))}, each with a maze of its own. "
            f"Unless a chart varies it, there are {USUAL['episodes']} demonstrations, alpha is "
            f"{USUAL['alpha']:g}, and the mentor earns {USUAL['quality']:.0%} of the best value."
        ),
        notes=[
            "A mentor has random habits in some places, and otherwise plans around them as well as "
            "can be. Among equal actions it keeps to one. Each is within "
            f"{100 * abs((done['earned'] - done['quality']).to_numpy()).max():.1f} points "
            "of its share.",
            "A careless mentor acts as if it had no habits. A rough model lacks the obstacles.",
            "Each Dirichlet prior has, in each trial, the strength that turned out best. "
            '"The Dirichlet prior" is the one on one optimal policy.',
            "A lead counts if its interval over the seeds lies above zero.",
            "In the charts, the value-based prior is drawn over any rival that it is level with.",
        ],
        charts=[_chart(done, maze, varied) for varied in AXES for maze in ("plain", "twins")],
        draw=lambda: _plates(size, seeds[0]),
    )


def _chart(done: pl.DataFrame, maze: str, varied: str) -> Chart:
    rows = done.filter(usual_but(varied), maze=maze).with_columns(
        pl.col("estimator").replace(NAMES)
    )
    lines = bands(rows.reverse(), "estimator", varied, "error")
    return Chart(MAZES[maze], AXES[varied], "Error", lines, log_x=varied != "quality")


def _plates(size: Size, seed: int) -> Iterator[Plate]:
    from matplotlib.colors import PowerNorm

    from skyrelay.report.plots import INK, PALETTE, blank_figure, picture

    done, figure = trial(size, Condition("plain"), seed), blank_figure()
    policies = {"Mentor": done.mentor} | {NAMES[x]: done.estimates[x] for x in list(NAMES)[:3]}
    obstacles = np.argwhere(maze_rewards(seed, size.side) < 0)[:, ::-1].T
    for axes, (name, policy) in zip(figure.subplots(1, 4), policies.items(), strict=True):
        visits = done.world.occupancy(policy).sum(axis=0).reshape(size.side, size.side)
        axes.imshow(visits, cmap="Blues", norm=PowerNorm(0.5, 0, 1.5))
        axes.plot(*obstacles, "x", color=INK, ms=4, mew=0.8)
        axes.plot(size.side - 1, size.side - 1, "*", color=PALETTE[1], ms=11)
        axes.set(title=f"{name}\nvalue {done.world.value(policy, 1):.1f}", xticks=[], yticks=[])
    caption = (
        f"Where each policy spends its time in the first seed's maze, after {USUAL['episodes']} "
        "demonstrations. Episodes start at the top left. Crosses are obstacles, and the star is "
        "the goal."
    )
    yield Plate("The mentor and its estimates", caption, picture(figure))
