import re

import polars as pl
from typer.testing import CliRunner

from skyrelay.cli import app, walkthrough
from skyrelay.flight.predictor import Predictor
from skyrelay.flight.training import Effort


def test_the_sample_is_small():
    assert walkthrough.SAMPLE.stat().st_size < 1e6


def test_the_demo_trains_on_earlier_flights_and_ends_by_naming_its_page(tmp_path, monkeypatch):
    to_istanbul = tmp_path / "sample.parquet"
    pl.read_parquet(walkthrough.SAMPLE).filter(destination="LTBA").write_parquet(to_istanbul)
    monkeypatch.setattr(walkthrough, "SAMPLE", to_istanbul)
    monkeypatch.setattr(walkthrough, "EFFORT", Effort(questions=1000, updates=500, iterations=0))

    result = CliRunner().invoke(app, ["demo", "--out", tmp_path / "demo"], catch_exceptions=False)

    assert "Great circle" in result.stdout
    # The recorded flights from Paris take about three hours.
    assert "21:30" < re.search(r"lands in Istanbul at (\S+)", result.stdout)[1] < "22:30"
    page = tmp_path / "demo" / "predictions.html"
    assert page.exists() and result.stdout.rstrip().endswith(str(page))
    history = Predictor.load(tmp_path / "demo" / "europe.skyrelay").history
    assert history["timestamp"].max() < walkthrough.SPLIT
