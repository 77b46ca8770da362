"""Flightradar24's playback JSON."""

import polars as pl

from skyrelay.tracks.reading.document import Document, dig, labelled, tabulate
from skyrelay.tracks.reading.formats import Format

FLIGHT = ("result", "response", "data", "flight")


def recognises(document: Document) -> bool:
    return isinstance(dig(document.json, *FLIGHT, "track"), list)


def read(document: Document) -> pl.DataFrame:
    flight = dig(document.json, *FLIGHT)
    points = tabulate(
        flight["track"],
        timestamp=["timestamp"],
        latitude=["latitude"],
        longitude=["longitude"],
        altitude_ft=["altitude", "feet"],
        groundspeed_kt=["speed", "kts"],
        vertical_rate_fpm=["verticalSpeed", "fpm"],
        track=["heading"],
    )
    return labelled(
        points,
        callsign=dig(flight, "identification", "callsign"),
        typecode=dig(flight, "aircraft", "model", "code"),
        icao24=dig(flight, "aircraft", "identification", "modes"),
        registration=dig(flight, "aircraft", "identification", "registration"),
        origin=dig(flight, "airport", "origin", "code", "icao"),
        destination=dig(flight, "airport", "destination", "code", "icao"),
    )


FORMAT = Format("Flightradar24 playback", recognises, read)
