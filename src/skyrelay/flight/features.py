"""The numbers by which the planner judges a flight and its precedents. None names a place."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from skyrelay.flight.aims import Aims, Kind
from skyrelay.flight.archive import LABELS, Archive
from skyrelay.flight.courses import Courses, legs
from skyrelay.flight.moments import Moments
from skyrelay.tracks.geodesy import Floats, km_between

OWN_FEATURES, LIKENESS_FEATURES = 30, 53
# This many of the likeness features, the first, also tell how far to trust a landing time.
DOUBT_FEATURES = 3
FRESHNESS = 2  # the one that falls from 1 to 0 as a precedent ages by a day
# Courses that were not recorded come first: the direct one, and a filed plan or a curve.
INVENTED = 2
DAY_S = 86400.0
TYPECODE = LABELS.index("typecode")
FEWEST_OF_A_TYPE = 4


@dataclass(frozen=True)
class Performance:
    """How high and how fast each aircraft type was seen to fly, against all types."""

    types: NDArray[np.uint64]
    table: Floats

    @classmethod
    def of(cls, archive: Archive, flights: int) -> Self:
        first, last = archive.first[:flights], archive.last[:flights]
        speed_km_s = archive.flown_km[last] / (archive.time_s[last] - archive.time_s[first])
        seen = pl.DataFrame(
            {
                "type": archive.labels[:flights, TYPECODE],
                "top": archive.highest_ft[last],
                "speed": speed_km_s,
            }
        )
        facts = pl.col("top", "speed")
        telling = (pl.len() >= FEWEST_OF_A_TYPE) & (pl.col("type").first() > 0)
        lead = seen.with_columns(facts - facts.quantile(0.7))
        types = lead.group_by("type").agg(facts.quantile(0.7) * telling).sort("type")
        return cls(types["type"].to_numpy(), types.select(facts).to_numpy())

    def __call__(self, moments: Moments) -> Floats:
        """Zeros for a type that is unknown or rare."""
        typecode = moments.labels[..., TYPECODE]
        row = np.minimum(np.searchsorted(self.types, typecode), len(self.types) - 1)
        return self.table[row] * (self.types[row] == typecode)[..., None]


def own(aims: Aims, courses: Courses, performance: Performance) -> Floats:
    """The present flight, and what is asked of it."""
    now, then = aims.now, aims.then
    velocity = now.velocity_km_s * now.inbound.conj()[:, None]
    rejoining = then.velocity_km_s[:, 0] * now.inbound.conj()
    way_km = np.abs(legs(courses.place[:, :INVENTED])).sum(axis=-1) + 10
    goal = _columns(
        rejoining.real - 0.2,
        rejoining.imag,
        then.climb_ft_s[:, 0],
        then.altitude_ft - now.altitude_ft,
        now.distance_km / aims.duration_s - 0.2,
        np.log(aims.nominal_s / 2400),
    )
    return _columns(
        np.log(way_km[:, 0]),
        now.altitude_ft,
        now.highest_ft - now.altitude_ft,
        np.log(now.seen_s + 60),
        np.log(np.nan_to_num(km_between(now.origin, now.centre), nan=1000) + 10),
        now.inbound.real,
        now.inbound.imag,
        *_each(velocity.real),
        *_each(velocity.imag),
        *_each(now.climb_ft_s),
        *_each(performance(now)),
        *_each(goal * (aims.kind is Kind.REJOIN)),
        aims.kinds == Kind.ONWARD,
        aims.kinds == Kind.REJOIN,
        aims.filed,
        np.log(way_km[:, 1] / way_km[:, 0]),
        aims.windy,
        np.nan_to_num(now.tailwind_km_s),
    )


def likeness(
    aims: Aims,
    then: Moments,
    passing: Moments | None,
    age_s: Floats,
    courses: Courses,
    stray_km: Floats,
    performance: Performance,
) -> Floats:
    """How each course's flight differs from the present one, and from the other precedents."""
    now = aims.now[:, None]
    known = courses.trust[:, INVENTED:] == 1
    real, gap_km = known.any(axis=-1), np.abs(then.place - now.place)
    landing_wind_km_s = courses.tailwind_km_s[:, INVENTED:, -1]
    remaining_s = np.sum(courses.leg_s[:, INVENTED:] * known, axis=-1)
    recorded = _columns(
        np.log(gap_km + 2),
        np.log(age_s + 600),
        np.exp(-age_s / (DAY_S / 3)),
        np.exp(-age_s / 3600),
        np.exp(-age_s / (2 * DAY_S)),
        np.log(age_s + remaining_s + 300),
        real,
        known.mean(axis=-1),
        known[..., 1],
        known[..., -1],
        # Aircraft land into the wind, so today's tells which precedents had the right runway.
        np.where(aims.windy[:, None] & known[..., -1], np.tanh(landing_wind_km_s / 0.004), 0),
        *_differences(now, then, aims.windy[:, None]),
        *_each(performance(now) - performance(then)),
        *_oddities(courses, known, real / (gap_km + 10) ** 2),
        *_each(_at_the_goal(aims, then, passing) if passing else np.zeros((*real.shape, 4))),
    )
    every = np.pad(recorded * real[..., None], ((0, 0), (INVENTED, 0), (0, 0)))
    guide = np.broadcast_to(np.arange(every.shape[1]) == 1, every.shape[:2])
    straying = np.sum(stray_km * courses.trust, axis=-1) / (courses.trust.sum(axis=-1) + 1)
    return _columns(*_each(every), guide, np.log1p(straying / 3))


def _differences(now: Moments, then: Moments, windy: Any) -> list[Floats]:
    apart = (then.place - now.place) * now.inbound.conj()
    turn = np.angle(then.velocity_km_s * now.velocity_km_s.conj())
    tailwind_km_s = np.nan_to_num(now.tailwind_km_s - then.tailwind_km_s)
    # Where the courses are flown in today's wind, only a difference in airspeed is news.
    speed_km_s = np.abs(now.velocity_km_s) - (tailwind_km_s * windy)[..., None]
    pace = np.log((np.maximum(speed_km_s, 0) + 0.02) / (np.abs(then.velocity_km_s) + 0.02))
    return [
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
        *_each((then.labels == now.labels) & (now.labels > 0)),
        np.log(km_between(then.centre, now.centre) + 20),
        np.log(np.nan_to_num(km_between(then.origin, now.origin), nan=500) + 20),
        np.cos(2 * np.pi * (then.time_s - now.time_s) / DAY_S),
        tailwind_km_s,
        np.nan_to_num(now.temperature_k - then.temperature_k),
    ]


def _oddities(courses: Courses, known: Any, closeness: Floats) -> list[Floats]:
    """How each precedent's pace, route and levels stand to those of the nearest ones."""
    closeness = closeness / (closeness.sum(axis=1, keepdims=True) + 1e-12)
    weight = closeness[..., None] * known
    weight /= weight.sum(axis=1, keepdims=True) + 1e-12

    def oddness(values: Any) -> Any:
        lead = values[:, INVENTED:] - np.sum(weight * values[:, INVENTED:], axis=1, keepdims=True)
        return np.sum(lead * known, axis=-1) / (known.sum(axis=-1) + 1)

    own_s, direct_s = (
        np.sum(courses.leg_s[:, which] * known, axis=-1) + 30
        for which in (slice(INVENTED, None), slice(1))
    )
    slowness = np.log(own_s / direct_s)
    odd_pace = slowness - np.sum(closeness * slowness, axis=1, keepdims=True)
    way_km = np.abs(courses.place[:, :1, 0] - courses.place[:, :1, -1])
    return [
        np.arcsinh(slowness * 5),
        np.arcsinh(odd_pace * 20),
        np.log(np.abs(odd_pace) + 0.01),
        np.log(np.abs(oddness(courses.place)) / (way_km + 50) + 0.003),
        np.arcsinh(oddness(courses.altitude_ft) / 1000),
    ]


def _at_the_goal(aims: Aims, then: Moments, passing: Moments) -> Floats:
    """How far each precedent had to be bent to rejoin the track."""
    goal = aims.then[:, None]
    return _columns(
        np.log1p(passing.distance_km / 2),
        np.log1p(np.abs(passing.altitude_ft - goal.altitude_ft) / 300),
        np.log1p(np.abs(passing.velocity_km_s - goal.velocity_km_s)[..., 0] * 100),
        np.log1p(np.abs(passing.time_s - then.time_s - aims.duration_s[:, None]) / 20),
    )


def _each(values: Any) -> list[Floats]:
    return list(np.moveaxis(values, -1, 0))


def _columns(*features: Any) -> Floats:
    return np.stack(features, axis=-1, dtype=np.float32)
