"""Choosing the recorded flights that say most about what a flight will do next."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skyrelay.flight.archive import Archive, Ints, at
from skyrelay.flight.moments import Moments
from skyrelay.tracks.geodesy import Floats, km_between

CLOSEST, FRESHEST = 24, 15
# A destination with fewer flights than this borrows those of the airports nearest to it.
POOL_FLIGHTS = 120
# Mismatches, as the distance that would be as bad.
KM_PER_FT, KM_PER_KM_S = 1 / 250, 150.0
# By LABELS: what a different destination, origin, callsign, airline or type multiplies the cost by.
UNLIKE = np.array([1.5, 1.2, 1.4, 1.15, 1.2])

# Given the numbers of some moments (a column) and of some flights (a row), the last row of each
# flight that each moment may know of; -1 hides the flight.
Visibility = Callable[[Ints, Ints], Ints]


@dataclass(frozen=True)
class Precedents:
    """For each moment, a fixed number of flights, each at the row where it was most alike."""

    flight: Ints
    row: Floats
    known: Ints  # the last row that may be used
    age_s: Floats
    real: NDArray[np.bool_]  # false where too few flights were to be had


def pool(archive: Archive, moment: Moments, lenders: int) -> Ints:
    """The flights to the destination of one moment, topped up from the first `lenders` flights."""
    away_km = km_between(archive.centre, moment.centre)
    nearest = np.argsort(away_km[:lenders], kind="stable")[:POOL_FLIGHTS]
    return np.union1d(nearest, np.flatnonzero(away_km < 0.01))


def choose(archive: Archive, now: Moments, flights: Ints, known: Ints) -> Precedents:
    """The closest of `flights`, then those that best join closeness with being recent."""
    now = now[:, None]
    first = archive.first[flights]
    row = archive.by_nearness(flights, -now.distance_km)
    age_s = _age_s(archive, now, first, known)
    cost = (
        _mismatch_km(archive, now, row) + 20 + km_between(archive.centre[flights], now.centre) / 4
    )
    for label, factor in enumerate(UNLIKE):
        cost *= np.where(archive.labels[flights, label] == now.labels[..., label], 1, factor)
    cost[(row >= known) | (known <= first)] = np.inf

    picked, real = [], []
    for count, weight in ((CLOSEST, (age_s + 3600) ** 0.1), (FRESHEST, age_s + 900)):
        ranked = np.pad(cost * weight, ((0, 0), (0, count)), constant_values=np.inf)
        best = np.argpartition(ranked, count - 1, axis=1)[:, :count]
        real.append(np.isfinite(np.take_along_axis(ranked, best, axis=1)))
        picked.append(np.where(real[-1], best, cost.argmin(axis=1)[:, None]))
        np.put_along_axis(cost, picked[-1], np.inf, axis=1)
    chosen = np.hstack(picked)
    row, known, age_s = (np.take_along_axis(x, chosen, axis=1) for x in (row, known, age_s))
    flight = flights[chosen]
    known = np.maximum(known, archive.first[flight] + 1)
    return Precedents(
        flight, _refine(archive, now, flight, row, known), known, age_s, np.hstack(real)
    )


def _age_s(archive: Archive, now: Moments, first: Ints, known: Ints) -> Floats:
    """How long before this moment a flight was last heard of, or how long after it it began."""
    before_s = now.time_s - archive.time_s[known]
    after_s = archive.time_s[first] - now.time_s - now.nominal_s
    return np.maximum(np.maximum(before_s, after_s), 0)


def _mismatch_km(archive: Archive, now: Moments, row: Floats) -> Floats:
    place, altitude_ft = at(row, archive.place, archive.altitude_ft)
    step = np.minimum(row.astype(np.int64), len(archive.place) - 2)
    seconds = np.abs(archive.time_s[step + 1] - archive.time_s[step]) + 1e-3
    velocity = (archive.place[step + 1] - archive.place[step]) / seconds
    return np.sqrt(
        np.abs(place - now.place) ** 2
        + (KM_PER_FT * (altitude_ft - now.altitude_ft)) ** 2
        + (KM_PER_KM_S * np.abs(velocity - now.velocity_km_s[..., 0])) ** 2
    )


def _refine(archive: Archive, now: Moments, flight: Ints, row: Floats, known: Ints) -> Floats:
    """Slide along each flight to its best match, which near an airport is not at equal distance."""
    latest = known - 0.01
    row = np.minimum(row, latest)
    least = _mismatch_km(archive, now, row)
    for step_s in (480, 240, 120, -120, 60, -60, 30, -30, 12, -12):
        (time_s,) = at(row, archive.time_s)
        tried = np.minimum(archive.by_time(flight, time_s + step_s), latest)
        mismatch = _mismatch_km(archive, now, tried)
        row, least = np.where(mismatch < least, tried, row), np.minimum(mismatch, least)
    return row
