"""Ids for files that have none."""

from datetime import timedelta

import polars as pl
from recordings import NOON, assert_same_points, in_the_air, recording

from skyrelay import read_flights
from skyrelay.tracks.reading import read_records

AIRFRAME = {"icao24": "3944e1", "callsign": "AFR12"}


def ids(*sources):
    return sorted(set(read_flights(list(sources))["flight_id"]))


def test_a_flight_is_joined_across_hourly_files(save):
    for labels in AIRFRAME, {"callsign": "AFR12"}, {}:
        flight = in_the_air(**labels)
        hours = flight.group_by(pl.col("timestamp").dt.hour())
        points = read_flights([save(rows.write_csv(), f"{hour}.csv") for (hour,), rows in hours])
        assert_same_points(points, flight)
        assert points["flight_id"].n_unique() == 1


def test_an_id_stays_the_same_whatever_else_is_read(save):
    first = recording("LEMD", "LFPG", start=NOON - timedelta(hours=3), **AIRFRAME)
    second = save(recording(**AIRFRAME).write_csv(), "second.csv")
    assert ids(second) == ["AFR12_3944e1_20240517T120520"]
    assert ids(save(first.write_csv()), second) == ["AFR12_3944e1_20240517T090520", *ids(second)]


def test_the_legs_of_an_airframe_get_their_own_callsigns_and_taxiing():
    out = recording(**AIRFRAME)
    start = out["timestamp"][-1] + timedelta(minutes=30)
    back = recording("LEMD", "LFPG", start=start, icao24="3944e1", callsign="AFR13")
    records = read_records(pl.concat([out, back]))
    assert records["flight_id"].str.head(5).equals(records["callsign"])
    assert read_flights(records)["flight_id"].n_unique() == 2


def test_two_downloads_of_a_flight_merge_without_zigzag(save):
    dense = in_the_air(step_s=6, **AIRFRAME)[200:600]
    sparse = in_the_air(step_s=25, callsign="AFR12").with_columns(pl.col("altitude") + 100)
    points = read_flights([save(dense.write_csv(), "a"), save(sparse.write_csv(), "b")])
    outside = ~pl.col("timestamp").is_between(dense["timestamp"][0], dense["timestamp"][-1])
    both = pl.concat([dense, sparse.filter(outside)], how="diagonal").sort("timestamp")
    assert_same_points(points, both)
    assert points.select("flight_id", "icao24").unique().rows() == [
        ("AFR12_3944e1_20240517T120525", "3944e1")
    ]


def test_namesakes_in_the_air_at_once_stay_apart(save):
    here = in_the_air(callsign="TEST1")
    there = in_the_air("KJFK", "KORD", start=NOON + timedelta(seconds=7), callsign="TEST1")
    assert len(ids(save(here.write_csv(), "a"), save(there.write_csv(), "b"))) == 2
    addressed = here.with_columns(icao24=pl.lit("1")), there.with_columns(icao24=pl.lit("2"))
    assert len(ids(pl.concat(addressed))) == 2


def test_namesakes_that_start_in_the_same_second_stay_apart(save):
    routes = ("LFPG", "LEMD"), ("KJFK", "KORD")
    paths = [save(in_the_air(*route).write_csv(), f"{route[0]}/track.csv") for route in routes]
    assert len(ids(*paths)) == 2


def test_the_same_id_in_two_files_may_be_two_flights(save):
    routes = ("LFPG", "LEMD"), ("KJFK", "KORD")
    flights = [in_the_air(*route, flight_id="1") for route in routes]
    points = read_flights([save(f.write_csv(), f"{n}.csv") for n, f in enumerate(flights)])
    assert sorted(points["flight_id"].unique_counts()) == sorted(map(len, flights))


def test_a_callsign_on_two_days_is_two_flights():
    days = [recording(start=NOON + timedelta(days=day), callsign="AFR12") for day in (0, 1)]
    assert ids(pl.concat(days)) == ["AFR12_20240517T120520", "AFR12_20240518T120520"]
