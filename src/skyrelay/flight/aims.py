"""What is asked of the policy. The three kinds of aim differ only in their goals and charts."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skyrelay.flight.archive import Archive, Ints
from skyrelay.flight.chart import from_chart
from skyrelay.flight.moments import LOOK_BACK_S, Moments, Stacked
from skyrelay.flight.simulator import Aircraft
from skyrelay.learn.episodes import Task
from skyrelay.tracks.geodesy import Floats

# With no destination, the chart is centred this far straight ahead, well out of reach.
AHEAD_KM = 1500.0


class Kind(IntEnum):
    LANDING = 0  # reach the destination's runway, whenever that may be
    ONWARD = 1  # fly on for a set time; the final goal is unknown
    REJOIN = 2  # reach a set place and altitude at a set time


@dataclass(frozen=True)
class Aims(Stacked):
    """Many aims of one kind."""

    kinds: Ints
    now: Moments
    duration_s: Floats  # infinite for a landing
    then: Moments  # on rejoining, with the motion that follows; else the same as `now`
    routes: NDArray[Any]  # each a filed plan's waypoints as unit vectors, or None
    windy: NDArray[np.bool_]  # whether the winds ahead are known

    @classmethod
    def landings(cls, archive: Archive, flight: Ints, row: Ints) -> Self:
        now = Moments.of(archive, flight, row)
        return cls._plain(Kind.LANDING, now, np.full(len(now), np.inf), now)

    @classmethod
    def onward(cls, archive: Archive, flight: Ints, row: Ints, duration_s: Floats) -> Self:
        here = archive.vectors_at(row)
        heading = np.angle(Moments.of(archive, flight, row, here).velocity_km_s[:, 0])
        now = Moments.of(archive, flight, row, from_chart(AHEAD_KM * np.exp(1j * heading), here))
        labels = now.labels.copy()
        labels[:, 0] = 0
        now = replace(now, labels=labels, elevation_ft=np.zeros(len(now)))
        return cls._plain(Kind.ONWARD, now, duration_s, now)

    @classmethod
    def rejoins(cls, archive: Archive, flight: Ints, row: Ints, end: Ints) -> Self:
        centre, end_s = archive.vectors_at(end), archive.time_s[end]
        now = replace(Moments.of(archive, flight, row, centre), elevation_ft=np.zeros(len(row)))
        after = np.minimum(archive.by_time(flight, end_s + LOOK_BACK_S[0]), archive.last[flight])
        then = replace(
            Moments.of(archive, flight, after, centre), altitude_ft=archive.altitude_ft[end]
        )
        return cls._plain(Kind.REJOIN, now, end_s - now.time_s, then)

    @classmethod
    def _plain(cls, kind: Kind, now: Moments, duration_s: Floats, then: Moments) -> Self:
        count = len(now)
        return cls(
            np.full(count, kind), now, duration_s, then, np.full(count, None), np.zeros(count, bool)
        )

    def tasks(self) -> Task:
        """The starts and goals for the simulator, stacked."""
        now, zero = self.now, np.zeros(len(self))
        start = Aircraft.moving(
            now.place, now.altitude_ft, zero, now.velocity_km_s[:, 0], now.climb_ft_s[:, 0]
        )
        altitude_ft = self.then.altitude_ft if self.kind is Kind.REJOIN else now.elevation_ft
        goal = zero, zero, altitude_ft, self.duration_s
        return Task._make(
            [*(np.stack(x, axis=1, dtype=np.float32) for x in (start, goal)), None, None]
        )

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def kind(self) -> Kind:
        return Kind(int(self.kinds[0]))

    @property
    def filed(self) -> NDArray[np.bool_]:
        return np.array([route is not None for route in self.routes])

    @property
    def nominal_s(self) -> Floats:
        """A generous guess at the time that each will take."""
        return np.minimum(self.now.distance_km / 0.2, self.duration_s) + 1200
