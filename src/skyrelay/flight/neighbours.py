"""Finding the recorded flights that passed nearest to a state, wherever they were bound."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from skyrelay.flight.archive import Archive, Ints, at
from skyrelay.flight.chart import Places, from_chart
from skyrelay.flight.moments import Moments
from skyrelay.flight.precedents import PRECEDENTS, Precedents, Visibility, cheapest
from skyrelay.tracks.geodesy import EARTH_KM, Floats

# Mismatches, as the distance that would be as bad. Over minutes, motion counts for much.
KM_PER_FT, KM_PER_KM_S, KM_PER_FT_S = 1 / 700, 400.0, 0.4
FARTHEST_KM = 250.0
SEARCHED_ROWS = 320
MOST_ROWS = 400_000


@dataclass(frozen=True)
class Neighbours:
    archive: Archive
    rows: Ints
    tree: KDTree

    @classmethod
    def of(cls, archive: Archive, flights: int) -> Self:
        """An index of the archive's first `flights` flights."""
        rows = np.flatnonzero(archive.flight < flights)
        rows = rows[rows < archive.last[archive.flight[rows]]]
        rows = rows[:: max(len(rows) // MOST_ROWS, 1)]
        # Each row stands with the motion that led to it, as a moment does.
        before = np.maximum(rows - 1, archive.first[archive.flight[rows]])
        step_s, climb_ft = (
            x[before + 1] - x[before] for x in (archive.time_s, archive.altitude_ft)
        )
        motion = archive.altitude_ft[rows], archive.velocity_km_s[before], climb_ft / step_s
        keys = _keys(archive.centre[archive.flight[rows]], archive.place[rows], *motion)
        return cls(archive, rows, KDTree(keys, balanced_tree=False))

    def nearest(self, now: Moments, which: Ints, visible: Visibility) -> tuple[Precedents, Floats]:
        """The nearest flights that each moment may see, and how far off each was, in km."""
        archive = self.archive
        keys = _keys(
            now.centre, now.place, now.altitude_ft, now.velocity_km_s[:, 0], now.climb_ft_s[:, 0]
        )
        cost, found = self.tree.query(
            keys, range(1, min(SEARCHED_ROWS, len(self.rows)) + 1), workers=-1
        )
        row = self.rows[found]
        flight = archive.flight[row]
        known = visible(which[:, None], flight)
        cost[(row >= known) | (cost > FARTHEST_KM)] = np.inf
        cost[_repeats(flight)] = np.inf
        best, real = cheapest(cost, PRECEDENTS)
        flight, row, known, cost = (
            np.take_along_axis(x, best, 1) for x in (flight, row, known, cost)
        )
        known = np.maximum(known, archive.first[flight] + 1)
        row = abeam(
            archive, flight, np.minimum(row, known), now.place[:, None], now.centre[:, None]
        )
        return Precedents(flight, np.minimum(row, known), known, real), np.where(real, cost, np.inf)


def abeam(archive: Archive, flight: Ints, row: Floats, place: Places, centre: Floats) -> Floats:
    """The row near `row` at which each flight passed a place, by one step of Newton's method."""
    (time_s,) = at(row, archive.time_s)
    around = archive.by_time(flight[..., None], time_s[..., None] + np.array([-30, 0, 30]))
    behind, here, ahead = np.moveaxis(archive.locate(around, centre[..., None, :]), -1, 0)
    velocity = (ahead - behind) / 60
    shift_s = ((place - here) * velocity.conj()).real / (np.abs(velocity) ** 2 + 1e-4)
    return archive.by_time(flight, time_s + np.clip(shift_s, -300, 300))


def _keys(
    centre: Floats, place: Places, altitude_ft: Floats, velocity_km_s: Places, climb_ft_s: Floats
) -> Floats:
    here, soon = (EARTH_KM * from_chart(x, centre) for x in (place, place + velocity_km_s))
    return np.column_stack(
        [here, KM_PER_FT * altitude_ft, KM_PER_KM_S * (soon - here), KM_PER_FT_S * climb_ft_s]
    )


def _repeats(values: Ints) -> np.ndarray:
    """Whether each value stands earlier in its row too."""
    order = np.argsort(values, axis=1, kind="stable")
    repeats = np.empty(values.shape, bool)
    np.put_along_axis(
        repeats, order, np.diff(np.take_along_axis(values, order, 1), prepend=-1) == 0, 1
    )
    return repeats
