from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from airways import DAWN, flight
from polars.testing import assert_frame_equal
from toy_airline import assert_same_answer, cut, errors, flights

from skyrelay import InputError, Predictor
from skyrelay.flight.archive import airports_of, vectors_of
from skyrelay.flight.training import Effort
from skyrelay.tracks.geodesy import km_between

LATER = flights(range(40, 44))
AT_TAKE_OFF, EN_ROUTE = cut(LATER, 2), cut(LATER, 50)
ONE = EN_ROUTE[0].filter(flight_id="SKY1-40")
NEXT_MONTH = DAWN + timedelta(days=60)


def test_from_take_off_it_takes_each_callsigns_own_route_to_the_runway(predictor):
    seen, truth = AT_TAKE_OFF
    scores = errors(seen, predictor.predict(seen), truth)
    assert scores["path_km"] < 8  # the great circle is 38 km off, and the other callsign's route 95
    assert scores["arrived"] == scores["flyable"] == 1


def test_en_route_it_keeps_the_pace_flown_so_far(predictor):
    seen, truth = EN_ROUTE
    assert errors(seen, predictor.predict(seen), truth)["eta_min"] < 2  # days differ by ±9 minutes


def test_the_answer_is_in_steps_of_twenty_seconds_from_the_last_point_to_touchdown(predictor):
    forecast = predictor.forecast(ONE)
    times = pl.concat([ONE["timestamp"].tail(1), forecast.points["timestamp"]])
    assert times.diff().drop_nulls().dt.total_seconds().unique().to_list() == [20]
    assert forecast.points["altitude"][-1] == airports_of(["LIRF"])[1][0]
    row = forecast.summary.row(0, named=True)
    assert row["landing_earliest"] < row["landing_time"] == times[-1] < row["landing_latest"]
    assert 125 < forecast.points["track"].median() < 160


def test_an_answer_does_not_depend_on_who_else_is_asked(predictor):
    among = predictor.predict(EN_ROUTE[0], samples=3).filter(flight_id="SKY1-40")
    assert_same_answer(predictor.predict(ONE, samples=3), among)


def test_a_replay_is_the_same_as_asking_at_the_time(predictor):
    replay = predictor.forecast(LATER, as_of=ONE["timestamp"][-1])
    assert_frame_equal(replay.points, predictor.predict(ONE))
    assert "began after" in replay.notes[0]


def test_a_replayed_flight_consults_neither_itself_nor_later_flights(predictor):
    seen = cut(flights([10]), 50)[0].filter(flight_id="SKY1-10")
    ended = pl.col("timestamp").max().over("flight_id") < seen["timestamp"][-1]
    moved = pl.when(ended).then("latitude").otherwise(pl.col("latitude") + 0.2)
    other_future = Predictor(
        predictor.policy, predictor.history.with_columns(moved), predictor.findings
    )
    forecast = predictor.forecast(seen)
    assert_same_answer(forecast.points, other_future.forecast(seen).points)
    assert "trained on later data" in forecast.notes[0]


def test_flights_without_an_answer_are_listed_and_the_others_still_answered(predictor):
    stranger = flight("stranger", "KJFK", "KORD", day=40)[:30].with_columns(
        destination=None, callsign=None
    )
    down = flight("down", day=40).with_columns(pl.col("altitude") - 500)
    asked = pl.concat([ONE, stranger, down, flight("dot", day=40)[:1]], how="diagonal_relaxed")
    forecast = predictor.forecast(asked)
    assert forecast.points["flight_id"].unique().to_list() == ["SKY1-40"]
    rows = forecast.summary.rows_by_key("flight_id", named=True, unique=True)
    assert rows["down"]["status"] == "landed"
    assert "destination unknown" in rows["stranger"]["note"]
    assert "two points" in rows["dot"]["note"]
    with pytest.warns(UserWarning, match="No answer for"):
        predictor.predict(asked)


def test_an_id_that_covers_two_legs_is_answered_for_the_one_in_the_air(predictor):
    out = flight("both", "LIRF", "LFPG", day=40).with_columns(pl.col("altitude") - 500)
    second = flight("both", day=40.2)[:50]
    asked = pl.concat([out, second, flight("both2", day=40)[:9]])
    forecast = predictor.forecast(asked)
    assert forecast.summary["status"].to_list() == ["predicted", "predicted", "landed"]
    assert forecast.summary["destination"].to_list() == ["LIRF", "LIRF", "LFPG"]
    assert forecast.seen.filter(flight_id="both")["timestamp"][-1] == second["timestamp"][-1]
    assert forecast.seen.filter(flight_id="both")["timestamp"][0] > out["timestamp"][-1]


def test_in_a_replay_a_flight_last_heard_on_its_final_approach_has_landed(predictor):
    track = flight("final", day=40)[:-2]
    soon, later = (track["timestamp"][-1] + timedelta(seconds=s) for s in (10, 600))
    assert predictor.forecast(track, as_of=soon).summary["status"][0] == "predicted"
    row = predictor.forecast(track, as_of=later).summary.row(0, named=True)
    assert row["status"] == "landed"
    assert soon < row["landing_time"] < later


def test_a_given_destination_overrides_the_files(predictor):
    forecast = predictor.forecast(ONE, destination="mxp")
    assert forecast.summary.select("destination", "destination_source").row(0) == ("LIMC", "given")
    assert km_between(vectors_of(forecast.points)[-1], airports_of(["LIMC"])[0][0]) < 8
    assert "replaces" in forecast.notes[0]


@pytest.mark.parametrize(
    ("origin", "destination", "hours"),
    [
        ("CDG", "FCO", (1.5, 2.2)),
        ("RJTT", "PHNL", (6, 10)),  # across the antimeridian
        ("SPJC", "SLLP", (1.2, 2.4)),  # to 13,000 ft
        ("SLLP", "SPJC", (1.2, 2.4)),
        ("WSSS", "KEWR", (15, 24)),  # over the pole
        ("EGLL", "EGKK", (0.05, 0.5)),
    ],
)
def test_a_departure_is_a_sensible_flight_anywhere_on_earth(predictor, origin, destination, hours):
    points = predictor.depart(origin, destination, NEXT_MONTH).points
    (start, end), elevations_ft = airports_of([origin, destination])
    vectors = vectors_of(points)
    assert points["timestamp"][0] == NEXT_MONTH
    assert km_between(vectors[[0, -1]], np.array([start, end])).max() < 8
    assert points["altitude"][[0, -1]].to_list() == pytest.approx(elevations_ft, abs=1)
    assert hours[0] < points.height * 20 / 3600 < hours[1]
    assert km_between(vectors[1:], vectors[:-1]).sum() < 1.15 * km_between(start, end) + 40
    assert elevations_ft.min() - 1 <= points["altitude"].min() < points["altitude"].max() < 45_000


def test_an_unseen_airport_beside_a_trained_one_gets_a_note(predictor):
    assert "29 km from LIRA" in predictor.depart("CDG", "CIA", NEXT_MONTH).notes[-1]


def test_draws_leave_the_best_estimate_alone_and_follow_the_seed(predictor):
    drawn = predictor.predict(ONE, samples=4)
    assert drawn["sample"].unique().to_list() == [0, 1, 2, 3, 4]
    assert_frame_equal(drawn.filter(sample=0), predictor.predict(ONE))
    assert drawn.equals(predictor.predict(ONE, samples=4))
    assert not drawn.equals(predictor.predict(ONE, samples=4, seed=1))


def test_draws_take_the_different_routes_and_hardly_ever_the_empty_sky_between(predictor):
    points = predictor.depart("CDG", "FCO", NEXT_MONTH, samples=32).points.remove(sample=0)
    start, end = airports_of(["LFPG", "LIRF"])[0]
    left_km = (
        6371 * vectors_of(points) @ np.cross(start, end) / np.linalg.norm(np.cross(start, end))
    )
    bows = points.with_columns(bow=left_km).group_by("sample").agg(pl.col("bow").median())["bow"]
    assert (bows > 35).sum() >= 5
    assert (bows < -25).sum() >= 5


def test_draws_are_flyable_and_their_landing_times_are_about_as_wide_as_the_truths(predictor):
    seen, truth = cut(flights(range(40, 60)), 2)
    scores = errors(seen, predictor.predict(seen, samples=16), truth)
    assert scores["draws_flyable"] == 1
    # Twenty days are twenty winds, and the model has seen only thirty.
    assert 0.5 < scores["eta_inside_80"] < 0.98


def test_too_few_flights_are_refused_with_the_reason():
    with pytest.raises(InputError, match="3 flights or more, and found 1"):
        Predictor.train(flight("alone"), effort=Effort(100, 50, 0))
