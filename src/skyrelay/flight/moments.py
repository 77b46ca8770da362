"""What is known of a flight at one moment, from its past alone."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from skyrelay.flight.archive import Archive, Ints, Rows, at
from skyrelay.flight.chart import Places
from skyrelay.tracks.geodesy import Floats

# Velocity and climb are averaged over each of these spans, or over all that was seen if less.
LOOK_BACK_S = np.array([40.0, 300.0, 1800.0])


class Stacked:
    """A dataclass of arrays that are indexed together."""

    def __getitem__(self: Any, which: Any) -> Any:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))


@dataclass(frozen=True)
class Moments(Stacked):
    """Arrays of one shape; `velocity_km_s` and `climb_ft_s` add an axis for LOOK_BACK_S."""

    time_s: Floats
    seen_s: Floats
    place: Places
    altitude_ft: Floats
    highest_ft: Floats
    velocity_km_s: Places
    climb_ft_s: Floats
    tailwind_km_s: Floats
    temperature_k: Floats
    labels: NDArray[np.uint64]
    centre: Floats
    elevation_ft: Floats
    origin: Floats

    @classmethod
    def of(cls, archive: Archive, flight: Ints, row: Rows, centre: Floats | None = None) -> Self:
        """On each flight's own chart, or on the charts around `centre`."""
        first = archive.first[flight]
        # A flight's first row has no past, so it borrows the motion of its first step.
        moving = np.maximum(row, first + 1)[..., None]
        past = archive.by_time(flight[..., None], at(moving, archive.time_s)[0] - LOOK_BACK_S)
        rows = np.concatenate([row[..., None], moving, past], axis=-1)
        time_s, place, altitude_ft = at(rows, archive.time_s, archive.place, archive.altitude_ft)
        if centre is None:
            centre = archive.centre[flight]
        else:
            place = archive.locate(rows, centre[..., None, :])
        span_s, climbed_ft = (x[..., 1:2] - x[..., 2:] for x in (time_s, altitude_ft))
        latest = np.floor(row + 1e-6).astype(np.int64)
        return cls(
            time_s=time_s[..., 0],
            seen_s=np.maximum(time_s[..., 0] - archive.time_s[first], 0),
            place=place[..., 0],
            altitude_ft=altitude_ft[..., 0],
            highest_ft=at(row, archive.highest_ft)[0],
            velocity_km_s=(place[..., 1:2] - place[..., 2:]) / span_s,
            climb_ft_s=climbed_ft / span_s,
            tailwind_km_s=archive.tailwind_km_s[latest],
            temperature_k=archive.temperature_k[latest],
            labels=archive.labels[flight],
            centre=np.broadcast_to(centre, (*row.shape, 3)),
            elevation_ft=archive.elevation_ft[flight],
            origin=archive.origin[flight],
        )

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def distance_km(self) -> Floats:
        return np.abs(self.place)

    @property
    def inbound(self) -> Places:
        """The direction of the chart's centre, as a unit complex number."""
        return -np.exp(1j * np.angle(self.place))
