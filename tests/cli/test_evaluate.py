import json

import polars as pl
import pytest
import toy_airline
from airways import waypoints
from pytest import approx
from typer.testing import CliRunner

from skyrelay.cli import app
from skyrelay.flight.predictor import Predictor
from skyrelay.problems import InputError


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    """The model's last day and the three after it."""
    path = tmp_path_factory.mktemp("flights") / "days.csv"
    toy_airline.flights(range(29, 33)).write_csv(path)
    return path


def run(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)


def test_tables_go_to_stdout_and_notes_to_stderr(model, days):
    result = run(model, days)
    for word in ("Look-ahead", "Cruise", "LFPG-LIRF-1", "Nearest flights", "12 held-out flights"):
        assert word in result.stdout
    assert "the model was trained on: 4" in result.stderr


def test_the_json_the_table_and_the_page_tell_of_the_same_queries(model, days, tmp_path):
    table, page = tmp_path / "errors.csv", tmp_path / "page.html"
    options = ["--since", "2024-04-01", "--samples", 9, "--json", "--out", table, "--report", page]
    figures = json.loads(run(model, days, *options).stdout)
    errors, overall = pl.read_csv(table), figures["overall"]
    assert (figures["flights"], figures["queries"]) == (8, len(errors))
    assert overall["model"]["energy_km"]["mean"] == approx(errors["energy_km"].mean())
    assert overall["great_circle"]["path_km"]["mean"] == approx(
        errors["great_circle_path_km"].mean()
    )
    assert overall["model"]["path_km"]["mean"] < overall["great_circle"]["path_km"]["mean"] / 2
    assert "8 held-out flights" in page.read_text(encoding="utf-8")


def test_traffic_reaches_the_model_and_the_nearest_flights_alone(model, days):
    without, informed = (
        json.loads(run(model, days, "--json", *more).stdout)["overall"]
        for more in ([], ["--traffic", days])
    )
    changed = [method for method in without if without[method] != informed[method]]
    assert changed == ["model", "nearest_flights"]


def test_a_horizon_is_printed_by_look_ahead_beside_a_straight_line(model, days):
    printed = run(model, days, "--horizon", "10min").stdout
    assert "9-10 min (12)" in printed and "Straight line" in printed
    assert "Landing" not in printed and "arrive" not in printed


def test_plans_reach_the_model_and_add_a_baseline(model, days, tmp_path):
    waypoints(pl.read_csv(days)).write_csv(tmp_path / "plans.csv")
    without, planned = (
        json.loads(run(model, days, "--json", *more).stdout)["overall"]
        for more in ([], ["--plans", tmp_path / "plans.csv"])
    )
    changed = [method for method in planned if planned[method] != without.get(method)]
    assert changed == ["model", "filed_plan"]


def test_train_ends_with_a_summary_that_uses_its_plans(predictor, tmp_path, monkeypatch):
    monkeypatch.setattr(Predictor, "train", lambda *_, **__: predictor)
    flights, plans, out = (tmp_path / name for name in ("a.parquet", "b.parquet", "c.skyrelay"))
    predictor.history.write_parquet(flights)
    waypoints(predictor.history).write_parquet(plans)
    arguments = ["train", flights, "--plans", plans, "--out", out]
    assert "Filed plan" in CliRunner().invoke(app, list(map(str, arguments))).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--since", "2030-01-01"], r"days\.csv: No flight is left.*began before 2030"),
        (["--since", "last week"], "is not a time"),
        (["--horizon", "soon"], "is not a length of time"),
        (["--out", "errors.kml"], r"errors\.kml.*\.csv"),
        (["--report", "page.pdf"], r"page\.pdf.*\.html"),
    ],
)
def test_mistakes_are_explained(model, days, options, message):
    with pytest.raises(InputError, match=message):
        run(model, days, *options)
