from dataclasses import replace

import polars as pl
import pytest
from toy_airline import flights

from skyrelay import Predictor
from skyrelay.flight.history import thinned


@pytest.fixture
def taught(predictor, monkeypatch, skyrelay):
    """Collects the flights that training is given, and lends it the toy model's weights."""
    given = []

    def train(points, **options):
        given.extend(points.whole()["flight_id"].unique())
        return replace(predictor, history=thinned(points.whole()))

    monkeypatch.setattr(Predictor, "train", train)
    flights(range(32)).write_parquet("all.parquet")
    return given


def test_it_writes_a_model_and_says_what_the_held_out_flights_showed(skyrelay, taught):
    code, out, err = skyrelay("train", "all.parquet", "--out", "m", "--until", "2024-03-31")
    assert code == 0
    assert len(taught) == Predictor.load("m").history["flight_id"].n_unique() == 120
    assert "had not ended by 2024-03-31 00:00 UTC: 8" in err
    assert "Fine-tuning changed the held-out error by" in out
    assert "on 18 held-out flights" in out


def test_it_can_be_limited_to_one_route(skyrelay, taught):
    assert skyrelay("train", "all.parquet", "--out", "m", "--route", "EDDM-LIRF-1")[0] == 0
    assert pl.Series(taught).str.slice(0, 4).unique().to_list() == ["SKY3"]


def test_an_unknown_route_is_answered_with_those_that_there_are(skyrelay, taught):
    code, _, err = skyrelay("train", "all.parquet", "--out", "m", "--route", "9")
    assert code == 1
    assert "EDDM-LIRF-1" in err
