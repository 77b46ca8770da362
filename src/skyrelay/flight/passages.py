"""Courses that last a set time: onward with no destination, or across a gap in coverage."""

import numpy as np

from skyrelay.flight.aims import Aims
from skyrelay.flight.archive import Archive, at
from skyrelay.flight.chart import Places
from skyrelay.flight.courses import EVEN, SHARES, Courses, legs
from skyrelay.flight.moments import Moments
from skyrelay.flight.neighbours import abeam
from skyrelay.flight.precedents import Precedents
from skyrelay.tracks.geodesy import Floats

# The longest look ahead without a destination; courses run on for a third as long again.
LONGEST_ONWARD_S = 1800.0
_ONWARD_S = LONGEST_ONWARD_S * 4 / 3 * EVEN**2
# A course that is merely carried on counts this much beside one that was recorded.
CARRIED_TRUST = 0.01
# A climb or descent is taken to die away over this time.
CLIMB_LASTS_S = 150.0


def onward(archive: Archive, aims: Aims, then: Moments, found: Precedents) -> Courses:
    """Straight on, an empty slot, and what the precedents did, carried on where they end."""
    now, flight = aims.now[:, None], found.flight[..., None]
    wanted_s = then.time_s[..., None] + _ONWARD_S
    row = np.minimum(archive.by_time(flight, wanted_s), found.known[..., None])
    time_s, altitude_ft = at(row, archive.time_s, archive.altitude_ft)
    beyond_s = wanted_s - time_s
    last = Moments.of(archive, found.flight, found.known, now.centre)
    place = archive.locate(row, now.centre[..., None, :]) + last.velocity_km_s[..., :1] * beyond_s
    trust = np.where(beyond_s < 1, 1, CARRIED_TRUST) * found.real[..., None]
    leg_s = np.broadcast_to(legs(_ONWARD_S) + 0.01, place.shape)

    climb_ft = now.climb_ft_s[..., 0] * CLIMB_LASTS_S * np.tanh(_ONWARD_S / CLIMB_LASTS_S)
    straight = (
        now.place + now.velocity_km_s[..., 0] * _ONWARD_S,
        np.maximum(now.altitude_ft + climb_ft, np.minimum(now.altitude_ft, 1000)),
        legs(_ONWARD_S),
    )
    return Courses.joined(
        Courses.invented(*straight, np.maximum(trust.max(axis=1), CARRIED_TRUST)),
        Courses.invented(*straight, 0.0),
        Courses(place, altitude_ft, leg_s, trust, np.zeros(place.shape)),
    )


def rejoining(
    archive: Archive, aims: Aims, then: Moments, found: Precedents
) -> tuple[Courses, Moments]:
    """A straight line, a smooth curve, and the precedents, all bent to end at the goal on time.

    Also gives each precedent as it was when it passed the goal.
    """
    now, goal, duration_s = aims.now[:, None], aims.then[:, None], aims.duration_s[:, None]
    end = archive.by_time(found.flight, then.time_s + duration_s)
    end = np.clip(
        abeam(archive, found.flight, end, 0 * now.place, now.centre), found.row, found.known
    )
    passing = Moments.of(archive, found.flight, end, now.centre)
    took_s = passing.time_s - then.time_s
    row = archive.by_time(
        found.flight[..., None], then.time_s[..., None] + took_s[..., None] * SHARES
    )
    place = archive.locate(row, now.centre[..., None, :]) - passing.place[..., None] * SHARES
    altitude_ft = (
        at(row, archive.altitude_ft)[0]
        + (goal.altitude_ft - passing.altitude_ft)[..., None] * SHARES
    )
    usable = found.real & (took_s > duration_s / 2)
    leg_s = duration_s * legs(SHARES)
    leg_each_s, trust, calm = np.broadcast_arrays(leg_s[:, None] + 0.01, usable[..., None], 0.0)

    invented = (Courses.invented(*course, leg_s) for course in _straight_and_curved(aims))
    return Courses.joined(*invented, Courses(place, altitude_ft, leg_each_s, trust, calm)), passing


def _straight_and_curved(aims: Aims) -> list[tuple[Places, Floats]]:
    """The curve is Hermite's cubic: it leaves and rejoins with the motion recorded there."""
    now, goal, duration_s = aims.now[:, None], aims.then[:, None], aims.duration_s[:, None]
    rise_ft = goal.altitude_ft - now.altitude_ft
    place, altitude_ft = now.place * (1 - SHARES), now.altitude_ft + rise_ft * SHARES
    curved, curved_ft = place.copy(), altitude_ft.copy()
    for end, pull in ((now, SHARES * (1 - SHARES) ** 2), (goal, -(SHARES**2) * (1 - SHARES))):
        curved += (end.velocity_km_s[..., 0] * duration_s + now.place) * pull
        # Within three times the mean slope, the cubic does not overshoot (Fritsch and Carlson).
        steepest_ft = np.minimum(3 * rise_ft, 0), np.maximum(3 * rise_ft, 0)
        curved_ft += (np.clip(end.climb_ft_s[..., 0] * duration_s, *steepest_ft) - rise_ft) * pull
    return [(place, altitude_ft), (curved, curved_ft)]
