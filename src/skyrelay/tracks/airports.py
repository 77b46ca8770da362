"""The world's airports, by ICAO or IATA code."""

from dataclasses import dataclass
from functools import cache

import airportsdata

from skyrelay.problems import InputError


@dataclass(frozen=True)
class Airport:
    icao: str
    name: str
    latitude: float
    longitude: float
    elevation_ft: float


@cache
def _by_code() -> dict[str, Airport]:
    rows = airportsdata.load().values()
    return {
        code: Airport(row["icao"], row["name"], row["lat"], row["lon"], row["elevation"])
        for kind in ("iata", "icao")
        for row in rows
        if (code := row[kind])
    }


def airport(code: str) -> Airport:
    """The airport with this ICAO or IATA code, in any letter case."""
    if found := _by_code().get(code.strip().upper()):
        return found
    raise InputError(f"Unknown airport {code!r}: give an ICAO code (LFPG) or an IATA code (CDG).")
