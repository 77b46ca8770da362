import re
from pathlib import Path

import polars as pl
import pytest
from airways import flight
from toy_airline import assert_same_answer, cut, flights

SEEN = cut(flights([40]), 50)[0]
LOST = flight("lost", "KJFK", "KORD", day=40)[:30].drop("destination", "callsign")


def test_it_answers_what_it_can_and_lists_the_rest(skyrelay, model):
    pl.concat([SEEN, LOST], how="diagonal").write_csv("air.csv")
    code, out, err = skyrelay(
        "predict", model, "air.csv", "--out", "a.parquet", "--summary", "s.csv"
    )
    assert code == 0
    assert re.search(r"SKY1-40  lands at LIRF, 2024-04-10 0\d:\d\d UTC \(80%: ", out)
    assert "lost  no answer: destination unknown" in err
    assert pl.read_parquet("a.parquet")["flight_id"].n_unique() == 4
    assert pl.read_csv("s.csv")["status"].to_list() == ["predicted"] * 4 + ["no answer"]


def test_with_no_answer_at_all_it_fails_and_writes_no_points(skyrelay, model):
    LOST.write_csv("air.csv")
    code, _, err = skyrelay("predict", model, "air.csv", "--out", "a.csv")
    assert (code, Path("a.csv").exists()) == (1, False)
    assert "No flight was answered" in err


@pytest.mark.parametrize(
    ("suffix", "mark"),
    [("csv", "LFPG-LIRF,"), ("geojson", "FeatureCollection"), ("kml", "<kml"), ("html", "<html")],
)
def test_a_departure_is_written_in_the_format_of_the_suffix(skyrelay, model, suffix, mark):
    route = "--from", "cdg", "--to", "LIRF", "--at", "2024-05-01T08:00"
    assert skyrelay("predict", model, *route, "--samples", 2, "--out", f"a.{suffix}")[0] == 0
    assert mark in Path(f"a.{suffix}").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--from CDG --to FCO", "--from, --to and --at"),
        ("air.csv --at 2024-05-01", "not both"),
        ("--from CDG --to XXXX --at 2024-05-01", "Unknown airport 'XXXX'"),
        ("--from CDG --to LFPG --at 2024-05-01", "begins and ends at LFPG"),
        ("--from CDG --to FCO --at noon", "'noon' is not a time"),
        ("air.csv --horizon 10", "not a length of time"),
        ("air.csv --samples 5000", "0 to 1000 samples"),
        ("air.csv --summary air.csv", "also an input"),
    ],
)
def test_a_mistake_gets_one_message(skyrelay, model, arguments, message):
    SEEN.write_csv("air.csv")
    code, _, err = skyrelay("predict", model, *arguments.split(), "--out", "a.csv")
    assert code == 1
    assert message in err


def test_fill_counts_and_marks_what_it_adds(skyrelay, model):
    whole = flights([40]).filter(callsign="SKY1")
    pl.concat([whole[:60], whole[99:]]).write_csv("holed.csv")
    code, out, _ = skyrelay("fill", model, "holed.csv", "--out", "whole.parquet")
    added = pl.read_parquet("whole.parquet")["filled"].sum()
    assert code == 0
    assert f"Filled 1 of the gaps with {added} points" in out
    assert added in (59, 60)  # forty intervals of 30 s, in steps of 20 s


@pytest.mark.parametrize("out", ["future.parquet", "future.csv"])
def test_answers_written_in_batches_are_those_given_at_once(
    skyrelay, predictor, model, out, monkeypatch
):
    seen = cut(flights(range(40, 43)), 60)[0]
    pl.concat([seen, cut(flights([39]), 1)[0]]).write_parquet("air.parquet")
    expected = predictor.predict(seen, samples=2)
    monkeypatch.setattr("skyrelay.flight.forecaster.AT_ONCE", 5)
    arguments = "air.parquet", "--samples", 2, "--out", out, "--summary", "all.csv"
    assert skyrelay("predict", model, *arguments)[0] == 0
    written = pl.read_csv(out, try_parse_dates=True) if "csv" in out else pl.read_parquet(out)
    assert_same_answer(written, expected)
    assert pl.read_csv("all.csv")["status"].value_counts().sort("count").rows() == [
        ("no answer", 4),
        ("predicted", 12),
    ]
