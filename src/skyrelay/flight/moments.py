"""What is known of a flight at one moment, from its past alone."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skyrelay.flight.archive import Archive, Ints, at
from skyrelay.flight.chart import Places
from skyrelay.tracks.geodesy import Floats

# Velocity and climb are averaged over each of these spans, or over all that was seen if less.
LOOK_BACK_S = np.array([40.0, 300.0, 1800.0])


@dataclass(frozen=True)
class Moments:
    """Arrays of one shape; `velocity_km_s` and `climb_ft_s` add an axis for LOOK_BACK_S."""

    time_s: Floats
    seen_s: Floats
    place: Places
    altitude_ft: Floats
    highest_ft: Floats
    velocity_km_s: Places
    climb_ft_s: Floats
    labels: NDArray[np.uint64]
    centre: Floats
    elevation_ft: Floats
    origin: Places

    @classmethod
    def of(cls, archive: Archive, flight: Ints, row: Floats | Ints) -> Self:
        motion = archive.time_s, archive.place, archive.altitude_ft
        time_s, place, altitude_ft, highest_ft = at(row, *motion, archive.highest_ft)
        first = archive.first[flight]
        # A flight's first row has no past, so it borrows the motion of its first step.
        now_s, here, now_ft = (x[..., None] for x in at(np.maximum(row, first + 1), *motion))
        then_s, there, then_ft = at(
            archive.by_time(flight[..., None], now_s - LOOK_BACK_S), *motion
        )
        return cls(
            time_s=time_s,
            seen_s=np.maximum(time_s - archive.time_s[first], 0),
            place=place,
            altitude_ft=altitude_ft,
            highest_ft=highest_ft,
            velocity_km_s=(here - there) / (now_s - then_s),
            climb_ft_s=(now_ft - then_ft) / (now_s - then_s),
            labels=archive.labels[flight],
            centre=archive.centre[flight],
            elevation_ft=archive.elevation_ft[flight],
            origin=archive.origin[flight],
        )

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    @property
    def distance_km(self) -> Floats:
        return np.abs(self.place)

    @property
    def inbound(self) -> Places:
        """The direction of the destination, as a unit complex number."""
        return -np.exp(1j * np.angle(self.place))

    @property
    def nominal_s(self) -> Floats:
        """A generous guess at the time to go."""
        return self.distance_km / 0.2 + 1200
