"""A flight on the chart of its destination, as the baselines see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from skyrelay.flight.chart import Places, from_chart, to_chart
from skyrelay.tracks.airports import Airport
from skyrelay.tracks.geodesy import Floats, unit_vectors
from skyrelay.tracks.track import Track

STEP_S = 30.0
SHARES = np.linspace(0, 1, 101)  # of the rest of a flight
# Differences that count as much as one km of distance to go.
SIDEWAYS_KM, HEIGHT_FT, VELOCITY_KM_S = 2.0, 300.0, 0.003


@dataclass(frozen=True)
class Inbound:
    """A flight on its destination's chart, at even steps that end on its last point."""

    destination: Airport
    time_s: Floats
    place: Places
    altitude_ft: Floats

    @classmethod
    def of(cls, track: Track, destination: Airport) -> Self:
        steps = max(1, round(np.ptp(track.time_s) / STEP_S))
        even = track.at(np.linspace(track.time_s[0], track.time_s[-1], steps + 1))
        place = to_chart(even.places, centre_of(destination))
        return cls(destination, even.time_s, place, even.altitude_ft)

    @cached_property
    def to_go_km(self) -> Floats:
        return np.abs(self.place)

    @cached_property
    def states(self) -> Floats:
        """What makes two moments alike, each column in km of difference."""
        plane = [self.place / SIDEWAYS_KM]
        plane += [self.velocity_km_s(over_s) / VELOCITY_KM_S for over_s in (300, 1800)]
        columns = [*np.real(plane), *np.imag(plane), self.to_go_km, self.altitude_ft / HEIGHT_FT]
        return np.column_stack(columns)

    def velocity_km_s(self, over_s: float) -> Places:
        """The mean velocity over the time before each point."""
        since_s = np.maximum(self.time_s - over_s, self.time_s[0])
        moved = self.place - np.interp(since_s, self.time_s, self.place)
        return moved / np.maximum(self.time_s - since_s, 1e-3)

    def onward(self, after_s: Floats, place: Places, altitude_ft: Floats) -> Track:
        """A continuation of this flight, back on the globe."""
        places = from_chart(place, centre_of(self.destination))
        return Track(self.time_s[-1] + after_s, places, altitude_ft)


def centre_of(destination: Airport) -> Floats:
    return unit_vectors(destination.latitude, destination.longitude)
