"""Drawing many tracks with few points."""

import numpy as np
import polars as pl

from skyrelay.tracks.geodesy import km_between
from skyrelay.tracks.track import Track

# A point is not worth drawing if the line past it is nearer than this, sideways and in height.
INVISIBLE_KM, INVISIBLE_FT = 0.25, 150.0


def simplify(points: pl.DataFrame, keys: list[str], most_points: int) -> pl.DataFrame:
    """The rows that best keep the shape, height and timing of the tracks named by `keys`.

    This is Douglas-Peucker with distances taken at equal times, run on all tracks at once so
    that they share one budget. Both ends of every track are kept, whatever the budget.
    """
    if points.is_empty():
        return points
    points = points.sort(*keys, "timestamp")
    number = points.select(pl.struct(keys).rle_id()).to_series().to_numpy().astype(np.int64)
    kept = (np.diff(number, prepend=-1) > 0) | (np.diff(number, append=number[-1] + 1) > 0)
    # Laid end to end on one clock, the tracks are interpolated in a single call.
    whole = Track.of(points)
    steps_s = np.maximum(np.diff(whole.time_s, prepend=whole.time_s[0]), 1e-3)
    whole = Track(np.cumsum(steps_s), whole.places, whole.altitude_ft)

    while (room := most_points - kept.sum()) > 0:
        drawn = whole[kept].at(whole.time_s)
        off = np.maximum(
            km_between(drawn.places, whole.places) / INVISIBLE_KM,
            np.abs(drawn.altitude_ft - whole.altitude_ft) / INVISIBLE_FT,
        )
        worst_of_leg = np.maximum.reduceat(off, np.flatnonzero(kept))[np.cumsum(kept) - 1]
        # Small errors wait for a later round, so that the budget goes to the large ones first.
        worst = np.flatnonzero((off == worst_of_leg) & (off > max(1, off.max() / 8)))
        if len(worst) == 0:
            break
        kept[worst[np.argsort(-off[worst])[:room]]] = True
    return points.filter(kept)
