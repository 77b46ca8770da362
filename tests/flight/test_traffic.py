import numpy as np
import polars as pl
import pytest
from airways import flight
from toy_airline import assert_same_answer, cut, errors, flights

TRAFFIC = flights(range(40, 50))
# SKY2 leaves Paris an hour after SKY1, which is then still in the air.
SEEN = cut(TRAFFIC.filter(callsign="SKY2"), 2)[0]
ONE = SEEN.filter(flight_id="SKY2-45")
NOW = ONE["timestamp"][-1]


@pytest.mark.parametrize("hours_ahead", [(2.5, 5), (0.9, 1.4)], ids=["landed", "in the air"])
def test_aircraft_ahead_show_the_way_to_an_airport_that_training_never_saw(predictor, hours_ahead):
    def to_madrid(name, hours):
        points = flight(name, "LFPG", "LEMD", day=45 - hours / 24, bend_km=120)
        return points.with_columns(callsign=pl.lit(name)).drop("icao24")

    ahead = pl.concat(to_madrid(f"SKY1{n}", x) for n, x in enumerate(np.linspace(*hours_ahead, 6)))
    seen, truth = cut(to_madrid("SKY9", 0), 2)
    without, with_it = (
        errors(seen, predictor.forecast(seen, traffic=x).points, truth) for x in (None, ahead)
    )
    assert with_it["path_km"] < 0.5 * without["path_km"]


def test_later_rows_change_nothing_not_even_through_cleaning(predictor):
    # SKY1 jumps aside just before the question. Only its later rows show which side is right.
    aside = (pl.col("flight_id") == "SKY1-45") & (
        pl.col("timestamp") > NOW - pl.duration(minutes=5)
    )
    traffic = TRAFFIC.with_columns(
        pl.when(aside).then(pl.col("latitude") + 3).otherwise("latitude")
    )
    among = predictor.predict(SEEN, traffic=traffic).filter(flight_id="SKY2-45")
    assert_same_answer(
        among, predictor.predict(ONE, traffic=traffic.filter(pl.col("timestamp") <= NOW))
    )


def test_the_asked_aircraft_is_left_out_under_whatever_id(predictor):
    seen = cut(TRAFFIC.filter(flight_id="SKY2-45"), 100)[0]
    twin = TRAFFIC.filter(flight_id="SKY2-45").with_columns(flight_id=pl.lit("twin"))
    others = TRAFFIC.remove(flight_id="SKY2-45")
    assert_same_answer(
        predictor.predict(seen, traffic=pl.concat([others, twin])),
        predictor.predict(seen, traffic=others),
    )


def test_traffic_that_repeats_the_training_flights_or_is_later_or_empty_changes_nothing(predictor):
    for traffic in (flights(range(30)), flights([70]), TRAFFIC.clear()):
        assert_same_answer(predictor.predict(ONE, traffic=traffic), predictor.predict(ONE))
