"""Each kind of fault, at each length and place: all of it goes, and nothing else does."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from recordings import POINT, assert_same_points, in_the_air, recording

from skyrelay.tracks.cleaning import clean

ROW = pl.int_range(pl.len())
FAULTS = {
    "too high": {"altitude": pl.col("altitude") + 5000},
    "too low": {"altitude": pl.col("altitude") - 9000},
    "impossibly high": {"altitude": 120_000.0},
    "no altitude": {"altitude": None},
    "altitude not a number": {"altitude": float("nan")},
    "shifted": {"longitude": pl.col("longitude") + 0.5},
    "mirrored": {"latitude": -pl.col("latitude")},
    "scattered": {"latitude": (ROW * 7919 % 90 - 60).cast(pl.Float64)},
    "null island": {"latitude": 0.0, "longitude": 0.0},
    "no position": {"longitude": None},
    "off the globe": {"latitude": 123.0},
    "no time": {"timestamp": None},
    "a day late": {"timestamp": pl.col("timestamp") + pl.duration(days=1)},
    "in 1970": {"timestamp": pl.col("timestamp") - pl.duration(days=19_860)},
}


def spoil(flight, start, length, fault):
    hit = ROW.is_between(start, start + length, "left")
    changes = {name: pl.when(hit).then(value).otherwise(name) for name, value in fault.items()}
    return flight.with_columns(**changes), flight.filter(~hit)


@pytest.mark.parametrize("step_s", [5, 20])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_goes_whatever_its_length_and_place(fault, step_s):
    flight = in_the_air(step_s=step_s)
    cases = [
        spoil(flight.with_columns(flight_id=pl.lit(f"{n} from {start}")), start, n, FAULTS[fault])
        for n in (1, 2, 5, 240 // step_s + 1)
        for start in (0, flight.height // 9, flight.height // 2, flight.height - n)
    ]
    spoilt, sound = (pl.concat(tables) for tables in zip(*cases, strict=True))
    cleaned = clean(spoilt)
    assert_frame_equal(cleaned.points[sound.columns], sound.sort("flight_id", "timestamp"))
    assert sum(cleaned.dropped.values()) == spoilt.height - sound.height


def test_a_long_shifted_block_goes_although_it_could_be_flown_to():
    spoilt, sound = spoil(
        in_the_air(flight_id="a"), 90, 80, {"altitude": pl.col("altitude") + 2500}
    )
    assert_same_points(clean(spoilt).points, sound)


def test_rows_whose_clock_falls_elsewhere_in_the_flight_go():
    late = {"timestamp": pl.col("timestamp") + pl.duration(seconds=1210)}
    spoilt, sound = spoil(in_the_air(flight_id="a"), 60, 10, late)
    assert_same_points(clean(spoilt).points, sound)


@pytest.mark.parametrize(
    ("columns", "reason"), [(POINT[1:], "stale position"), (["altitude"], "stale altitude")]
)
@pytest.mark.parametrize("start", [10, -30])
def test_values_that_stick_while_the_clock_runs_go(columns, reason, start):
    flight = in_the_air(flight_id="a")
    start %= flight.height
    spoilt, sound = spoil(flight, start, 12, {name: flight[name][start - 1] for name in columns})
    cleaned = clean(spoilt)
    assert_same_points(cleaned.points, sound)
    assert cleaned.dropped == {reason: 12}


def test_level_flight_between_two_spikes_is_not_taken_for_a_stuck_altitude():
    flight = in_the_air(step_s=5, flight_id="a")
    spikes = flight["altitude"].clone().scatter([494, 540], [37_000, 30_000])
    wobbly = flight.with_columns(spikes.scatter(499, 35_975))
    assert clean(wobbly).dropped == {"altitude spike": 2}


def test_a_position_that_the_source_says_is_old_goes():
    flight = in_the_air(flight_id="a").with_columns(position_age_s=40.0 * (ROW == 50))
    assert clean(flight).dropped == {"stale position": 1}


def test_disorder_and_repeats_change_nothing():
    flight = in_the_air(flight_id="a")
    jumbled = pl.concat([flight, flight[::3]]).sample(fraction=1, shuffle=True, seed=0)
    assert_same_points(clean(jumbled).points, flight)


def test_a_change_of_level_and_back_is_no_fault():
    flight = in_the_air("KJFK", "KLAX", step_s=60, flight_id="a")
    stepped, _ = spoil(flight, 100, 40, {"altitude": 38_000.0})
    assert clean(stepped).dropped == {}


def test_both_sides_of_a_small_lasting_clock_step_are_kept():
    early = {"timestamp": pl.col("timestamp") - pl.duration(seconds=53)}
    flight = in_the_air(flight_id="a").filter(~ROW.is_between(130, 131))
    spoilt, _ = spoil(flight, 130, flight.height, early)
    assert flight.height > clean(spoilt).points.height > flight.height - 12


@pytest.fixture(scope="module")
def damaged():
    random, tracks = np.random.default_rng(0), []
    for number in range(40):
        flight = recording(step_s=int(random.integers(8, 90)), flight_id=f"f{number}")
        for fault in random.choice(list(FAULTS), 4):
            start, length = random.integers(flight.height), random.integers(1, 15)
            flight, _ = spoil(flight, int(start), int(length), FAULTS[fault])
        tracks.append(flight.head(int(random.integers(1, 2 * flight.height))))
    return tracks


def test_every_row_is_kept_unmoved_or_counted(damaged):
    records = pl.concat(damaged)
    cleaned = clean(records)
    assert cleaned.points.height + sum(cleaned.dropped.values()) == records.height
    assert cleaned.points.join(records, on=POINT, how="anti").is_empty()


def test_cleaning_twice_changes_nothing(damaged):
    points = clean(pl.concat(damaged)).points
    assert_frame_equal(clean(points).points, points)


def test_a_track_is_cleaned_the_same_in_any_company(damaged, monkeypatch):
    monkeypatch.setattr("skyrelay.tracks.cleaning.BATCH_ROWS", 3000)
    alone = pl.concat(clean(track).points for track in damaged).sort("flight_id", "timestamp")
    assert_frame_equal(clean(pl.concat(damaged)).points, alone)


def test_an_empty_table_gives_an_empty_flight_table():
    flight = in_the_air(flight_id="a")
    assert clean(flight.clear()).points.schema == clean(flight).points.schema
