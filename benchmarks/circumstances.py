"""Gaps, hidden destinations, weather and filed plans: the figures of docs/accuracy.md.

    SKYRELAY_DATA=folder python benchmarks/circumstances.py [--models FOLDER] [PART ...]

`--models` reuses the seed-0 models of the referee's check.py. The fleet is simulated.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import polars as pl

from skyrelay import Predictor, evaluate, read_flights
from skyrelay.studies.fleet import simulate_fleet
from skyrelay.studies.fleet.grid import weather_grid
from skyrelay.tracks.geodesy import km_between
from skyrelay.tracks.track import tracks_by

FLIGHTS = Path(os.environ["SKYRELAY_DATA"]) / "flights"
HOLE_S, MOST_HOLES = 1200, 400
TIME = pl.col("timestamp").dt.epoch("s")
START, END = TIME.min().over("flight_id"), TIME.max().over("flight_id")


def model(case: str, folder: Path) -> Predictor:
    saved = folder / f"{case}-0.skyrelay"
    return (
        Predictor.load(saved)
        if saved.exists()
        else Predictor.train(FLIGHTS / case / "train.parquet")
    )


def with_chance(points: pl.DataFrame, seed: int) -> pl.DataFrame:
    """With a column `chance`: one uniform random number a flight."""
    number = points["flight_id"].rle_id().to_numpy()
    return points.with_columns(chance=np.random.default_rng(seed).random(number[-1] + 1)[number])


def gaps(folder: Path) -> None:
    """Cut a 20-minute hole at random in each later flight, and score the points that it hid."""
    for case in sorted(path.parent.name for path in FLIGHTS.glob("*/later.parquet")):
        points = with_chance(read_flights(FLIGHTS / case / "later.parquet"), 0).filter(
            END - START > HOLE_S + 240
        )
        begins = START + 120 + pl.col("chance") * (END - START - HOLE_S - 240)
        points = points.with_columns(hidden=TIME.is_between(begins, begins + HOLE_S)).filter(
            pl.col("hidden").any().over("flight_id")
        )
        points = points.filter(pl.col("flight_id").rle_id() < MOST_HOLES)
        shown, truth = points.remove("hidden"), tracks_by(points.filter("hidden"))
        errors = []
        for table in (model(case, folder).fill(shown), shown):
            # Cleaning may split a flight at its hole; the parts keep the id as their track's.
            tracks = tracks_by(table.sort("track_id", "timestamp"), "track_id")
            ids = dict(points.select("flight_id", "track_id").unique().rows())
            guesses = [(tracks[ids[name]].at(true.time_s), true) for name, true in truth.items()]
            errors.append(
                np.mean(
                    [
                        (
                            km_between(a.places, b.places).mean(),
                            np.abs(a.altitude_ft - b.altitude_ft).mean(),
                        )
                        for a, b in guesses
                    ],
                    axis=0,
                )
            )
        (km, ft), (straight_km, straight_ft) = errors
        print(
            f"{case}: {len(truth)} holes, {km:.1f} km ({km / straight_km:.2f} of straight), "
            f"{ft:.0f} ft ({ft / straight_ft:.2f})"
        )


def destinations(folder: Path) -> None:
    """Ask later flights at random moments, with their destinations hidden."""
    paris = read_flights(FLIGHTS / "regions" / "paris.parquet")
    cut = paris.select(START.quantile(0.75)).item()
    cases = {
        "paris": (Predictor.train(paris.filter(cut > END)), paris.filter(cut <= START)),
        "hong_kong": (
            model("hong_kong", folder),
            read_flights(FLIGHTS / "hong_kong" / "later.parquet"),
        ),
    }
    for name, (predictor, later) in cases.items():
        asked = pl.concat(
            with_chance(later, seed)
            .filter(START + 120 + 0.9 * pl.col("chance") * (END - START - 120) >= TIME)
            .with_columns(pl.format("{}/{}", "flight_id", pl.lit(seed)).alias("flight_id"))
            for seed in range(5)
        )
        truth = asked.group_by("flight_id").agg(true=pl.last("destination"))
        rows = predictor.forecast(asked.drop("destination", "landed")).summary.join(
            truth, "flight_id"
        )
        named, arrives = rows.drop_nulls("destination"), rows.drop_nulls("true")
        print(
            f"{name}: {rows.height} queries, {arrives.height} of arrivals; "
            f"an airport is named for {named.height}, "
            f"rightly for {(named['destination'] == named['true']).sum()}, "
            f"and for {named['true'].null_count()} that did not land here"
        )


def fleet(folder: Path) -> None:
    """One model, trained with both, is asked from take-off with and without each."""
    simulated = simulate_fleet()
    known = {"weather": weather_grid(simulated), "plans": simulated.plans}
    predictor = Predictor.train(simulated.train, **known)
    for given in ((), ("weather",), ("plans",), ("weather", "plans")):
        figures = evaluate(
            predictor, simulated.test, **{name: known[name] for name in given}
        ).figures
        for method, errors in figures["by_start"]["take_off"].items():
            means = {
                name: round(errors[name]["mean"], 2)
                for name in ("position_km", "path_km", "altitude_ft", "eta_min")
            }
            print(f"simulated fleet, given {given}, {method}: {means}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gaps, destinations, fleet)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--models", type=Path, default=Path())
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.models)
