"""Filed plans: the course that one lays down, and how far other courses stray from it."""

import numpy as np

from skyrelay.flight import arrivals
from skyrelay.flight.aims import Aims
from skyrelay.flight.archive import FLOWN_WEIGHT, Archive
from skyrelay.flight.chart import Places, to_chart
from skyrelay.flight.courses import KNOTS, SHARES, Courses, legs
from skyrelay.tracks.geodesy import Floats

# A knot is compared with the filed legs this many knots to either side of its own.
REACH = 3


def course(aims: Aims) -> Courses:
    """Each aim's plan, flown as filed from the next waypoint on; untrusted where it has none."""
    now, filed = aims.now, aims.filed
    place = now.place[:, None] * (1 - SHARES)
    for i in np.flatnonzero(filed):
        waypoints = to_chart(np.vstack([now.origin[i], aims.routes[i]]), now.centre[i])
        way = rest_of(waypoints[np.isfinite(waypoints)], now.place[i])
        progress = FLOWN_WEIGHT * np.cumsum(np.abs(legs(way))) - (1 - FLOWN_WEIGHT) * np.abs(way)
        place[i] = np.interp(progress[0] + SHARES * np.ptp(progress), progress, way)
    return arrivals.textbook(now, place, filed[:, None].astype(float))


def stray_km(place: Places, route: Places) -> Floats:
    """The distance of each knot (aim by course by knot) from its aim's route (aim by 1 by knot)."""
    nearest = np.full(place.shape, np.inf)
    for shift in range(-REACH, REACH):
        leg = np.clip(np.arange(KNOTS) + shift, 0, KNOTS - 2)
        nearest = np.minimum(nearest, _from_legs(place, route[..., leg], route[..., leg + 1])[0])
    return nearest


def imagined(archive: Archive, flight: int, rng: np.random.Generator) -> Floats:
    """Waypoints that a recorded flight might have filed: they teach a model to follow a plan."""
    rows = np.arange(archive.first[flight], archive.last[flight] + 1)
    marks_km = np.cumsum(rng.uniform(40, 200, 200))
    marks_km = marks_km[marks_km < archive.flown_km[rows[-1]] - 30]
    vectors = archive.vectors_at(np.interp(marks_km, archive.flown_km[rows], rows))
    return vectors + rng.normal(0, rng.uniform(0, 0.002), vectors.shape)  # up to 13 km


def rest_of(waypoints: Places, here: complex) -> Places:
    """From here to the end of the nearest leg, and on to the airport."""
    waypoints = np.append(waypoints, 0)
    if len(waypoints) == 1:
        return np.array([here, 0])
    off_km, share = _from_legs(np.array(here), waypoints[:-1], waypoints[1:])
    leg = off_km.argmin()
    return np.append(here, waypoints[leg + (leg > 0 or share[0] > 0) :])


def _from_legs(place: Places, start: Places, end: Places) -> tuple[Floats, Floats]:
    """The distance to each leg, and the share of it that lies behind."""
    leg = end - start
    share = np.clip(((place - start) * leg.conj()).real / (np.abs(leg) ** 2 + 1e-9), 0, 1)
    return np.abs(place - start - share * leg), share
