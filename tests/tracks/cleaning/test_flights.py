"""The ground, legs, airports and labels."""

from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from recordings import NOON, assert_same_points, in_the_air, recording

from skyrelay.tracks.cleaning import clean

ROW = pl.int_range(pl.len())


def flights(records):
    points = clean(records).points
    last = points.group_by("flight_id", maintain_order=True).last()
    assert points["landed"].sum() == last["landed"].sum()
    return last.select("origin", "destination", "landed").rows()


def labelled(records, origin, destination):
    return records.with_columns(origin=pl.lit(origin), destination=pl.lit(destination))


def two_legs(make, stop_min=40):
    first = make("EDDF", "LIRF", flight_id="a")
    start = first["timestamp"][-1] + timedelta(minutes=stop_min)
    return first, make("LIRF", "LGAV", start=start, flight_id="a")


@pytest.mark.parametrize("route", [("LSZH", "EHAM"), ("SPJC", "SLLP"), ("KDEN", "KSFO")])
@pytest.mark.parametrize("pressure_ft", [-550, 0, 600])
def test_the_ground_goes_at_airports_high_and_low_in_any_weather(route, pressure_ft):
    records = recording(*route, pressure_ft=pressure_ft, flight_id="a")
    assert_same_points(clean(records).points, records.filter("airborne"))
    assert flights(records) == [(*route, True)]


@pytest.mark.parametrize(
    "ground", [{"altitude": 0.0}, {"altitude": None, "onground": True}], ids=["zero", "flag"]
)
def test_the_ground_goes_however_the_source_marks_it(ground):
    records = recording("KDEN", "MMMX", flight_id="a").with_columns(onground=False)
    marks = {name: pl.when("airborne").then(name).otherwise(mark) for name, mark in ground.items()}
    cleaned = clean(records.with_columns(**marks))
    assert_same_points(cleaned.points, records.filter("airborne"))
    assert list(cleaned.dropped) == ["on the ground"]


def test_a_ground_flag_in_cruise_is_not_believed():
    records = in_the_air(flight_id="a").with_columns(onground=ROW.is_between(100, 180))
    assert clean(records).dropped == {}


def test_a_track_that_never_flies_is_rejected_with_its_reason():
    cleaned = clean(pl.concat([recording(flight_id="taxi").head(10), recording(flight_id="b")]))
    assert cleaned.rejected == {"taxi": "no two points in the air: on the ground"}


def test_a_track_that_stops_on_final_has_a_destination_but_has_not_landed():
    assert flights(in_the_air("LEMD", "LFPO", flight_id="a")[:-4]) == [("LEMD", "LFPO", False)]


def test_a_high_approach_names_no_airport_that_has_a_larger_neighbour():
    def destination(airport, lowest_ft):
        points = in_the_air("LEMD", airport, flight_id="a")
        last = points.with_row_index().filter(pl.col("altitude") > lowest_ft)["index"][-1]
        return clean(points[: last + 1]).points["destination"][0]

    assert destination("LFPB", 3000) != "LFPB"
    assert destination("LFPB", 1200) == "LFPB"
    assert destination("LFRN", 2500) == "LFRN"


def test_a_track_that_leaves_coverage_has_no_destination():
    assert flights(in_the_air(flight_id="a")[:-40]) == [("LFPG", None, False)]


def test_a_climb_over_an_airport_is_no_arrival():
    assert flights(in_the_air(flight_id="a")[:4]) == [("LFPG", None, False)]


@pytest.mark.parametrize("rows", [slice(2), slice(100, 102), slice(None, -20, 90)])
def test_two_points_or_a_few_far_apart_keep_their_id_and_labels(rows):
    records = labelled(in_the_air(flight_id="a")[rows], "cdg", "MAD")
    assert_same_points(clean(records).points, records)
    assert flights(records) == [("LFPG", "LEMD", False)]


def test_hours_of_silence_over_an_ocean_split_nothing():
    records = recording("KJFK", "EGLL", step_s=60, flight_id="a").filter(~ROW.is_between(90, 330))
    assert flights(records) == [("KJFK", "EGLL", True)]


@pytest.mark.parametrize("hidden_rows", [0, 4])
def test_glued_legs_get_their_own_ids_and_airports(hidden_rows):
    first, second = two_legs(in_the_air if hidden_rows else recording)
    glued = pl.concat([first.head(first.height - hidden_rows), second[hidden_rows:]])
    records = labelled(glued, "EDDF", "LGAV")
    assert flights(records) == [("EDDF", "LIRF", not hidden_rows), ("LIRF", "LGAV", True)]
    points = clean(records).points
    assert points["flight_id"][0] == "a"
    assert points["flight_id"][-1].startswith("a_20240517T")
    assert set(points["track_id"]) == {"a"}
    assert_frame_equal(clean(points).points, points)


def test_a_departure_that_carries_on_from_an_arrival_is_no_misdated_piece_of_it():
    first = in_the_air("EGLL", "LFPG", step_s=5, flight_id="a")
    last = first["altitude"][-1]
    first = first.with_columns(
        altitude=pl.when(pl.len() - 2 == ROW).then(last - 25).otherwise("altitude")
    )
    second = in_the_air("LFPG", "LSGG", start=NOON + timedelta(hours=3), flight_id="a")
    assert flights(pl.concat([first, second])) == [("EGLL", "LFPG", True), ("LFPG", "LSGG", True)]


def test_a_label_is_not_pinned_on_a_leg_that_flies_away_from_it():
    out = in_the_air("LEMD", "LFPG", flight_id="a")
    back = in_the_air("LFPG", "LEMD", start=NOON + timedelta(hours=4), flight_id="a")[:100]
    records = labelled(pl.concat([out, back]), "LEMD", "LFPG")
    assert flights(records) == [("LEMD", "LFPG", True), ("LFPG", None, False)]


def test_the_same_flight_on_two_days_is_two_flights():
    days = [in_the_air(start=NOON + timedelta(days=day), flight_id="a") for day in (0, 1)]
    assert len(flights(pl.concat([days[0], days[1][50:150]]))) == 2


def test_a_diversion_gets_the_airport_where_it_landed():
    assert flights(labelled(recording(flight_id="a"), "LFPG", "LPPT")) == [("LFPG", "LEMD", True)]


def test_an_unknown_airport_is_reported_and_the_track_decides():
    records = labelled(recording(flight_id="a"), "LFPG", "ZZZZ")
    assert clean(records).unknown_airports == ["ZZZZ"]
    assert flights(records) == [("LFPG", "LEMD", True)]


def test_a_garbled_callsign_is_outvoted():
    callsign = pl.when(ROW < 3).then(pl.lit("A#R")).when(ROW % 4 == 0).then(pl.lit("AFR1"))
    records = in_the_air(flight_id="a").with_columns(callsign=callsign)
    assert set(clean(records).points["callsign"]) == {"AFR1"}


def test_old_messages_replayed_after_a_landing_are_no_second_flight():
    flight = in_the_air(step_s=5, flight_id="a")[:-10]
    bursts = [200 + 80 * (row // 20) + row % 20 for row in range(200)]
    replay = flight[bursts].with_columns(flight["timestamp"][:200] + timedelta(minutes=110))
    cleaned = clean(pl.concat([flight, replay]))
    assert_same_points(cleaned.points, flight)
    assert "noise after landing" in cleaned.dropped
