"""What apprenticeship learning should show on the grid and the highway, and whether it did."""

from math import inf

import numpy as np
import polars as pl

from skyrelay.report.study import Claim
from skyrelay.studies.apprenticeship.grid import NAMES, VARIANTS

CONVERGED = 0.005  # a margin, for features that add up to 1
ENOUGH = 0.9  # of the expert's value
SAME_LANES, SAME_COLLISIONS = 0.1, 0.03  # shares of the time


def converges(trials: pl.DataFrame) -> Claim:
    """`trials` are those with the most demonstrations."""
    margins = [trials.filter(learner=name)["margin"].to_list() for name in VARIANTS]
    first, last = (np.array([[x[at] for x in runs] for runs in margins]) for at in (0, -1))
    return Claim(
        f"On the grid both variants converge, to a margin under {CONVERGED} for every seed",
        "they converge alike",
        f"from {first.mean():.2f} to {last[0].mean():.4f} by max-margin and {last[1].mean():.4f} "
        f"by projection; {last.max():.4f} at worst",
        bool(last.max() < CONVERGED),
    )


def needs_a_tenth(trials: pl.DataFrame, name: str) -> Claim:
    """The mimic is charged only the most that it failed with, so no gap in sizes flatters us."""
    enough, failed = needed(trials, name)[1], needed(trials, "mimic")[0]
    return Claim(
        f"{NAMES[name]} reaches {ENOUGH:.0%} of the expert's value with a tenth of the "
        "demonstrations that mimicking needs",
        "far fewer than mimicking",
        f"{'never' if enough == inf else enough}, against over {failed}",
        10 * enough <= failed,
    )


def needed(trials: pl.DataFrame, name: str) -> tuple[float, float]:
    """The most demonstrations with which the mean value falls short, and the next number tried."""
    means = trials.filter(learner=name).group_by("episodes").agg(pl.mean("value"))
    failed = max(means.filter(pl.col("value") < ENOUGH)["episodes"], default=0)
    return failed, min((x for x in means["episodes"] if x > failed), default=inf)


def recovered(style: str, teacher: np.ndarray, apprentice: np.ndarray) -> Claim:
    """From the shares of time by seed and feature."""
    misses = np.abs(apprentice - teacher).max(axis=0)
    lanes, collisions = misses[:-1].max(), misses[-1]
    return Claim(
        f"The style “{style}” is recovered",
        "from demonstrations alone",
        f"colliding {apprentice[:, -1].mean():.1%} of the time against {teacher[:, -1].mean():.1%}"
        f"; at worst {100 * collisions:.1f} points off in that, and {100 * lanes:.1f} in a lane",
        bool(lanes <= SAME_LANES and collisions <= SAME_COLLISIONS),
    )
