import numpy as np
from pytest import approx

from skyrelay.flight.chart import from_chart, to_chart
from skyrelay.tracks.geodesy import km_between, unit_vectors


def test_east_and_north_are_the_real_and_imaginary_axes_across_the_antimeridian():
    places = to_chart(unit_vectors([0, 1], [-179.5, 179.5]), unit_vectors(0, 179.5))
    assert places == approx(np.array([111.195, 111.195j]), abs=1e-3)


def test_any_place_survives_any_chart_and_keeps_its_distance_from_the_centre():
    rng = np.random.default_rng(0)
    vectors, centres = unit_vectors(
        rng.uniform(-90, 90, (2, 500)), rng.uniform(-180, 180, (2, 500))
    )
    centres[0] = 0, 0, 1
    places = to_chart(vectors, centres)
    assert np.abs(places) == approx(km_between(vectors, centres))
    assert from_chart(places, centres) == approx(vectors, abs=1e-9)
