import json

import polars as pl
import pytest
import toy_airline
from pytest import approx
from typer.testing import CliRunner

from skyrelay.cli import app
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


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--since", "2030-01-01"], r"days\.csv: No flight is left.*began before 2030"),
        (["--since", "last week"], "is not a time"),
        (["--out", "errors.kml"], r"errors\.kml.*\.csv"),
        (["--report", "page.pdf"], r"page\.pdf.*\.html"),
    ],
)
def test_mistakes_are_explained(model, days, options, message):
    with pytest.raises(InputError, match=message):
        run(model, days, *options)
