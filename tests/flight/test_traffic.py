from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from airways import flight
from toy_airline import assert_same_answer, cut, flights

TRAFFIC = flights(range(40, 50))
# SKY2 leaves Paris an hour after SKY1, which is then still in the air.
SEEN = cut(TRAFFIC.filter(callsign="SKY2"), 2)[0]
ONE = SEEN.filter(flight_id="SKY2-45")
NOW = ONE["timestamp"][-1]


@pytest.mark.parametrize("hours_ahead", [(2.5, 5), (0.5, 1.45)], ids=["landed", "in the air"])
def test_aircraft_ahead_show_todays_wind(predictor, hours_ahead):
    def landing(speed_km_s):
        ahead = [
            flight(f"t{n}", day=45 + (1 - hours) / 24, bend_km=-60, speed_km_s=speed_km_s)
            .with_columns(callsign=pl.lit(f"SKY1{n}"))
            .drop("icao24")
            for n, hours in enumerate(np.linspace(*hours_ahead, 6))
        ]
        return predictor.forecast(ONE, traffic=pl.concat(ahead)).summary["landing_time"][0]

    # These two speeds are half an hour apart over the whole way.
    assert timedelta(minutes=8) < landing(0.15) - landing(0.2) < timedelta(minutes=35)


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
