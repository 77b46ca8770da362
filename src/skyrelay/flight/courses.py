"""Courses: ways that a flight could go from here, as a fixed number of knots."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skyrelay.flight.chart import Places
from skyrelay.tracks.geodesy import Floats

KNOTS = 48
EVEN = np.linspace(0, 1, KNOTS)
# The shares of the way at which knots stand: denser at the ends, where aircraft turn and climb.
SHARES = 0.15 * EVEN + 0.85 * (1 - np.cos(np.pi * EVEN)) / 2


@dataclass(frozen=True)
class Courses:
    """Arrays of aim by course by knot."""

    place: Places
    altitude_ft: Floats
    leg_s: Floats  # the time from the knot before
    trust: Floats  # 1 where the course is known, 0 where it is not
    tailwind_km_s: Floats  # that `leg_s` owes to; NaN where unknown

    @classmethod
    def invented(
        cls, place: Places, altitude_ft: Floats, leg_s: Floats, trust: Floats | float = 1.0
    ) -> Self:
        """One course an aim, in still air, from arrays of aim by knot."""
        place, *rest = np.broadcast_arrays(place, altitude_ft, leg_s + 0.01, trust, 0.0)
        return cls(place[:, None], *(x[:, None] for x in rest))

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(column, axis=1) for column in columns))


def legs(values: np.ndarray) -> np.ndarray:
    """The change from the knot before; 0 at the first."""
    return np.diff(values, prepend=values[..., :1])
