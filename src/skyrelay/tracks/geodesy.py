"""Places on a spherical Earth, as unit vectors: they have no seam at the antimeridian."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

EARTH_KM = 6371.0088
KM_S_PER_KT = 1.852 / 3600
M_PER_FT = 0.3048

Floats = NDArray[np.float64]


def unit_vectors(latitude: ArrayLike, longitude: ArrayLike) -> Floats:
    """Degrees to vectors, along a new last axis."""
    lat, lon = np.radians(np.asarray(latitude)), np.radians(np.asarray(longitude))
    radius = np.cos(lat)
    return np.stack([radius * np.cos(lon), radius * np.sin(lon), np.sin(lat)], axis=-1)


def degrees(places: Floats) -> tuple[Floats, Floats]:
    """Latitude and longitude of vectors of any length."""
    x, y, z = np.moveaxis(places, -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def lengths(vectors: Floats) -> Floats:
    """Euclidean length along the last axis; several times quicker than `np.linalg.norm`."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def km_between(a: Floats, b: Floats) -> Floats:
    """Great-circle distance between unit vectors."""
    return arc_km(a - b)


def arc_km(chords: Floats) -> Floats:
    """Great-circle length over each difference of two unit vectors."""
    return 2 * EARTH_KM * np.arcsin(np.minimum(lengths(chords) / 2, 1))
