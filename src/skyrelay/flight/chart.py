"""A map centred on the destination, on which every flight ends at the origin.

Places are complex numbers, east + i north, in km. The projection is azimuthal equidistant:
`abs(place)` is the true distance to go and a line to 0 is a great circle, anywhere on Earth.
"""

import numpy as np
from numpy.typing import NDArray

from skyrelay.tracks.geodesy import EARTH_KM, Floats

Places = NDArray[np.complex128]


def to_chart(vectors: Floats, centres: Floats) -> Places:
    """Unit vectors as places on the charts around `centres`."""
    flat = np.sum(vectors * _axes(centres), axis=-1)
    arc = np.arctan2(np.abs(flat), np.sum(vectors * centres, axis=-1))
    return flat * (EARTH_KM / np.sinc(arc / np.pi))


def from_chart(places: Places, centres: Floats) -> Floats:
    """The inverse of `to_chart`."""
    arc = np.abs(places) / EARTH_KM
    flat = places / EARTH_KM * np.sinc(arc / np.pi)
    return np.cos(arc)[..., None] * centres + (flat[..., None] * _axes(centres).conj()).real


def _axes(centres: Floats) -> Places:
    """The unit vectors that point east (real part) and north (imaginary part) at each centre."""
    longitude = np.arctan2(centres[..., 1], centres[..., 0])
    east = np.stack([-np.sin(longitude), np.cos(longitude), np.zeros_like(longitude)], axis=-1)
    return east + 1j * np.cross(centres, east)
