import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from airways import Seer, fleet, flight, waypoints
from pytest import approx
from winds import era5

import skyrelay
from skyrelay.flight import evaluation
from skyrelay.flight.evaluation import evaluate
from skyrelay.problems import InputError
from skyrelay.tracks.errors import score_flights

OLD, NEW = fleet("old", range(3), bend_km=100), fleet("new", range(5, 9), bend_km=100)


def test_evaluate_is_a_top_level_name():
    assert skyrelay.evaluate is evaluate


def test_a_known_error_is_measured_in_every_breakdown():
    figures = evaluate(Seer(OLD, NEW, high_ft=300), NEW).figures
    assert (figures["flights"], figures["queries"]) == (4, 16)
    assert list(figures["by_start"]) == ["take_off", "en_route"]
    assert list(figures["by_route"]) == ["LFPG-LIRF-1"]
    for by in ("by_start", "by_phase", "by_route", "by_look_ahead_min"):
        for group in figures[by].values():
            assert group["model"]["altitude_ft"]["mean"] == approx(300)
            assert group["model"]["position_km"]["mean"] == approx(0, abs=1e-3)
    assert figures["overall"]["great_circle"]["cross_km"]["mean"] > 10
    assert figures["overall"]["nearest_flights"]["cross_km"]["mean"] < 1
    assert json.loads(json.dumps(figures, allow_nan=False))["queries"] == 16


def test_the_model_is_shown_nothing_from_after_the_cut():
    seer = Seer(OLD, NEW)
    queries = evaluate(seer, NEW).queries
    (shown,) = seer.asked
    ends = shown.group_by("flight_id").agg(pl.max("timestamp"), pl.len())
    ends = queries.join(ends, left_on="query_id", right_on="flight_id")
    assert (ends["timestamp"] == ends["asked_at"]).all()
    assert ends.filter(phase="take_off")["len"].to_list() == [2] * 4
    assert not {"route", "landed"} & set(shown.columns)


def test_phases_follow_the_altitude_at_the_cut():
    many = fleet("new", range(5, 20))
    queries = evaluate(Seer(OLD, many), many).queries
    cuts = queries.join(
        many, left_on=["flight_id", "asked_at"], right_on=["flight_id", "timestamp"]
    )
    assert set(cuts["phase"]) == {"take_off", "climb", "cruise", "descent"}
    assert cuts.filter(phase="cruise")["altitude"].min() > 28_000
    assert cuts.filter(pl.col("phase") != "cruise")["altitude"].max() < 28_200


def test_a_gap_in_coverage_is_not_scored():
    gappy = pl.concat([NEW[:60], NEW[120:]]).filter(flight_id="new5")
    figures = evaluate(Seer(OLD, NEW), gappy).figures
    assert figures["overall"]["model"]["position_km"]["mean"] == approx(0, abs=1e-3)


def test_flights_that_cannot_be_scored_are_left_out_with_a_note():
    renamed = OLD.filter(flight_id="old2").with_columns(flight_id=pl.lit("disguised"))
    unfinished, early = flight("unfinished", day=10)[:100], flight("early", day=-1)
    flights = pl.concat([NEW, renamed, unfinished, early])
    result = evaluate(Seer(OLD, flights), flights, since="2024-03-01")
    assert set(result.queries["flight_id"]) == set(NEW["flight_id"])
    assert result.notes == [
        "Left out the flights that began before 2024-03-01 00:00 UTC: 1.",
        "Left out the flights that the model was trained on: 1.",
        "Left out the flights that were not recorded down to their final approach: 1.",
    ]


def test_a_flight_first_seen_in_the_air_is_asked_only_en_route():
    late = flight("late", day=9)[50:]
    assert set(evaluate(Seer(OLD, late), late).queries["start"]) == {"en_route"}


def test_the_training_flights_alone_are_refused():
    with pytest.raises(InputError, match=r"trained on: 3.*train --until"):
        evaluate(Seer(OLD, OLD), OLD)


def test_files_with_nothing_in_the_air_are_refused():
    with pytest.raises(InputError, match="No flight is left"):
        evaluate(Seer(OLD, NEW), NEW.with_columns(latitude=49.0, longitude=2.5, altitude=390.0))


def test_queries_without_an_answer_count_for_no_method():
    result = evaluate(Seer(OLD, NEW.filter(pl.col("flight_id") != "new5")), NEW)
    assert result.errors["method"].value_counts()["count"].to_list() == [12] * 3
    assert "Left out 4 of the queries" in result.notes[-1]


def test_batches_do_not_change_the_result(monkeypatch):
    at_once = evaluate(Seer(OLD, NEW), NEW).per_query()
    monkeypatch.setattr(evaluation, "QUERIES_AT_ONCE", 5)
    in_batches = evaluate(Seer(OLD, NEW), NEW).per_query()
    assert in_batches.equals(at_once)


def test_a_caveat_is_given_once_however_many_batches_there_are(monkeypatch):
    monkeypatch.setattr(evaluation, "QUERIES_AT_ONCE", 5)
    (note,) = evaluate(Seer(NEW, OLD), OLD).notes
    assert "later" in note


def test_each_query_is_given_its_flights_plan_and_one_without_is_given_none(monkeypatch):
    monkeypatch.setattr(evaluation, "QUERIES_AT_ONCE", 8)
    seer, plans = Seer(OLD, NEW), waypoints(NEW.remove(flight_id="new8"))
    queries = evaluate(seer, NEW, plans=plans, weather=era5()).queries
    first, second = seer.told
    assert first["plans"] is second["plans"] and first["weather"] is second["weather"]
    given = first["plans"].of(pl.concat(seer.asked))
    assert set(given["flight_id"]) == set(queries.remove(flight_id="new8")["query_id"])
    for _, route in given.group_by("flight_id"):
        assert route["latitude"].to_list() == plans.filter(flight_id="new5")["latitude"].to_list()


def test_a_plan_filed_under_a_callsign_and_date_finds_its_queries():
    plan = waypoints(NEW.filter(flight_id="new6")).drop("flight_id")
    plan = plan.with_columns(callsign=pl.lit("SKY1"), date=pl.lit("2024-03-07"))
    queries = evaluate(Seer(OLD, NEW), NEW, plans=plan).queries
    assert queries.filter("has_plan")["flight_id"].to_list() == ["new6"] * 4


def test_the_filed_plan_is_compared_on_the_same_queries_and_judged_where_there_was_one():
    result = evaluate(Seer(OLD, NEW), NEW, plans=waypoints(NEW.remove(flight_id="new8")))
    figures = result.figures
    assert {each["path_km"]["queries"] for each in figures["overall"].values()} == {16}
    filed, none = figures["by_plan"]["filed"], figures["by_plan"]["none"]
    assert filed["filed_plan"]["path_km"]["mean"] < 1 < filed["great_circle"]["path_km"]["mean"]
    assert none["filed_plan"] == none["great_circle"]
    assert figures["gain_over"]["filed_plan"]["path_km"]["flights"] == 3
    assert result.notes == ["Found a filed plan for 3 of 4 flights."]
    assert "filed_plan_eta_min" in result.per_query().columns


def test_plans_of_none_of_the_held_out_flights_add_no_baseline():
    result = evaluate(Seer(OLD, NEW), pl.concat([OLD, NEW]), plans=waypoints(OLD))
    assert result.methods == ["model", "nearest_flights", "great_circle"]
    assert result.notes[-1] == "Found a filed plan for 0 of 4 flights."


def test_the_recorded_air_reaches_the_model():
    seer, air = Seer(OLD, NEW), {"u_wind": 20.0, "v_wind": -5.0, "temperature": 220.0}
    evaluate(seer, NEW.with_columns(**air))
    assert seer.asked[0].select(air.keys()).unique().to_dicts() == [air]


def test_draws_around_the_truth_always_hold_it():
    figures = evaluate(Seer(OLD, NEW), NEW, samples=9).figures
    assert figures["overall"]["model"]["eta_inside_80"]["mean"] == 1
    assert figures["calibration"][0.8]["mean"] == 1
    assert "eta_inside_80" not in figures["overall"]["great_circle"]


@pytest.mark.skipif("SKYRELAY_DATA" not in os.environ, reason="SKYRELAY_DATA is not set")
def test_figures_agree_with_the_independent_referee(tmp_path):
    data = Path(os.environ["SKYRELAY_DATA"])
    case = data / "flights/toulouse"
    seen, truth = (pl.read_parquet(case / f"{name}.parquet") for name in ("queries", "truth"))
    ahead = pl.int_range(1, pl.len() + 1).over("flight_id")
    predicted = pl.concat(
        truth.with_columns(
            pl.col("timestamp") + pl.duration(seconds=ahead * (3 - sample)),
            pl.col("latitude") + ahead * 0.004 * (sample - 2),
            pl.col("altitude") - 40 * ahead,
            sample=sample,
        )
        for sample in range(5)
    )
    predicted.write_parquet(tmp_path / "predicted.parquet")
    command = [
        sys.executable,
        "-B",
        data / "referee/score.py",
        case,
        tmp_path / "predicted.parquet",
    ]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["all"]
    ours = score_flights(seen, predicted, truth).select(list(theirs)).mean().row(0, named=True)
    assert ours == approx(theirs, abs=0.005)
