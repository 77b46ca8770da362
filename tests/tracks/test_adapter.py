"""Against the real `traffic` package."""

import polars as pl
import pytest
import toy_airline
from recordings import POINT, assert_same_points, in_the_air

from skyrelay import read_flights
from skyrelay.tracks.adapter import TrafficMethod
from skyrelay.tracks.export import write_table

FLIGHT = in_the_air(icao24="3944e1", callsign="AFR12")


class Oracle:
    """Answers with the rest of FLIGHT, and notes what it was asked."""

    def predict(self, flights):
        self.asked = read_flights(flights)
        rest = FLIGHT.filter(pl.col("timestamp") > self.asked["timestamp"].max())
        return rest.select(*POINT, flight_id=pl.lit(self.asked["flight_id"][0]), sample=0)


def test_traffic_predicts_with_a_predictor(traffic_core):
    oracle = Oracle()
    future = traffic_core.Flight(FLIGHT[:100].to_pandas()).predict(
        method=TrafficMethod(oracle, "MAD")
    )
    assert set(oracle.asked["destination"]) == {"LEMD"}
    assert (future.callsign, future.icao24) == ("AFR12", "3944e1")
    assert future.stop == FLIGHT["timestamp"][-1]
    assert len(future.resample("1min")) > 30


def test_traffic_predicts_with_a_trained_model(traffic_core, predictor):
    seen, rest = toy_airline.cut(toy_airline.flights([40]).filter(callsign="SKY1"), 60)
    future = traffic_core.Flight(seen.to_pandas()).predict(method=TrafficMethod(predictor))
    assert future.flight_id == "SKY1-40"
    assert future.data["latitude"].iloc[-1] == pytest.approx(rest["latitude"][-1], abs=0.1)
    assert abs(future.stop - rest["timestamp"][-1]).total_seconds() < 900


def test_flights_and_collections_are_read(traffic_core):
    for kind in traffic_core.Flight, traffic_core.Traffic:
        assert_same_points(read_flights(kind(FLIGHT.to_pandas())), FLIGHT)


CSV = {"parse_dates": ["timestamp"], "dtype": {"flight_id": str, "icao24": str}}


@pytest.mark.parametrize(("name", "how"), [("a.parquet", {}), ("a.csv", CSV)])
def test_traffic_opens_our_tables(traffic_core, name, how, tmp_path):
    points = read_flights(FLIGHT)
    write_table(points, tmp_path / name)
    [flight] = traffic_core.Traffic.from_file(tmp_path / name, **how)
    assert flight.flight_id == points["flight_id"][0]
    assert flight.icao24 == "3944e1"
    assert flight.duration == points["timestamp"][-1] - points["timestamp"][0]
