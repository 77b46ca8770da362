"""Real files, with values worked out independently. They are not part of the project."""

import json
import os
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from skyrelay.tracks.cleaning import clean
from skyrelay.tracks.geodesy import km_between, unit_vectors
from skyrelay.tracks.reading import read_flights, read_records

if "SKYRELAY_DATA" not in os.environ:
    pytest.skip("SKYRELAY_DATA is not set", allow_module_level=True)

DATA = Path(os.environ["SKYRELAY_DATA"])
FORMATS = json.loads((DATA / "formats/expected.json").read_text())
AWKWARD = json.loads((DATA / "formats/awkward/expected.json").read_text())
CASES = sorted(path.parent for path in DATA.glob("flights/*/queries.parquet"))


@pytest.mark.parametrize("names", FORMATS)
def test_a_real_file_gives_its_values(names):
    expected = FORMATS[names]
    records = read_records([DATA / "formats" / name for name in names.split(" + ")])
    placed = records.drop_nulls("latitude")
    assert placed.height == expected["points"]
    for end, time in ("first", placed["timestamp"].min()), ("last", placed["timestamp"].max()):
        assert abs(time - datetime.fromisoformat(expected[f"{end}_time"])).total_seconds() < 0.001

    points = clean(records).points
    assert points["flight_id"].n_unique() == expected["flights"]
    # The so6 file's stated highest point is a spike, ten seconds from 6,800 and 6,400 ft.
    highest_ft = (records if names.endswith(".so6") else points)["altitude"].max()
    assert highest_ft == pytest.approx(expected["max_altitude_ft"], abs=1)
    probe = dict(expected["probe"])
    away = pl.col("timestamp") - datetime.fromisoformat(probe.pop("timestamp"))
    found = points.filter(away.dt.total_microseconds().abs() < 1000).select(list(probe))
    assert pytest.approx(probe, rel=2e-5) in found.to_dicts()
    if expected["whole_flight"]:
        assert not points["origin"].has_nulls()
        assert points["landed"].sum() == expected["flights"]


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_file_gives_the_true_flights(name):
    expected, points = AWKWARD[name], read_flights(DATA / "formats/awkward" / name)
    flights = points.sort("timestamp").partition_by("flight_id")
    assert len(flights) == expected["flights"]
    assert points["altitude"].max() == expected["max_altitude_ft"]
    assert flights[0].select("origin", "destination").row(0) == (
        expected["origin"],
        expected["destination"],
    )
    places = [unit_vectors(flight["latitude"], flight["longitude"]) for flight in flights]
    length_km = sum(km_between(place[1:], place[:-1]).sum() for place in places)
    # The stated length includes taxiing and the runways.
    assert 0 < expected["length_km"] - length_km < 9 * len(flights)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_real_flights_in_the_air_keep_their_id_destination_and_last_point(case):
    records = read_records(case / "queries.parquet")
    points = clean(records).points
    last = pl.col("timestamp", "destination").last()
    given, kept = (table.group_by("flight_id").agg(last) for table in (records, points))
    assert_frame_equal(kept, given, check_row_order=False)
    assert not points["landed"].any()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_cleaning_real_flights_twice_changes_nothing(case):
    points = read_flights(case / "later.parquet")
    assert_frame_equal(clean(points).points, points)
