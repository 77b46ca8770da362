"""A map centred on the destination, on which every flight ends at the origin.

Places are complex numbers, east + i north, in km. The projection is azimuthal equidistant:
`abs(place)` is the true distance to go and a line to 0 is a great circle, anywhere on Earth.
"""

import numpy as np
from numpy.typing import NDArray

from skyrelay.tracks.geodesy import EARTH_KM, Floats

Places = NDArray[np.complex128]
_TINY = 1e-100  # gives a pole a longitude, and the centre a direction


def to_chart(vectors: Floats, centres: Floats) -> Places:
    """Unit vectors as places on the charts around `centres`."""
    cos_lon, sin_lon, cos_lat, sin_lat = _bearings(centres)
    x, y, z = (vectors[..., axis] for axis in range(3))
    east, out = cos_lon * y - sin_lon * x, cos_lon * x + sin_lon * y
    flat: Places = east + 1j * (cos_lat * z - sin_lat * out)
    off = np.abs(flat) + _TINY
    return flat * (EARTH_KM * np.arctan2(off, cos_lat * out + sin_lat * z) / off)


def from_chart(places: Places, centres: Floats) -> Floats:
    """The inverse of `to_chart`."""
    cos_lon, sin_lon, cos_lat, sin_lat = _bearings(centres)
    km = np.abs(places) + _TINY
    up, scale = np.cos(km / EARTH_KM), np.sin(km / EARTH_KM) / km
    east, north = scale * places.real, scale * places.imag
    out, z = cos_lat * up - sin_lat * north, sin_lat * up + cos_lat * north
    return np.stack([cos_lon * out - sin_lon * east, sin_lon * out + cos_lon * east, z], axis=-1)


def _bearings(centres: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The cosine and sine of each centre's longitude, and of its latitude."""
    x, y = centres[..., 0] + _TINY, centres[..., 1]
    radius = np.sqrt(x * x + y * y)
    return x / radius, y / radius, radius, centres[..., 2]
