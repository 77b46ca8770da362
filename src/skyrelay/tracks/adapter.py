"""Lets the `traffic` library predict with a skyrelay model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import polars as pl

from skyrelay.problems import InputError

if TYPE_CHECKING:
    from traffic.core import Flight


class Predicts(Protocol):
    def predict(self, flights: pl.DataFrame, /) -> pl.DataFrame: ...


@dataclass(frozen=True)
class TrafficMethod:
    """For `flight.predict(method=TrafficMethod(predictor))`."""

    predictor: Predicts
    destination: str | None = None  # in place of the flight's own

    def predict(self, flight: Flight) -> Flight:
        """The best estimate of the rest of the flight, under the same identity."""
        from skyrelay.tracks.reading import read_records

        records = read_records(flight)
        name = records["flight_id"][-1]
        if self.destination:
            records = records.with_columns(destination=pl.lit(self.destination))
        future = self.predictor.predict(records.filter(flight_id=name))
        if future.is_empty():
            raise InputError(f"{name}: there is nothing to predict. Give a flight in the air.")
        best = future.filter(sample=0).drop("sample").to_pandas()
        best["timestamp"] = best["timestamp"].dt.as_unit("ns")
        carried = flight.data.columns.intersection(["flight_id", "icao24", "callsign"])
        known = {c: flight.data[c].dropna().iloc[-1] for c in carried if flight.data[c].count()}
        return type(flight)(best.assign(**known))
