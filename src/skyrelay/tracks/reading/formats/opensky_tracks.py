"""A reply from OpenSky's REST `/tracks`: one aircraft's waypoints, in metres."""

import polars as pl

from skyrelay.tracks.reading.document import Document, dig, labelled, tabulate
from skyrelay.tracks.reading.formats import Format


def recognises(document: Document) -> bool:
    return isinstance(dig(document.json, "path"), list)


def read(document: Document) -> pl.DataFrame:
    reply = document.json
    points = tabulate(
        reply["path"], time=[0], lat=[1], lon=[2], altitude_m=[3], track=[4], onground=[5]
    )
    return labelled(points, icao24=reply.get("icao24"), callsign=reply.get("callsign"))


FORMAT = Format("OpenSky track", recognises, read)
