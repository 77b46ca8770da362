import json
from datetime import timedelta

import polars as pl
import pytest
from airways import Seer, fleet, flight, passes
from pytest import approx

from skyrelay.flight.evaluation import evaluate
from skyrelay.problems import InputError

OLD, NEW = fleet("old", range(3), bend_km=100), fleet("new", range(5, 9), bend_km=100)


def test_regional_traffic_is_scored_minute_by_minute_beside_a_straight_line():
    result = evaluate(Seer(passes(OLD), NEW, high_ft=300), passes(NEW))
    bands = result.figures["by_look_ahead_min"]
    assert list(bands) == list(range(1, 11))
    assert list(bands[10]) == ["model", "straight_line"]
    assert bands[10]["model"]["altitude_ft"]["mean"] == approx(300)
    assert bands[10]["model"]["altitude_ft"]["queries"] == len(result.queries)
    near_km, far_km = (bands[end]["straight_line"]["cross_km"]["mean"] for end in (2, 10))
    assert far_km > 10 * near_km > 0
    assert "10min ahead, with no destination" in result.notes[0]


def test_no_landing_figure_is_given_for_a_horizon():
    result = evaluate(Seer(OLD, NEW), NEW, horizon="5min", samples=4)
    for written in (json.dumps(result.figures, allow_nan=False), str(result.per_query().columns)):
        assert "energy_km" in written and "eta_" not in written and "arrived" not in written
    assert (result.figures["horizon_min"], result.notes) == (5, [])


def test_a_horizon_withholds_the_destination():
    seer = Seer(OLD, NEW)
    evaluate(seer, NEW, horizon="5min")
    assert seer.asked[0]["destination"].is_null().all()
    assert seer.told[0]["horizon"] == timedelta(minutes=5)


def test_a_short_track_counts_as_far_as_it_goes_and_a_glimpse_not_at_all():
    short, glimpse = (
        passes(flight("short", day=10), 30, 43),
        passes(flight("brief", day=11), 30, 35),
    )
    flights = pl.concat([passes(NEW), short, glimpse])
    result = evaluate(Seer(OLD, flights), flights)
    bands = result.figures["by_look_ahead_min"]
    assert [bands[end]["model"]["path_km"]["flights"] for end in (2, 10)] == [5, 4]
    assert result.notes == [
        "Of 6 held-out flights 0 are seen to land, so the model is asked 10min ahead, "
        "with no destination.",
        "Left out the flights that were seen for less than 3 minutes: 1.",
    ]


@pytest.mark.parametrize(("first", "phase"), [(5, "climb"), (70, "level"), (145, "descent")])
def test_the_phase_of_a_pass_is_that_of_its_last_minute(first, phase):
    heard = passes(NEW, first, first + 30)
    assert set(evaluate(Seer(OLD, NEW), heard).queries["phase"]) == {phase}


def test_a_few_landings_among_overflights_are_scored_on_request():
    flights = pl.concat([passes(NEW), flight("lands", day=10)])
    usual = evaluate(Seer(OLD, flights), flights)
    assert usual.figures["flights"] == 5 and "--horizon landing" in usual.notes[0]
    landings = evaluate(Seer(OLD, flights), flights, horizon="landing").figures
    assert landings["overall"]["model"]["eta_min"]["flights"] == 1


def test_half_of_the_flights_landing_is_a_region_only_if_the_others_have_no_destination():
    landing, lost = fleet("lands", range(10, 14)), passes(NEW)
    region = pl.concat([landing, lost])
    patchy = pl.concat([landing, lost.with_columns(destination=pl.lit("LIRF"))])
    assert evaluate(Seer(OLD, region), region).horizon == timedelta(minutes=10)
    assert evaluate(Seer(OLD, patchy), patchy).horizon is None


def test_a_model_that_saw_no_landing_is_asked_to_a_horizon_even_about_whole_flights():
    assert evaluate(Seer(passes(OLD), NEW), NEW).methods == ["model", "straight_line"]


@pytest.mark.parametrize(
    ("horizon", "message"), [("2h", "30 minutes ahead at most"), ("5s", "within the horizon")]
)
def test_a_horizon_that_cannot_be_scored_is_refused(horizon, message):
    with pytest.raises(InputError, match=message):
        evaluate(Seer(OLD, NEW), NEW, horizon=horizon)
