"""Which airport each leg left and reached, and whether it touched down."""

from dataclasses import dataclass

import numpy as np

from skyrelay.tracks.airports import atlas
from skyrelay.tracks.cleaning.fixes import Fixes, Indices, Mask
from skyrelay.tracks.cleaning.ground import AIRFIELD_KM, PRESSURE_ERROR_FT
from skyrelay.tracks.geodesy import EARTH_KM, Floats, km_between, lengths

UNKNOWN = -1
CANDIDATES = 16
GLIDE_FT_PER_KM = 172.0  # three degrees
CLIMB_FT_PER_KM = 450.0
TERMINAL_KM, TERMINAL_FT = 20.0, 4500.0
# Above this, an aircraft that points at one airport may yet be on its way to a neighbour.
COMMITTED_FT = 2000.0
RUNWAY_KM, RUNWAY_FT = 4.0, 200.0
HALF_RUNWAY_KM = 1.5
# How much nearer a strip, and a minor airport, must be than a major one to be preferred.
HANDICAP_KM = np.array([3.0, 1.0, -1.0])
GROUND_WITHIN_S, GROUND_WITHIN_KM = 1800.0, 40.0


@dataclass(frozen=True)
class Ends:
    """One end of every leg."""

    place: Floats
    altitude_ft: Floats
    airport: Indices  # in the atlas, as the track alone tells it
    grounded: Mask  # whether the aircraft was seen on the ground, or at runway height, there


def departures(fixes: Fixes, ground: Fixes, track: Indices) -> Ends:
    """How each leg begins."""
    first, last = fixes.bounds
    return _ends(fixes, first, last, CLIMB_FT_PER_KM, ground, track)


def arrivals(fixes: Fixes, ground: Fixes, track: Indices) -> Ends:
    """How each leg ends."""
    first, last = fixes.bounds
    return _ends(fixes, last, first, GLIDE_FT_PER_KM, ground, track)


def settle(label: Indices, ends: Ends, other_ends: Ends, shared: Mask) -> Indices:
    """The airport at one end of each leg: the file's label, unless the track contradicts it.

    A track that stops in the air contradicts nothing by itself. But a label that is `shared` by
    several legs is true of one at most, so there it needs support.
    """
    labelled = atlas().place[label]
    km = km_between(ends.place, labelled)
    # Some airports are listed tens of kilometres off, so a mere strip overrules only from afar.
    plain_km = np.where(atlas().size[ends.airport] > 0, TERMINAL_KM, 5 * TERMINAL_KM)
    elsewhere = (ends.airport != UNKNOWN) & (km > plain_km) & ends.grounded
    gained_km = km_between(other_ends.place, labelled) - km
    roundabout = gained_km < km_between(ends.place, other_ends.place) / 2
    # Nothing flies far from its airport at a third of the height of a normal approach.
    too_low = ends.altitude_ft - atlas().elevation_ft[label] < GLIDE_FT_PER_KM / 3 * np.minimum(
        km, 150
    )
    astray = shared & (km > 2 * TERMINAL_KM) & (roundabout | too_low)
    return np.where((label == UNKNOWN) | elsewhere | astray, ends.airport, label)


def _ends(
    fixes: Fixes, end: Indices, other: Indices, slope_ft_km: float, ground: Fixes, track: Indices
) -> Ends:
    """A departure is an arrival in reverse: both descend towards `end`, coming from `other`."""
    place, altitude_ft = fixes.place[end], fixes.altitude_ft[end]
    heading = place - fixes.place[fixes.inward(end, other, 20)]
    heading /= np.maximum(lengths(heading), 1e-12)[:, None]
    descending = fixes.altitude_ft[fixes.inward(end, other, 150)] > altitude_ft + 200

    nearby = atlas().nearest(place, CANDIDATES)
    km = km_between(place[:, None], atlas().place[nearby])
    height_ft = altitude_ft[:, None] - atlas().elevation_ft[nearby]
    # Carry on down the usual slope, and see how far from each airport that meets the ground.
    ahead_km = np.maximum(height_ft, 0) / slope_ft_km + HALF_RUNWAY_KM
    aim = place[:, None] + heading[:, None] * ahead_km[..., None] / EARTH_KM
    miss_km = km_between(aim, atlas().place[nearby])
    fits = (km < TERMINAL_KM) & (height_ft < TERMINAL_FT) & (height_ft > -PRESSURE_ERROR_FT)
    fits &= descending[:, None] & ((height_ft < COMMITTED_FT) | ~_rivalled(nearby, km))
    airport = _best(nearby, np.where(fits, miss_km, np.inf), ahead_km / 2)
    on_runway = (nearby == airport[:, None]) & (km < RUNWAY_KM) & (height_ft < RUNWAY_FT)

    seen, spot = _ground_beyond(fixes, end, other, ground, track)
    nearby = atlas().nearest(spot, CANDIDATES)
    stood_at = _best(nearby, km_between(spot[:, None], atlas().place[nearby]), 0.0)
    airport[seen] = np.where(stood_at != UNKNOWN, stood_at, airport[seen])
    return Ends(place, altitude_ft, airport, seen | on_runway.any(axis=1))


def _rivalled(nearby: Indices, km: Floats) -> Mask:
    """Which candidates have another within reach that is at least as large."""
    size = atlas().size[nearby]
    in_reach = np.where(km < 3 * TERMINAL_KM, size, -1)
    return (in_reach[:, None, :] >= size[:, :, None]).sum(axis=2) > 1


def _best(nearby: Indices, miss_km: Floats, leeway_km: Floats | float) -> Indices:
    """The candidate that is missed least, if any is near enough; a strip has to be a lot nearer."""
    size = atlas().size[nearby]
    score = miss_km + HANDICAP_KM[size]
    score[score > AIRFIELD_KM + leeway_km * (size > 0)] = np.inf
    best = nearby[np.arange(len(nearby)), score.argmin(axis=1)]
    return np.where(np.isfinite(score.min(axis=1)), best, UNKNOWN)


def _ground_beyond(
    fixes: Fixes, end: Indices, other: Indices, ground: Fixes, track: Indices
) -> tuple[Mask, Floats]:
    """Which ends adjoin a fix on the ground, and where those fixes are."""
    if not len(ground):
        return np.zeros(len(end), bool), np.empty((0, 3))
    row, outward = fixes.row[end], np.sign(end - other)
    beyond = ground[np.clip(np.searchsorted(ground.row, row) - (outward < 0), 0, len(ground) - 1)]
    seconds = np.abs(beyond.time_s - fixes.time_s[end])
    nearest = atlas().nearest(beyond.place, 1)[:, 0]
    height_ft = fixes.altitude_ft[end] - atlas().elevation_ft[nearest]
    seen = (
        (track[beyond.row] == track[row])
        & (np.sign(beyond.row - row) == outward)
        & (seconds < GROUND_WITHIN_S)
        & (km_between(beyond.place, fixes.place[end]) < GROUND_WITHIN_KM)
        & (height_ft < PRESSURE_ERROR_FT + 60 * seconds)  # 3,600 ft/min
    )
    return seen, beyond.place[seen]
