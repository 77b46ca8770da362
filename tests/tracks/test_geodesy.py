import numpy as np
import pytest

from skyrelay.tracks.geodesy import EARTH_KM, degrees, km_between, unit_vectors


def test_degrees_survive_the_trip_through_vectors():
    random = np.random.default_rng(0)
    latitude, longitude = random.uniform(-89, 89, 500), random.uniform(-180, 180, 500)
    np.testing.assert_allclose(
        degrees(3 * unit_vectors(latitude, longitude)), [latitude, longitude]
    )


def test_distance_has_no_seam_at_the_antimeridian():
    km = km_between(unit_vectors(0, 179.5), unit_vectors(0, -179.5))
    assert km == pytest.approx(np.radians(1) * EARTH_KM)


def test_no_detour_is_shorter_than_the_great_circle():
    random = np.random.default_rng(1)
    a, b, c = unit_vectors(random.uniform(-90, 90, (3, 500)), random.uniform(-180, 180, (3, 500)))
    assert (km_between(a, c) <= km_between(a, b) + km_between(b, c) + 1e-6).all()
