"""The world's airports, by ICAO or IATA code and by place."""

from dataclasses import dataclass
from functools import cache

import airportsdata
import numpy as np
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
        self.icao = [row["icao"] for row in rows]
        self.place = unit_vectors([row["lat"] for row in rows], [row["lon"] for row in rows])
        self.elevation_ft = np.array([row["elevation"] for row in rows], float)
        self.size = np.array([_size(row) for row in rows])
        self._tree = KDTree(self.place)

    def nearest(self, places: Floats, count: int) -> NDArray[np.intp]:
        """For each place, the numbers of the `count` nearest airports, nearest first."""
        return self._tree.query(places, k=range(1, count + 1))[1]


def _size(row: airportsdata.Airport) -> int:
    """0 for a strip or air base, 1 for a minor airport and 2 for a major one.

    The list gives no sizes, but airlines only serve airports that have both codes.
    """
    if not row["iata"] or row["icao"].startswith("_") or "Air Base" in row["name"]:
        return 0
    return 2 if "International" in row["name"] else 1


@cache
def atlas() -> Atlas:
    """The atlas, built on first use."""
    return Atlas()


@cache
def _rows() -> list[airportsdata.Airport]:
    return list(airportsdata.load().values())


@cache
def _numbers() -> dict[str, int]:
    iata = {row["iata"]: number for number, row in enumerate(_rows()) if row["iata"]}
    return iata | {row["icao"]: number for number, row in enumerate(_rows())}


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
    row = _rows()[number]
    return Airport(row["icao"], row["name"], row["lat"], row["lon"], row["elevation"])
