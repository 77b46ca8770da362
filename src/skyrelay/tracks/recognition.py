"""Recognising a flight by where it was and when, whatever it is called."""

import numpy as np
import polars as pl

from skyrelay.tracks.geodesy import km_between
from skyrelay.tracks.track import Track, tracks_by

PROBES = 32
# Two aircraft are kept 5.6 km or 1,000 ft apart; two recordings of one differ by far less.
SAME_KM, SAME_FT = 2.0, 600.0


def recorded_in(points: pl.DataFrame, known: pl.DataFrame) -> set[str]:
    """The ids of the flights in `points` that `known` holds too, whole or in part.

    Each known flight is probed at a few of its points. It is the same flight if at least two of
    the probes taken while both were in the air agree, and at least a third of them do.
    """
    row, rows = pl.int_range(pl.len()), pl.len()
    probed = known.filter((row % (rows // PROBES + 1) == 0).over("flight_id")).sort("timestamp")
    probes, owner = Track.of(probed), probed["flight_id"].rank("dense").to_numpy()
    found = set()
    for name, track in tracks_by(points).items():
        during = slice(*np.searchsorted(probes.time_s, track.time_s[[0, -1]] + [0, 1e-3]))
        theirs, ours = probes[during], track.at(probes.time_s[during])
        agree = km_between(ours.places, theirs.places) < SAME_KM
        agree &= np.abs(ours.altitude_ft - theirs.altitude_ft) < SAME_FT
        agreed, taken = np.bincount(owner[during], agree), np.bincount(owner[during])
        if np.any(agreed >= np.maximum(2, taken / 3)):
            found.add(name)
    return found
