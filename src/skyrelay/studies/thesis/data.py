"""The flights of the experiment: whole ones, on one route, split as they were given."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from skyrelay.flight.predictor import FEWEST_FLIGHTS
from skyrelay.problems import InputError
from skyrelay.studies.fleet import Fleet
from skyrelay.tracks.logbook import one_row_each
from skyrelay.tracks.reading import read_flights
from skyrelay.tracks.recognition import recorded_in
from skyrelay.tracks.routes import label_routes

TRAIN, TEST = "Training", "Test"
MOST_ROUTES_NAMED = 8


@dataclass(frozen=True)
class Recordings:
    """Cleaned training and test flights, and what to call them."""

    train: pl.DataFrame
    test: pl.DataFrame
    source: str

    @classmethod
    def simulated(cls, fleet: Fleet) -> Self:
        return cls(read_flights(fleet.train), read_flights(fleet.test), "Simulated flights")


@dataclass(frozen=True)
class Selection:
    """The whole flights of every route, with `split` and `route` columns, and the route chosen."""

    points: pl.DataFrame
    route: str
    notes: list[str]

    def on_route(self, split: str) -> pl.DataFrame:
        return self.points.filter(split=split, route=self.route)


def select(recordings: Recordings, route: str | None) -> Selection:
    """Choose a route by its label or number; by default, the one with most training flights."""
    repeated = recorded_in(recordings.test, recordings.train)
    unseen = recordings.test.filter(~pl.col("flight_id").is_in(repeated))
    # Two files may well number their flights alike.
    points = pl.concat(
        [
            table.with_columns(flight_id=f"{split} " + pl.col("flight_id"), split=pl.lit(split))
            for split, table in ((TRAIN, recordings.train), (TEST, unseen))
        ],
        how="diagonal",
    )
    flights = one_row_each(points)
    whole = flights.filter("departs", "arrives", pl.col("points") > 2)
    left_out = {
        "test flights that are training flights too": len(repeated),
        "flights that were not recorded from take-off to final approach": len(flights) - len(whole),
    }
    notes = [f"Left out the {kind}: {count:,}." for kind, count in left_out.items() if count]
    points = points.join(whole, on="flight_id", how="semi", maintain_order="left")
    try:
        if points.filter(split=TRAIN).is_empty():
            raise InputError("there is no whole training flight. Give flights between airports.")
        points = label_routes(points)
        return Selection(points, _chosen(points, route), notes)
    except InputError as problem:
        raise InputError(" ".join([f"{recordings.source}: {problem}", *notes])) from None


def route_counts(points: pl.DataFrame) -> pl.DataFrame:
    """Each `route` with its numbers of `train` and `test` flights, the commonest first."""
    split = pl.col("split")
    return (
        points.unique("flight_id")
        .group_by("route")
        .agg(train=(split == TRAIN).sum(), test=(split == TEST).sum())
        .sort("train", "route", descending=[True, False])
    )


def _chosen(points: pl.DataFrame, wanted: str | None) -> str:
    counts, label = route_counts(points), pl.col("route")
    choices = ", ".join(
        f"{name} ({train} + {test})" for name, train, test in counts[:MOST_ROUTES_NAMED].rows()
    )
    remedy = f"Routes, with their training + test flights: {choices}."
    if wanted is not None:
        counts = counts.filter((label == wanted) | label.str.ends_with(f"-{wanted}"))
    if counts.is_empty():
        raise InputError(f"there is no route {wanted}. {remedy}")
    name, train, test = counts.row(0)
    if train < FEWEST_FLIGHTS or not test:
        raise InputError(
            f"route {name} needs {FEWEST_FLIGHTS} training flights and a test flight. "
            f"Give more flights, or another --route. {remedy}"
        )
    if points.filter(route=name).n_unique(["origin", "destination"]) > 1:
        raise InputError(
            f"the flights labelled as route {name} join several pairs of airports. "
            "Give the flights of one pair, or remove the column of labels."
        )
    return name
