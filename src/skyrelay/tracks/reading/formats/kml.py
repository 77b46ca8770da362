"""KML from Flightradar24, FlightAware and ADS-B Exchange: always metres, longitude first."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.reading.document import Document, NotTracksError
from skyrelay.tracks.reading.formats import Format

HEADINGS = ("timestamp", "longitude", "latitude", "altitude (m)")
LABELS = ("callsign", "registration", "origin", "destination")


def recognises(document: Document) -> bool:
    return document.xml is not None and document.xml.tag == "kml"


def read(document: Document) -> pl.DataFrame:
    root = document.xml
    assert root is not None
    title = root.findtext("Document/name", "").strip()
    rows = [
        (when, *(*re.split(r"[\s,]+", place.strip()), None, None)[:3], *_labels(placemark, title))
        for placemark in root.iter("Placemark")
        for when, place in _timed_places(placemark)
    ]
    if not rows:
        raise NotTracksError(
            "the KML has no positions with times. Export the track with its times."
        )
    return pl.DataFrame(rows, dict.fromkeys((*HEADINGS, *LABELS), pl.String), orient="row")


def _timed_places(placemark: Element) -> Iterator[tuple[str | None, str]]:
    """Geometry without a time, such as an airport's pin or a drawn trail, is not track."""
    for track in placemark.iter("Track"):
        times, places = track.findall("when"), track.findall("coord")
        if len(times) != len(places):
            raise InputError(
                f"a track has {len(times)} times for {len(places)} positions. Fetch it again."
            )
        yield from ((when.text, at.text or "") for when, at in zip(times, places, strict=True))
    when, place = placemark.findtext("TimeStamp/when"), placemark.findtext("Point/coordinates")
    if when and place:
        yield when, place


def _labels(placemark: Element, title: str) -> tuple[str | None, ...]:
    """The values of LABELS, from wherever each site puts them."""
    name = placemark.findtext("name", "").strip()
    if placemark.find("Point") is not None:  # Flightradar24: "VB7083/VIV7083"
        return title.rpartition("/")[2].strip("- "), None, None, None
    if route := re.fullmatch(r"\s*(\w{3,4}) - (\w{3,4})\s*", placemark.findtext("description", "")):
        return name, None, *route.groups()  # FlightAware
    if re.fullmatch(r"[A-Z]{3}\d\w{0,4}", name):
        return name, None, None, None
    return None, name, None, None  # ADS-B Exchange


FORMAT = Format("KML", recognises, read)
