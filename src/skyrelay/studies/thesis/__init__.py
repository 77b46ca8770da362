"""Lappa 2024: Relay Policy Learning predicts flights from Paris to Istanbul. See docs/thesis.md."""

import numpy as np
import polars as pl

from skyrelay.report.study import Chart, Study
from skyrelay.studies.thesis.agents import Agent
from skyrelay.studies.thesis.claims import FIGURES, RIGHT_WITHIN, judge
from skyrelay.studies.thesis.data import TEST, TRAIN, Recordings, Selection, select
from skyrelay.studies.thesis.experiment import Outcome, Size, run
from skyrelay.studies.thesis.plates import plates

CHARTED = (Agent.DEFAULT, Agent.RELAY, Agent.LOW_LEVEL, Agent.WIDE_WINDOW, Agent.REPLAY)
BAND_MIN = 5


def reproduce(recordings: Recordings, route: str | None, size: Size, seed: int = 0) -> Study:
    """Run the thesis's experiment on one route, by default the commonest, and judge its claims."""
    selection = select(recordings, route)
    outcome = run(selection, size, seed)
    return Study(
        title="Relay Policy Learning for flights (Lappa 2024)",
        data=_describe(recordings, selection, outcome),
        claims=judge(outcome),
        names=dict(outcome.names.items()),
        columns=FIGURES,
        results=dict(outcome.errors.items()),
        method=(
            f"Mean errors from take-off over the test flights, with seed {seed}. "
            "Warped RMSE is after dynamic time warping. A route or an altitude counts as right "
            f"within {RIGHT_WITHIN:g} times the error of a training flight, flown again."
        ),
        notes=selection.notes,
        charts=[_by_time(outcome, figure) for figure in ("position_km", "altitude_ft")],
        draw=lambda: plates(selection, outcome),
    )


def _describe(recordings: Recordings, selection: Selection, outcome: Outcome) -> str:
    train, test = (selection.on_route(split) for split in (TRAIN, TEST))
    return (
        f"{recordings.source}: {train['origin'][0]} to {train['destination'][0]}, "
        f"route {selection.route}; trained on {train['flight_id'].n_unique():,} flights and tested "
        f"on {len(outcome.pairs[Agent.RELAY]):,} of {test['flight_id'].n_unique():,}"
    )


def _by_time(outcome: Outcome, figure: str) -> Chart:
    """An error against the time from take-off, while most test flights are still in the air."""
    seconds = np.median([np.ptp(pair.flown.time_s) for pair in outcome.pairs[Agent.REPLAY]])
    edges_min = np.arange(0, seconds / 60 + 2 * BAND_MIN, BAND_MIN)
    lines = {}
    for agent in CHARTED:
        bands = pl.concat(
            pl.DataFrame(pair.errors_ahead(edges_min)) for pair in outcome.pairs[agent]
        )
        means = bands.group_by("ahead_min").mean().filter(pl.col("ahead_min") < edges_min[-1])
        lines[outcome.names[agent]] = means.select(x="ahead_min", y=figure).sort("x")
    shown = FIGURES[figure]
    return Chart(f"{shown.label} error", "Minutes from take-off", f"Mean, {shown.unit}", lines)
