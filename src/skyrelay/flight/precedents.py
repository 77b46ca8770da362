"""Choosing the recorded flights that say most about how a flight will reach its destination."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skyrelay.flight.aims import Aims
from skyrelay.flight.archive import Archive, Ints, at
from skyrelay.flight.moments import Moments
from skyrelay.tracks.geodesy import Floats, km_between

PRECEDENTS = 38
FRESHEST = 14  # of these are chosen as much for being recent as for being alike
# A destination with fewer flights than this borrows those of the airports nearest to it.
POOL_FLIGHTS, FARTHEST_LENDER_KM = 120, 1200.0
# Mismatches, as the distance that would be as bad.
KM_PER_FT, KM_PER_KM_S = 1 / 250, 150.0
# By LABELS: what a different destination, origin, callsign, airline or type multiplies the cost by.
UNLIKE = np.array([1.5, 1.2, 1.4, 1.15, 1.2])

# Given the numbers of some aims (a column) and of some flights, the last row of each flight that
# each aim may know of; -1 hides the flight.
Visibility = Callable[[Ints, Ints], Ints]


@dataclass(frozen=True)
class Precedents:
    """For each aim, a fixed number of flights, each at the row where it was most alike."""

    flight: Ints
    row: Floats
    known: Ints  # the last row that may be used
    real: NDArray[np.bool_]  # false where too few flights were to be had


def choose(
    archive: Archive, lenders: int, aims: Aims, which: Ints, visible: Visibility
) -> Precedents:
    """For landings that are in order of their destinations, and numbered `which`."""
    destination, parts = aims.now.labels[:, 0], []
    for group in np.split(np.arange(len(aims)), np.flatnonzero(np.diff(destination)) + 1):
        flights = _pool(archive, aims.now.centre[group[0]], lenders)
        parts.append(_best(archive, aims[group], flights, visible(which[group, None], flights)))
    flight, row, known, real = map(
        np.concatenate, zip(*(vars(x).values() for x in parts), strict=True)
    )
    return Precedents(flight, _refine(archive, aims.now[:, None], flight, row, known), known, real)


def _pool(archive: Archive, centre: Floats, lenders: int) -> Ints:
    """The flights to the airport at `centre`, topped up from the first `lenders` flights."""
    away_km = np.where(archive.bound, km_between(archive.centre, centre), np.inf)
    nearest = np.argsort(away_km[:lenders], kind="stable")[:POOL_FLIGHTS]
    return np.union1d(nearest, np.flatnonzero(away_km < 0.01))


def _best(archive: Archive, aims: Aims, flights: Ints, known: Ints) -> Precedents:
    """The closest of `flights`, then those that best join closeness with being recent."""
    now = aims.now[:, None]
    row = archive.by_nearness(flights, -now.distance_km)
    away_km = km_between(archive.centre[flights], now.centre)
    cost = _mismatch_km(archive, now, row) + 20 + away_km / 4
    for label, factor in enumerate(UNLIKE):
        cost *= np.where(archive.labels[flights, label] == now.labels[..., label], 1, factor)
    lends = archive.bound[flights] & (away_km < FARTHEST_LENDER_KM)
    cost[(row >= known) | (known <= archive.first[flights]) | ~lends] = np.inf

    age = age_s(archive, aims, flights, known)
    closest, real = cheapest(cost * (age + 3600) ** 0.1, PRECEDENTS - FRESHEST)
    np.put_along_axis(cost, closest, np.inf, axis=1)
    freshest, also_real = cheapest(cost * (age + 900), FRESHEST)
    chosen = np.hstack([closest, freshest])
    flight = flights[chosen]
    row, known = np.take_along_axis(row, chosen, 1), np.take_along_axis(known, chosen, 1)
    known = np.maximum(known, archive.first[flight] + 1)
    return Precedents(flight, row, known, np.hstack([real, also_real]))


def cheapest(cost: Floats, count: int) -> tuple[Ints, NDArray[np.bool_]]:
    """The columns of each row's least costs, and which of them are finite."""
    padded = np.pad(cost, ((0, 0), (0, count)), constant_values=np.inf)
    best = np.argsort(padded, axis=1, kind="stable")[:, :count]
    return np.minimum(best, cost.shape[1] - 1), np.isfinite(
        np.take_along_axis(padded, best, axis=1)
    )


def age_s(archive: Archive, aims: Aims, flight: Ints, known: Ints) -> Floats:
    """How long before each aim a flight was last heard of, or how long after it it began."""
    before_s = aims.now.time_s[:, None] - archive.time_s[known]
    after_s = archive.time_s[archive.first[flight]] - (aims.now.time_s + aims.nominal_s)[:, None]
    return np.maximum(np.maximum(before_s, after_s), 0)


def _mismatch_km(archive: Archive, now: Moments, row: Floats) -> Floats:
    place, altitude_ft = at(row, archive.place, archive.altitude_ft)
    velocity_km_s = archive.velocity_km_s[row.astype(np.int64)]
    return np.sqrt(
        np.abs(place - now.place) ** 2
        + (KM_PER_FT * (altitude_ft - now.altitude_ft)) ** 2
        + (KM_PER_KM_S * np.abs(velocity_km_s - now.velocity_km_s[..., 0])) ** 2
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
