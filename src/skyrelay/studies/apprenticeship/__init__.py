"""Apprenticeship learning on a grid and a highway. See docs/methods/apprenticeship.md."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from skyrelay.progress import note
from skyrelay.report.findings import Figure
from skyrelay.report.study import Chart, Plate, Study, bands, tabulate
from skyrelay.studies.apprenticeship import claims
from skyrelay.studies.apprenticeship.driving import Lesson, lessons, time_shares
from skyrelay.studies.apprenticeship.grid import DISCOUNT, NAMES, VARIANTS, Grid
from skyrelay.studies.apprenticeship.size import QUICK, Size
from skyrelay.worlds.highway import STYLES

__all__ = ["QUICK", "Size", "reproduce"]


def reproduce(size: Size, seeds: Sequence[int]) -> Study:
    rows: list[dict] = []
    taught: list[Lesson] = []
    for seed in seeds:
        note(f"Seed {seed}: the grid, and then the highway")
        rows += Grid(size, seed).trials()
        taught += lessons(size, seed)
    trials = pl.DataFrame(rows, infer_schema_length=None)
    converging = trials.filter(pl.col("learner").is_in(VARIANTS), episodes=max(size.episodes))
    shares = {style: _time_shares([x for x in taught if x.style == style]) for style in STYLES}
    by_count = trials.with_columns(pl.col("episodes").cast(str))
    return Study(
        title="Apprenticeship learning",
        data=f"Simulated: grids of {size.side} by {size.side} cells, and scripted drivers",
        claims=[
            claims.converges(converging),
            *(claims.needs_a_tenth(trials, name) for name in (*VARIANTS, "all starts")),
            *(claims.recovered(style, *both) for style, both in shares.items()),
        ],
        names=NAMES,
        columns={str(count): Figure(f"{count:,} shown", "%", 1) for count in size.episodes},
        results=tabulate(by_count, "learner", "episodes", "value"),
        method=(
            f"The share of the expert's value on the grid, by the number of demonstrations of "
            f"{size.grid_steps} steps. It is computed exactly, from all starts and with a discount "
            f"of {DISCOUNT}, as the mean of seeds {', '.join(map(str, seeds))}, each with rewards "
            "of its own."
        ),
        notes=[
            "Apprentices compare policies from the demonstrations' starts. The paper's way is "
            f"“{NAMES['all starts']}”.",
            "Mimicking repeats the expert in the cells that it was shown, and moves at random in "
            "the others. Copying the nearest demonstrated cell is not among the paper's rivals.",
            f"A style is recovered from {size.drives} drives if, for every seed and over "
            f"{size.test_drives} new drives, the apprentice's share of time in each lane is within "
            f"{100 * claims.SAME_LANES:g} points of its teacher's, and in collisions within "
            f"{100 * claims.SAME_COLLISIONS:g}.",
        ],
        charts=_charts(trials, converging),
        draw=lambda: _plates(Grid(size, seeds[0]), shares, taught[: len(STYLES)]),
    )


def _time_shares(seeds: list[Lesson]) -> np.ndarray:
    """By teacher or apprentice, seed and feature."""
    return np.stack([[time_shares(x.teacher), time_shares(x.apprentice)] for x in seeds], axis=1)


def _charts(trials: pl.DataFrame, converging: pl.DataFrame) -> list[Chart]:
    named = pl.col("learner").replace(NAMES)
    numbered = converging.with_columns(
        named, number=pl.int_ranges(1, pl.col("margin").list.len() + 1)
    )
    margins = bands(numbered.explode("margin", "number"), "learner", "number", "margin")
    values = bands(
        trials.with_columns(named, pl.col("value") * 100), "learner", "episodes", "value"
    )
    return [
        Chart("Convergence on the grid", "Iterations", "Margin", margins),
        Chart(
            "Value on the grid", "Demonstrations", "Share of the expert's, %", values, log_x=True
        ),
    ]


def _plates(grid: Grid, shares: dict[str, np.ndarray], first: list[Lesson]) -> Iterator[Plate]:
    from skyrelay.studies.apprenticeship import plates

    yield from (plates.on_the_grid(grid), plates.habits(shares), plates.drives(first))
