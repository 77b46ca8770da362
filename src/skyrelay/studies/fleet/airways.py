"""Six invented routes from Paris to Istanbul, and the path over the ground that a flight takes."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from skyrelay.tracks.airports import airport
from skyrelay.tracks.geodesy import EARTH_KM, Floats, degrees, km_between, unit_vectors

PARIS, ISTANBUL = airport("LFPG"), airport("LTBA")
PATH_POINTS = 2400  # about one a kilometre
TURN_POINTS = 9  # a turn is begun some 4 km before its waypoint
UNUSUAL_DIRECT = 0.08  # the chance of being cleared past any one waypoint

Place = tuple[float, float]  # latitude, longitude


class Direct(NamedTuple):
    """A short cut that controllers often give, between two waypoints counted from 0."""

    leave: int
    rejoin: int
    chance: float


class Route(NamedTuple):
    waypoints: tuple[Place, ...]
    directs: tuple[Direct, ...]

    def filed(self) -> Floats:
        """Latitude and longitude of the airports and of the waypoints between them."""
        ends = [(end.latitude, end.longitude) for end in (PARIS, ISTANBUL)]
        return np.array([ends[0], *self.waypoints, ends[1]])


# fmt: off
_BY_BULGARIA = ((43.3, 23.3), (42.3, 25.2), (41.95, 26.6), (41.2, 27.6))
_BY_BLACK_SEA = ((44.3, 25.9), (43.2, 27.3), (42.1, 28.1), (41.5, 27.9))
ROUTES = {
    0: Route(  # Frankfurt, Prague, Slovakia, Romania
        ((49.3, 4.0), (49.5, 6.3), (50.1, 8.6), (49.8, 11.3), (50.0, 14.2), (48.9, 17.2),
         (48.3, 20.3), (46.7, 22.4), (45.7, 24.7), *_BY_BLACK_SEA),
        (Direct(2, 4, 0.6), Direct(5, 8, 0.7)),
    ),
    1: Route(  # Stuttgart, Vienna, Hungary, Romania
        ((48.95, 4.0), (49.15, 6.2), (48.7, 9.2), (48.9, 12.0), (48.1, 14.6), (48.1, 16.9),
         (46.9, 19.6), (46.2, 22.0), (44.8, 23.8), *_BY_BLACK_SEA),
        (Direct(1, 3, 0.4), Direct(4, 7, 0.75), Direct(7, 9, 0.5)),
    ),
    2: Route(  # Zurich, the Dolomites, Zagreb, Bosnia
        ((48.4, 3.6), (47.9, 6.0), (47.5, 8.4), (46.6, 10.9), (46.4, 13.4), (45.6, 15.8),
         (44.3, 18.2), (43.8, 21.0), *_BY_BULGARIA),
        (Direct(2, 4, 0.35), Direct(5, 8, 0.7)),
    ),
    3: Route(  # Geneva, Milan, the Dalmatian coast, Skopje
        ((48.2, 3.2), (47.1, 4.9), (46.2, 6.7), (45.4, 9.3), (45.2, 12.2), (44.0, 15.0),
         (43.2, 17.6), (42.0, 21.4), (41.7, 24.0), (40.9, 26.2), (40.9, 27.6)),
        (Direct(3, 5, 0.5), Direct(5, 7, 0.6), Direct(7, 9, 0.4)),
    ),
    4: Route(  # Turin, the Adriatic, Albania, Thessaloniki
        ((48.2, 3.2), (46.6, 4.6), (45.1, 7.4), (44.4, 11.0), (43.1, 13.9), (41.7, 16.8),
         (41.3, 19.8), (40.5, 22.9), (40.7, 25.8), (40.9, 27.6)),
        (Direct(3, 6, 0.55), Direct(6, 8, 0.5)),
    ),
    5: Route(  # Strasbourg, Munich, Graz, Belgrade, Sofia
        ((48.95, 4.0), (48.4, 6.1), (48.5, 8.2), (47.9, 10.2), (48.0, 12.4), (46.9, 15.2),
         (46.3, 17.6), (44.9, 20.0), (44.4, 21.9), *_BY_BULGARIA),
        (Direct(0, 2, 0.3), Direct(2, 5, 0.55), Direct(6, 9, 0.8), Direct(9, 11, 0.45)),
    ),
}
# fmt: on


def path_flown(
    route: Route, take_off_deg: float, landing_deg: float, rng: np.random.Generator
) -> Floats:
    """Evenly spaced unit vectors from one runway to the other, given the runways' directions."""
    kept = rng.random(len(route.waypoints)) > UNUSUAL_DIRECT
    kept[[0, -1]] = True  # where the departure ends and the arrival begins
    for direct in route.directs:
        if rng.random() < direct.chance:
            kept[direct.leave + 1 : direct.rejoin] = False
    paris, *_, istanbul = route.filed()
    climb_out = _from_runway(paris, take_off_deg, [(0, 0), (11, 0), (rng.uniform(13, 20), -16)])
    # Controllers space arrivals by the length of the downwind leg, which lies over the sea.
    final_km = 16 + rng.gamma(2, 5)
    abeam_km = rng.uniform(9, 14) * (1 if landing_deg < 180 else -1)
    circuit = [(-final_km - 6, abeam_km), (-final_km, 0), (0, 0)]
    if landing_deg > 180:  # from the west, this runway is reached only by flying past the airport
        circuit.insert(0, (5, abeam_km))
    corners = np.vstack(
        [climb_out, np.array(route.waypoints)[kept], _from_runway(istanbul, landing_deg, circuit)]
    )
    path = _evenly(unit_vectors(*corners.T))
    # Mirrored ends keep the runways in place while the corners are rounded.
    padded = np.pad(path, ((TURN_POINTS,) * 2, (0, 0)), "reflect", reflect_type="odd")
    return _evenly(uniform_filter1d(padded, TURN_POINTS, axis=0)[TURN_POINTS:-TURN_POINTS])


def _from_runway(place: Floats, direction_deg: float, offsets_km: list[Place]) -> Floats:
    """Latitude and longitude of points so far ahead of a runway, and so far to its right."""
    ahead, right = np.array(offsets_km, float).T
    step_km = (ahead + 1j * right) * np.exp(1j * np.radians(direction_deg))  # north + i east
    north, east = step_km.real, step_km.imag / np.cos(np.radians(place[0]))
    return place + np.degrees(np.column_stack([north, east]) / EARTH_KM)


def _evenly(corners: Floats) -> Floats:
    flown_km = np.concatenate([[0], np.cumsum(km_between(corners[:-1], corners[1:]))])
    marks_km = np.linspace(0, flown_km[-1], PATH_POINTS)
    chords = np.column_stack([np.interp(marks_km, flown_km, axis) for axis in corners.T])
    return unit_vectors(*degrees(chords))
