from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from airways import flight
from toy_airline import cut, flights

from skyrelay import read_flights
from skyrelay.flight.archive import vectors_of
from skyrelay.tracks.geodesy import km_between
from skyrelay.tracks.track import tracks_by

ROW = pl.int_range(pl.len()).over("flight_id")
LATER = flights([40, 41])


def nameless(points):
    return points.with_columns(origin=None, destination=None, callsign=None)


def off_km(points, truth):
    """Each point's distance from where its flight really was at that time."""
    true = tracks_by(truth)
    return np.concatenate(
        [
            km_between(t.places, true[name].at(t.time_s).places)
            for name, t in tracks_by(points).items()
        ]
    )


def test_with_a_horizon_an_overflight_needs_no_destination_and_gets_no_landing(predictor):
    whole = flight("far", "KJFK", "KORD", day=40)
    forecast = predictor.forecast(nameless(whole[:60]), horizon="10min", samples=2)
    assert forecast.points.group_by("sample").len()["len"].to_list() == [30] * 3
    assert off_km(forecast.points.filter(sample=0), whole).max() < 15  # of 120 km flown
    assert forecast.summary.select("status", "destination", "landing_time").row(0) == (
        "predicted",
        None,
        None,
    )


def test_a_horizon_only_shortens_the_answer_for_a_flight_with_a_destination(predictor):
    seen = cut(LATER, 50)[0]
    assert predictor.predict(seen, horizon="5min").equals(predictor.predict(seen).filter(ROW < 15))


def test_beyond_half_an_hour_a_destination_is_needed(predictor):
    seen = nameless(flight("far", "KJFK", "KORD", day=40)[:60])
    assert "--horizon of up to 30min" in predictor.forecast(seen, horizon="1h").summary["note"][0]


@pytest.mark.parametrize(
    ("hidden", "source"), [(["destination"], "callsign"), (["destination", "callsign"], "track")]
)
def test_a_missing_destination_is_inferred_and_said_to_be(predictor, hidden, source):
    summary = predictor.forecast(cut(flights([40]), 80)[0].drop(hidden)).summary
    assert summary["destination"].to_list() == ["LIRF", "LIRF", "LIRF", "LFPG"]
    assert summary["destination_source"].unique().to_list() == [source]
    assert summary["destination_confidence"].is_between(0.8, 1).all()


def test_flights_that_all_went_to_one_airport_name_it_only_for_a_flight_that_is_nearly_there(
    predictor,
):
    to_rome = replace(predictor, history=predictor.history.filter(destination="LIRF"))
    track = nameless(LATER.filter(flight_id="SKY1-40"))
    assert to_rome.forecast(track[:60]).summary["destination"][0] is None
    assert to_rome.forecast(track[:-20]).summary["destination"][0] == "LIRF"


def test_points_that_fill_added_are_never_read_as_recorded(predictor):
    holed = LATER.remove(ROW.is_between(30, 60))
    assert read_flights(predictor.fill(holed)).height == holed.height


def test_a_gap_is_flown_closer_than_a_straight_line_and_meets_the_track_again(predictor):
    whole = LATER.filter(pl.col("callsign") != "SKY3")
    holed = whole.remove(ROW.is_between(30, 110))
    table = predictor.fill(holed)
    added = table.filter("filled")
    assert table.remove("filled").select(holed.columns).equals(holed.sort("flight_id", "timestamp"))
    assert added["flight_id"].n_unique() == 6
    straight = np.concatenate(
        [
            km_between(
                tracks_by(holed)[name].at(t.time_s).places,
                tracks_by(whole)[name].at(t.time_s).places,
            )
            for name, t in tracks_by(added).items()
        ]
    )
    assert off_km(added, whole).mean() < 0.5 * straight.mean()

    vectors, step_s = vectors_of(table), np.diff(table["timestamp"].dt.epoch("ms")) / 1000
    rejoins = np.diff(table["filled"].cast(int)) == -1
    assert step_s[rejoins].max() <= 25
    assert (km_between(vectors[1:], vectors[:-1])[rejoins] < 0.25 * step_s[rejoins] + 0.5).all()


def test_flights_without_gaps_come_back_as_they_are(predictor):
    table = predictor.fill(LATER)
    assert table.height == LATER.height
    assert not table["filled"].any()
