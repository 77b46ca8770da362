"""Everything that the high level is told about a flight, looked up before the compiled loop."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Bool, Float

from skyrelay.flight import arrivals, features, filed, passages, precedents
from skyrelay.flight.aims import Aims, Kind
from skyrelay.flight.archive import Archive, Ints
from skyrelay.flight.courses import Courses
from skyrelay.flight.features import INVENTED, Performance
from skyrelay.flight.moments import Moments
from skyrelay.flight.neighbours import Neighbours
from skyrelay.flight.precedents import Precedents, Visibility
from skyrelay.flight.winds import in_todays_wind
from skyrelay.tracks.weather import Weather

CHUNK = 128
# A course this far from a filed plan, plus this share of the way to go, loses its say in the route.
CORRIDOR_KM, CORRIDOR_SHARE = 25.0, 0.01

PerKnot = Float[Array, "course knot"]


class Context(NamedTuple):
    """One aim's context. Course 0 is the direct one, from the aircraft to the goal."""

    own: Float[Array, " feature"]
    likeness: Float[Array, "course feature"]
    east_km: PerKnot
    north_km: PerKnot
    altitude_ft: PerKnot
    leg_s: PerKnot
    trust: PerKnot
    route_trust: PerKnot  # lower where a course strays from the filed plan
    drift: Float[Array, "course 3"]  # our motion less each course's: east and north km/s, ft/s
    ground_ft: Float[Array, ""]
    fixed_end: Bool[Array, ""]
    fixed_time: Bool[Array, ""]
    filed: Bool[Array, ""]


@dataclass(frozen=True)
class Library:
    """Flights to consult: the first `kept` are the model's own, and the rest are recent traffic."""

    archive: Archive
    kept: int

    def look_up(self, aims: Aims, visible: Visibility, weather: Weather | None = None) -> Context:
        """The contexts of many aims, stacked."""
        stacked: list[np.ndarray] = []
        order = np.argsort(aims.now.labels[:, 0], kind="stable")
        for chunk in np.split(order, range(CHUNK, len(order), CHUNK)):
            some = aims[chunk]
            part = self._contexts(some, self._choose(some, chunk, visible), weather)
            stacked = stacked or [np.empty((len(aims), *x.shape[1:]), _stored(x)) for x in part]
            for whole, values in zip(stacked, part, strict=True):
                whole[chunk] = values
        return Context._make(stacked)

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours.of(self.archive, self.kept)

    @cached_property
    def _performance(self) -> Performance:
        return Performance.of(self.archive, self.kept)

    def _choose(self, aims: Aims, which: Ints, visible: Visibility) -> Precedents:
        if aims.kind is Kind.LANDING:
            return precedents.choose(self.archive, self.kept, aims, which, visible)
        return self.neighbours.nearest(aims.now, which, visible)[0]

    def _contexts(self, aims: Aims, found: Precedents, weather: Weather | None) -> list[np.ndarray]:
        now, planned = aims.now, aims.filed
        then, courses, passing = self._courses(aims, found)
        if weather and aims.windy.any():
            courses = in_todays_wind(courses, aims, weather)
        stray_km = np.zeros(courses.place.shape)
        stray_km[planned] = filed.stray_km(courses.place[planned], courses.place[planned, 1:2])
        corridor_km = (CORRIDOR_KM + CORRIDOR_SHARE * now.distance_km)[:, None, None]
        age_s = precedents.age_s(self.archive, aims, found.flight, found.known)
        faster = (
            now.velocity_km_s[:, :1]
            - then.velocity_km_s[..., 0] * now.inbound[:, None] / then.inbound
        )
        drift = np.stack(
            [faster.real, faster.imag, now.climb_ft_s[:, :1] - then.climb_ft_s[..., 0]], -1
        )
        return [
            features.own(aims, courses, self._performance),
            features.likeness(aims, then, passing, age_s, courses, stray_km, self._performance),
            *(courses.place.real, courses.place.imag, courses.altitude_ft, courses.leg_s),
            courses.trust,
            courses.trust * np.exp(-(np.minimum(stray_km / corridor_km, 7) ** 2) / 2),
            np.pad(drift * found.real[..., None], ((0, 0), (INVENTED, 0), (0, 0))),
            now.elevation_ft,
            aims.kinds != Kind.ONWARD,
            aims.kinds == Kind.REJOIN,
            planned,
        ]

    def _courses(self, aims: Aims, found: Precedents) -> tuple[Moments, Courses, Moments | None]:
        """The precedents where they matched, all courses, and the precedents at a rejoin."""
        archive, now = self.archive, aims.now
        if aims.kind is Kind.LANDING:
            then = Moments.of(archive, found.flight, found.row)
            recorded = arrivals.recorded(archive, now, then, found)
            courses = Courses.joined(arrivals.direct(now), filed.course(aims), recorded)
            return then, courses, None
        then = Moments.of(archive, found.flight, found.row, now.centre[:, None])
        if aims.kind is Kind.ONWARD:
            return then, passages.onward(archive, aims, then, found), None
        return then, *passages.rejoining(archive, aims, then, found)


def _stored(values: np.ndarray) -> type:
    return bool if values.dtype == bool else np.float32
