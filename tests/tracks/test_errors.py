import numpy as np
import polars as pl
import pytest
from airways import DEGREE_KM, flight, track
from pytest import approx

from skyrelay.tracks.errors import (
    Comparison,
    energy_score,
    is_flyable,
    km_to_path,
    score_flights,
    warped_rmse,
)
from skyrelay.tracks.geodesy import unit_vectors

TIME_S = np.array([0, 500, 1000])
EASTBOUND = track(TIME_S, 0, [0, 1, 2])


def test_a_slow_prediction_errs_along_the_track_but_not_off_the_path():
    scores = Comparison(EASTBOUND, track([0, 2000], 0, [0, 2])).scores()
    assert scores["position_km"] == approx(0.75 * DEGREE_KM, rel=1e-3)
    assert scores["along_km"] == approx(0.75 * DEGREE_KM, rel=1e-3)
    assert scores["cross_km"] == approx(0, abs=1e-6)
    assert scores["path_km"] == approx(0, abs=1e-6)
    assert scores["eta_min"] == approx(1000 / 60)


def test_a_prediction_to_one_side_errs_across_the_track():
    scores = Comparison(EASTBOUND, track(TIME_S, [0, 0.1, 0.3], [0, 1, 2], 31_000)).scores()
    assert scores["cross_km"] == approx(0.2 * DEGREE_KM)
    assert scores["along_km"] == approx(0, abs=1e-6)
    assert scores["altitude_ft"] == approx(1000)
    assert not scores["arrived"]  # 0.3 degrees is 33 km


def test_a_prediction_that_has_ended_stays_at_its_last_point():
    errors = Comparison(EASTBOUND, EASTBOUND[:2]).point_errors
    assert errors["position_km"] == approx([0, DEGREE_KM])


def test_the_antimeridian_is_no_seam():
    flown, guess = track(TIME_S, 0, [179, 180, -179]), track([0, 1000], 0, [179, -179])
    assert Comparison(flown, guess).scores()["position_km"] == approx(0, abs=1e-6)


def test_arrival_is_timed_at_the_height_where_the_recording_ends():
    flown = track([0, 600], 0, [0, 1], [8000, 2000])
    down_to_the_runway = track([0, 880], 0, [0, 1.2], [8000, 0])
    assert Comparison(flown, down_to_the_runway).scores()["eta_min"] == approx(1)


def test_path_distance_is_to_the_nearest_leg_or_corner():
    path = unit_vectors([0, 0, 0, 40], [0, 40, 40, 40])
    places = unit_vectors([1, 0, 43], [20, -2, 40])
    assert km_to_path(places, path) == approx(np.array([1, 2, 3]) * DEGREE_KM)


def test_errors_fall_into_bands_of_look_ahead():
    flown = track([0, 60, 120, 600], 0, 0.002 * np.array([0, 60, 120, 600]), [0, 100, 300, 900])
    bands = Comparison(flown, track([0, 660], 0, [0, 1.32], 0)).errors_ahead(
        np.array([0, 2, 5, 10])
    )
    assert bands["ahead_min"].tolist() == [2, 10]
    assert bands["altitude_ft"] == approx([200, 900])
    assert bands["eta_min"] == approx([np.nan, 1], nan_ok=True)


@pytest.mark.parametrize(
    ("latitude", "longitude", "altitude_ft", "flyable"),
    [
        (0, [0, 0.04, 0.08, 0.12], [0, 2000, 4000, 6000], True),
        (0, [0, 0.08, 0.12, 0.16], 0, False),  # 865 kt
        (0, [0, 0.04, 0.044, 0.08], 0, False),  # 43 kt
        (0, [0, 0.04, 0.08, 0.12], [0, 2400, 2400, 2400], False),  # 7,200 ft/min
        ([0, 0, 0.04, 0.08], [0, 0.04, 0.03, 0.02], 0, False),  # 104 degrees in 20 s
    ],
)
def test_flyable_tracks_keep_to_speed_climb_and_turn(latitude, longitude, altitude_ft, flyable):
    assert is_flyable(track([0, 20, 40, 60], latitude, longitude, altitude_ft)) == flyable


def test_the_energy_score_of_two_draws():
    # The mean distance to the truth is 2, and the two draws lie 4 apart.
    assert energy_score(np.array([1.0, 3.0]), np.array([[0, 4.0], [4.0, 0]])) == approx(0)
    assert energy_score(np.array([1.0, 3.0]), np.array([[0, 2.0], [2.0, 0]])) == approx(1)


@pytest.mark.parametrize(("first_late_min", "quantile", "inside"), [(-2, 0.3, True), (1, 0, False)])
def test_the_landing_is_ranked_among_the_draws(first_late_min, quantile, inside):
    late_s = 60 * (first_late_min + np.arange(9))
    draws = [track([0, 1000 + late], 0, [0, 2]) for late in late_s]
    scores = Comparison(EASTBOUND, EASTBOUND, draws).scores()
    assert scores["eta_quantile"] == approx(quantile)
    assert scores["eta_inside_80"] == inside


def test_tables_are_scored_flight_by_flight():
    flights = [flight("a"), flight("b", bend_km=80)]
    seen, truth = pl.concat(f[:10] for f in flights), pl.concat(f[10:] for f in flights)
    predicted = truth.with_columns(pl.col("altitude") + 500 * (pl.col("flight_id") == "b"))
    scores = score_flights(seen, predicted.reverse(), truth).sort("flight_id")
    assert scores["altitude_ft"].to_list() == approx([0, 500])
    assert scores["position_km"].to_list() == approx([0, 0], abs=1e-6)
    assert scores["arrived"].all() and scores["flyable"].all()


def test_warping_forgives_timing_but_not_shape():
    dawdling = track(range(6), 0, [0, 0, 1, 1, 1, 2], 30_100)
    assert warped_rmse(dawdling, EASTBOUND) == approx((0, 100), abs=1e-6)
    detour = track(TIME_S, [0, 0.3, 0], [0, 1, 2])
    assert warped_rmse(detour, EASTBOUND) == approx((0.3 * DEGREE_KM / np.sqrt(3), 0))
