"""Relay learning on OGBench's point mazes. See docs/methods/relay.md."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from skyrelay.report.findings import Figure
from skyrelay.report.study import Chart, Plate, Study, tabulate
from skyrelay.studies.relay_maze.agents import NAMES, OFF_POLICY_SAVING, QUICK, Size
from skyrelay.studies.relay_maze.claims import judge
from skyrelay.studies.relay_maze.experiment import Outcome, run
from skyrelay.worlds.maze import CELL, centre

__all__ = ["QUICK", "Size", "reproduce"]

DRAWN = "gcbc", "imitation", "dapg"


def reproduce(size: Size, seeds: Sequence[int]) -> Study:
    outcome = run(size, seeds)
    return Study(
        title="Relay Policy Learning in OGBench's point mazes",
        data="Simulated: demonstrations and fine-tuning in a JAX replica, scores on OGBench itself",
        claims=judge(outcome),
        names=NAMES,
        columns={maze: Figure(maze.capitalize(), "%", 1) for maze in size.mazes},
        results=tabulate(outcome.scores, "agent", "maze", "success"),
        method=(
            f"Success in {size.episodes} episodes for each of five goals, as the mean of seeds "
            f"{', '.join(map(str, seeds))}. Fine-tuning and TRPO practise those five tasks for "
            f"{', '.join(f'{size.in_maze(maze).steps:,}' for maze in size.mazes)} steps, and "
            f"off-policy fine-tuning for 1/{OFF_POLICY_SAVING} of that."
        ),
        notes=[
            f"A step of the replica ends within {outcome.replica_error:.3f} of OGBench's; "
            f"a cell is {CELL:g} wide."
        ],
        charts=[_curves(outcome, maze) for maze in size.mazes],
        draw=lambda: _plates(outcome),
    )


def _curves(outcome: Outcome, maze: str) -> Chart:
    agents = outcome.curves.filter(maze=maze)["agent"].unique(maintain_order=True)
    axes = {"x": pl.col("steps") / 1e6, "y": 100 * pl.col("success")}
    lines = {NAMES[agent]: outcome.curve(agent, maze).select(**axes) for agent in agents}
    return Chart(f"The {maze} maze", "Million steps", "Success on the replica, %", lines)


def _plates(outcome: Outcome) -> Iterator[Plate]:
    from matplotlib.colors import ListedColormap

    from skyrelay.report.plots import LINE, PALETTE, blank_figure, picture

    for name, maze in outcome.mazes.items():
        figure, (height, width) = blank_figure(), maze.walls.shape
        for axes, agent in zip(figure.subplots(1, len(DRAWN)), DRAWN, strict=True):
            edges = (CELL * (np.arange(cells + 1) - 1.5) for cells in (width, height))
            walls = np.where(maze.walls, 0, np.nan)
            axes.pcolormesh(*edges, walls, cmap=ListedColormap([LINE]))
            ways = zip(outcome.paths[name, agent], maze.errands, PALETTE, strict=False)
            for path, (_, goal), colour in ways:
                axes.plot(*path.T, color=colour, lw=1.5, marker="o", markevery=[0])
                axes.plot(*centre(np.array(goal)), "*", color=colour, ms=14, alpha=0.7)
            axes.set(title=NAMES[agent], aspect=1, xticks=[], yticks=[])
        caption = (
            "The first episode on OGBench for each goal, from a dot to the star of its colour."
        )
        yield Plate(f"The {name} maze", caption, picture(figure))
