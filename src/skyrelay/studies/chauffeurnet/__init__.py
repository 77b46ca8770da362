"""ChauffeurNet's ladder of models in its three set pieces. See docs/methods/chauffeurnet.md."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl
from scipy.stats import binomtest

from skyrelay.driving.scenes import STEP_S
from skyrelay.driving.set_pieces import SET_PIECES
from skyrelay.report.findings import Figure
from skyrelay.report.study import Chart, Estimate, Plate, Study, bands
from skyrelay.studies.chauffeurnet.claims import RUNGS, judge
from skyrelay.studies.chauffeurnet.experiment import EXPERT, QUICK, Outcome, Size, run

__all__ = ["QUICK", "Size", "reproduce"]

NAMES = {
    "M0": "M0 imitation, past dropout",
    "M1": "M1 + perturbation",
    "M2": "M2 + environment losses",
    "M3": "M3 imitation weighted 0.5",
    "M4": "M4 imitation dropout",
    EXPERT: "The scripted expert",
}
COLUMNS = {
    "ordinary": Figure("Ordinary drives safe", "%", 0),
    "parked": Figure("Parked car passed", "%", 0),
    "swerve": Figure("Swerve recovered", "%", 0),
    "slow": Figure("Slow car followed", "%", 0),
    "clean": Figure("Clean logs' error", "m", 3),
    "perturbed": Figure("Perturbed logs' error", "m", 3),
}


def reproduce(size: Size, seeds: Sequence[int], folder: Path | None = None) -> Study:
    """Given a folder, the drivers are saved there, and the same call resumes."""
    outcome, settings = run(size, seeds, folder), size.settings
    return Study(
        title="ChauffeurNet: imitating the best and synthesising the worst",
        data="Simulated: a scripted expert's logs, and closed-loop drives in the same world",
        claims=judge(outcome),
        names=NAMES,
        columns=COLUMNS,
        results={
            name: {
                measure: _estimate(outcome, name, measure)
                for measure in (SET_PIECES if name == EXPERT else COLUMNS)
            }
            for name in NAMES
        },
        method=(
            f"Each model has {settings.updates:,} updates of {settings.batch} examples from the "
            f"same {size.logs:,} logs, with seeds {', '.join(map(str, seeds))}. It drives the same "
            f"{size.variations} unseen variations of each scene for {STEP_S * size.steps:g} s. "
            f"Errors are the waypoints' mean distance from {size.variations} held-out logs."
        ),
        notes=_failures(outcome),
        charts=_charts(outcome),
        draw=lambda: _plates(outcome),
    )


def _estimate(outcome: Outcome, driver: str, measure: str) -> Estimate:
    """A share comes with Wilson's interval over the drives."""
    values = outcome.values(driver, measure)
    low = high = None
    if measure in SET_PIECES:
        share = binomtest(int(values.sum()), len(values))
        low, high = map(float, share.proportion_ci(method="wilson"))
    return {"mean": float(values.mean()), "low": low, "high": high}


def _failures(outcome: Outcome) -> list[str]:
    notes, endings = [], pl.DataFrame(outcome.endings)
    for (piece,), all_drives in endings.group_by("piece", maintain_order=True):
        failed = all_drives.filter(pl.col("outcome") != SET_PIECES[piece].success)
        counts = Counter(failed.select("driver", "outcome").rows())
        words = "; ".join(f"{name} {what} {count}" for (name, what), count in counts.items())
        notes.append(f"Failures, {SET_PIECES[piece].title.lower()}: {words or 'none'}.")
    return notes


def _charts(outcome: Outcome) -> list[Chart]:
    def lines(measure: str, scale: float = 1) -> dict[str, pl.DataFrame]:
        scores = outcome.scores.filter(pl.col("driver").is_in(RUNGS), measure=measure)
        means = bands(scores.with_columns(pl.col("value") * scale), "driver", "x", "value")
        return {rung: line.select("x", "y") for rung, line in means.items()}

    return [
        Chart("Swerves, by angle", "Angle to the lane, °", "Recovered, %", lines("by angle", 100)),
        Chart(
            "Parked cars, by depth",
            "Overlap with the car's way, m",
            "Passed, %",
            lines("by depth", 100),
        ),
        Chart("Open loop, clean logs", "Seconds ahead", "Error, m", lines("clean")),
        Chart("Open loop, perturbed logs", "Seconds ahead", "Error, m", lines("perturbed")),
    ]


def _plates(outcome: Outcome) -> Iterable[Plate]:
    from skyrelay.studies.chauffeurnet.plates import plates

    return plates(outcome)
