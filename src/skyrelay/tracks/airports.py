"""The world's airports, by ICAO or IATA code and by place."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from skyrelay.problems import InputError
from skyrelay.tracks.geodesy import Floats, unit_vectors


@dataclass(frozen=True)
class Airport:
    icao: str
    name: str
    latitude: float
    longitude: float
    elevation_ft: float


class Atlas:
    """Every airport as arrays, in one order."""

    def __init__(self) -> None:
        from scipy.spatial import KDTree

        rows = _rows()
        self.icao = rows["icao"].to_list()
        self.place = unit_vectors(rows["lat"].to_numpy(), rows["lon"].to_numpy())
        self.elevation_ft = rows["elevation"].to_numpy()
        self.size = rows.select(_size()).to_series().to_numpy()
        self._tree = KDTree(self.place)

    def nearest(self, places: Floats, count: int) -> NDArray[np.intp]:
        """For each place, the numbers of the `count` nearest airports, nearest first."""
        if not len(places):
            return np.empty((0, count), np.intp)
        return self._tree.query(places, count)[1].reshape(-1, count)


def _size() -> pl.Expr:
    """0 for a strip or air base, 1 for a minor airport and 2 for a major one.

    The list gives no sizes, but airlines only serve airports that have both codes.
    """
    named = pl.col("name").str.contains
    strip = (pl.col("iata") == "") | pl.col("icao").str.starts_with("_") | named("Air Base")
    return pl.when(strip).then(0).when(named("International")).then(2).otherwise(1)


@cache
def atlas() -> Atlas:
    """The atlas, built on first use."""
    return Atlas()


@cache
def _rows() -> pl.DataFrame:
    """The file that `airportsdata.load` reads, in a tenth of its time."""
    text, numbers = ("icao", "iata", "name"), ("elevation", "lat", "lon")
    schema = dict.fromkeys(text, pl.String()) | dict.fromkeys(numbers, pl.Float64())
    content = files("airportsdata").joinpath("airports.csv").read_bytes()
    return pl.read_csv(content, infer_schema=False).select(*schema).cast(pl.Schema(schema))


@cache
def _numbers() -> dict[str, int]:
    codes = (enumerate(_rows()[kind].to_list()) for kind in ("iata", "icao"))
    return {code: number for number, code in chain(*codes) if code}


def airport_number(code: str) -> int | None:
    """Where the airport with this ICAO or IATA code stands in the atlas, if it is known."""
    return _numbers().get(code.strip().upper())


def airport(code: str) -> Airport:
    """The airport with this ICAO or IATA code, in any letter case."""
    number = airport_number(code)
    if number is None:
        raise InputError(
            f"Unknown airport {code!r}: give an ICAO code (LFPG) or an IATA code (CDG)."
        )
    row = _rows().row(number, named=True)
    return Airport(row["icao"], row["name"], row["lat"], row["lon"], row["elevation"])
