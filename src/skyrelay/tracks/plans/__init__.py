"""Flight plans: waypoints in order, and which flight each belongs to."""

from typing import Any

import polars as pl

from skyrelay.tracks.plans.matching import Plans
from skyrelay.tracks.plans.waypoints import waypoints_in
from skyrelay.tracks.reading import blaming, documents
from skyrelay.tracks.reading.document import NotTracksError
from skyrelay.tracks.reading.files import report_skipped
from skyrelay.tracks.reading.options import Options

__all__ = ["Plans", "read_plans"]


def read_plans(sources: Any, **options: Any) -> Plans:
    """The flight plans in files, folders, globs or frames.

    The options are `date_order`, `timezone` and `columns`, as for `read_flights`.
    """
    if isinstance(sources, Plans):
        return sources
    tables, skipped = [], []
    for document, named in documents(sources, Options(**options)):
        try:
            with blaming(document.name):
                tables.append(waypoints_in(document).with_columns(source=pl.lit(document.name)))
        except NotTracksError as problem:
            if named:
                raise
            skipped.append(str(problem))
    report_skipped(skipped, bool(tables), "No plans were given. Name a file of them.")
    return Plans(pl.concat(tables))
