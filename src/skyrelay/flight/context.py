"""Everything that the high level is told about a flight, looked up before the compiled loop."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np
import polars as pl
from jaxtyping import Array, Float

from skyrelay.flight import precedents
from skyrelay.flight.archive import LABELS, Archive, Ints
from skyrelay.flight.courses import Courses
from skyrelay.flight.moments import Moments
from skyrelay.flight.precedents import Precedents, Visibility
from skyrelay.tracks.geodesy import Floats, km_between

OWN_FEATURES, LIKENESS_FEATURES = 20, 44
CHUNK = 128
DAY_S = 86400.0
TYPECODE = LABELS.index("typecode")
FEWEST_OF_A_TYPE = 4


class Context(NamedTuple):
    """One flight's context. Course 0 is the textbook one, which begins where the aircraft is."""

    own: Float[Array, " feature"]
    likeness: Float[Array, "course feature"]
    east_km: Float[Array, "course knot"]
    north_km: Float[Array, "course knot"]
    altitude_ft: Float[Array, "course knot"]
    leg_s: Float[Array, "course knot"]


@dataclass(frozen=True)
class Library:
    """Flights to consult: the first `kept` are the model's own, and the rest are recent traffic."""

    archive: Archive
    kept: int

    def look_up(self, now: Moments, visible: Visibility) -> Context:
        """The contexts of many moments, stacked."""
        stacked = None
        for destination in np.unique(now.labels[:, 0]):
            bound = np.flatnonzero(now.labels[:, 0] == destination)
            flights = precedents.pool(self.archive, now[bound[0]], self.kept)
            for chunk in np.split(bound, range(CHUNK, len(bound), CHUNK)):
                part = self._contexts(now[chunk], flights, visible(chunk[:, None], flights))
                stacked = stacked or [np.empty((len(now), *x.shape[1:]), np.float32) for x in part]
                for whole, values in zip(stacked, part, strict=True):
                    whole[chunk] = values
        return Context(*stacked or ())

    def _contexts(self, now: Moments, flights: Ints, known: Ints) -> list[Floats]:
        found = precedents.choose(self.archive, now, flights, known)
        then = Moments.of(self.archive, found.flight, found.row)
        textbook, recorded = Courses.textbook(now), Courses.recorded(self.archive, now, then, found)
        likeness = self._likeness(now[:, None], then, found, recorded, textbook)
        place, altitude_ft, leg_s = jax.tree.map(
            lambda *both: np.concatenate(both, axis=1),
            *(list(vars(courses).values()) for courses in (textbook, recorded)),
        )
        likeness = np.pad(likeness * found.real[..., None], ((0, 0), (1, 0), (0, 0)))
        return [self._own(now), likeness, place.real, place.imag, altitude_ft, leg_s]

    def _own(self, now: Moments) -> Floats:
        velocity = now.velocity_km_s * now.inbound.conj()[:, None]
        hour = 2 * np.pi * now.time_s / DAY_S
        return _columns(
            np.log(now.distance_km + 10),
            now.altitude_ft,
            now.highest_ft - now.altitude_ft,
            np.log(now.seen_s + 60),
            np.log(np.nan_to_num(np.abs(now.origin - now.place), nan=1000) + 10),
            *(now.inbound.real, now.inbound.imag, np.cos(hour), np.sin(hour)),
            *velocity.real.T,
            *velocity.imag.T,
            *now.climb_ft_s.T,
            *self._performance(now),
        )

    def _likeness(
        self, now: Moments, then: Moments, found: Precedents, course: Courses, textbook: Courses
    ) -> Floats:
        """How each precedent differs from the present flight, and from the other precedents."""
        apart = (then.place - now.place) * now.inbound.conj()
        turn = np.angle(then.velocity_km_s * now.velocity_km_s.conj())
        pace = np.log((np.abs(now.velocity_km_s) + 0.02) / (np.abs(then.velocity_km_s) + 0.02))
        same = (then.labels == now.labels) & (now.labels > 0)
        hours = 2 * np.pi * (then.time_s - now.time_s) / DAY_S
        known = course.leg_s > 0
        slowness = np.log(
            (course.leg_s.sum(axis=-1) + 30) / ((textbook.leg_s * known).sum(axis=-1) + 30)
        )
        gap_km = np.abs(apart)
        usual = found.real / (gap_km + 10) ** 2
        usual /= usual.sum(axis=1, keepdims=True) + 1e-12
        weight = usual[..., None] * known
        weight /= weight.sum(axis=1, keepdims=True) + 1e-12

        def oddness(values: Any) -> Any:
            difference = values - (weight * values).sum(axis=1, keepdims=True)
            return (difference * known).sum(axis=-1) / (known.sum(axis=-1) + 1)

        odd_s = slowness - (usual * slowness).sum(axis=1, keepdims=True)
        return _columns(
            found.real,
            np.log(gap_km + 2),
            np.arcsinh(apart.real / 5),
            np.arcsinh(apart.imag / 5),
            np.abs(np.angle(then.inbound * now.inbound.conj())) ** 0.5,
            np.arcsinh((now.altitude_ft - then.altitude_ft) / 500),
            np.log(np.abs(now.altitude_ft - then.altitude_ft) + 200),
            np.arcsinh((now.highest_ft - then.highest_ft) / 1000),
            *_each(np.log(np.abs(turn) + 0.02)),
            *_each(np.arcsinh(pace * 10)),
            *_each(np.log(np.abs(pace) + 0.02)),
            *_each(np.arcsinh((now.climb_ft_s - then.climb_ft_s) / 5)),
            np.log((now.seen_s + 60) / (then.seen_s + 60)),
            *_each(same),
            np.log(km_between(then.centre, now.centre) + 20),
            np.log(np.nan_to_num(np.abs(then.origin - now.origin), nan=500) + 20),
            np.cos(hours),
            np.log(found.age_s + 600),
            np.exp(-found.age_s / 3600),
            np.exp(-found.age_s / (DAY_S / 3)),
            np.exp(-found.age_s / (2 * DAY_S)),
            np.log(found.age_s + course.leg_s.sum(axis=-1) + 300),
            known.mean(axis=-1),
            known[..., 1],
            known[..., -1],
            np.arcsinh(slowness * 5),
            np.arcsinh(odd_s * 20),
            np.log(np.abs(odd_s) + 0.01),
            np.log(np.abs(oddness(course.place)) / (now.distance_km + 50) + 0.003),
            np.arcsinh(oddness(course.altitude_ft) / 1000),
            *(a - b for a, b in zip(self._performance(now), self._performance(then), strict=True)),
        )

    def _performance(self, moments: Moments) -> list[Floats]:
        """How high and how fast this aircraft's type flies, against all types; 0 if unknown."""
        types, table = self._types
        typecode = moments.labels[..., TYPECODE]
        row = np.minimum(np.searchsorted(types, typecode), len(types) - 1)
        return _each(table[row] * (types[row] == typecode)[..., None])

    @cached_property
    def _types(self) -> tuple[Any, Floats]:
        archive = self.archive
        first, last = archive.first[: self.kept], archive.last[: self.kept]
        flights = pl.DataFrame(
            {
                "type": archive.labels[: self.kept, TYPECODE],
                "top": archive.highest_ft[last] / 10000,
                "speed": archive.flown_km[last]
                / (archive.time_s[last] - archive.time_s[first])
                * 10,
            }
        )
        facts = pl.col("top", "speed")
        telling = (pl.len() >= FEWEST_OF_A_TYPE) & (pl.col("type").first() > 0)
        types = (
            flights.with_columns(facts - facts.quantile(0.7))
            .group_by("type")
            .agg(facts.quantile(0.7) * telling)
            .sort("type")
        )
        return types["type"].to_numpy(), types.select(facts).to_numpy()


def _each(values: Any) -> list[Floats]:
    return list(np.moveaxis(values, -1, 0))


def _columns(*features: Any) -> Floats:
    return np.stack(features, axis=-1, dtype=np.float32)
