"""Finding the routes that flights take between two airports, by clustering their tracks."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree

from skyrelay.tracks.geodesy import EARTH_KM, Floats
from skyrelay.tracks.track import Track, tracks_by

# ICAO's code for an aerodrome that has none.
UNKNOWN = "ZZZZ"
OUTLINE_POINTS = 48
# Two routes differ if they lie this far apart (RMS): a share of their length, and never less than
# what a change of runway causes.
APART_SHARE, APART_KM = 0.025, 25.0
# A track that spans less than this share of what the longest usually do is only part of a flight.
WHOLE_SHARE = 0.9
# Clustering compares every pair, so beyond this many flights the rest join the routes found.
MOST_CLUSTERED = 2000
# When a flight joins a route, flying the opposite way counts as twice this far off.
HEADING_KM = 50.0


def label_routes(points: pl.DataFrame) -> pl.DataFrame:
    """Cleaned points with a `route` column: `LFPG-LTBA-1` is that pair's commonest route.

    Labels that came with the points, as `route` or as the thesis's `cluster`, are kept.
    """
    return with_routes(points, find_routes([points]))


def with_routes(points: pl.DataFrame, found: dict[str, str]) -> pl.DataFrame:
    label = pl.col("flight_id").replace_strict(found, default=None, return_dtype=pl.String)
    return points.with_columns(route=pl.coalesce(_given(points), label))


def find_routes(batches: Iterable[pl.DataFrame]) -> dict[str, str]:
    """The route of each flight that came without one, by id. Batches hold whole flights."""
    pairs: dict[tuple[str | None, str | None], dict[str, Floats]] = defaultdict(dict)
    for points in batches:
        unlabelled = points.with_columns(route=_given(points)).filter(pl.col("route").is_null())
        tracks = tracks_by(unlabelled)
        ends = unlabelled.group_by("flight_id").agg(pl.col("origin", "destination").first())
        for name, origin, destination in ends.sort("flight_id").iter_rows():
            pairs[origin, destination][name] = _outline_km(tracks[name])
    found = {}
    for (origin, destination), flights in pairs.items():
        outlines = np.stack(list(flights.values()))
        # Without both airports, a short track may well be all there is to its route.
        whole = (
            _spans_its_route(outlines) if origin and destination else np.full(len(flights), True)
        )
        for name, number in zip(flights, _route_numbers(outlines, whole), strict=True):
            found[name] = f"{origin or UNKNOWN}-{destination or UNKNOWN}-{number}"
    return found


def _given(points: pl.DataFrame) -> pl.Expr:
    names = (name for name in ("route", "cluster") if name in points.columns)
    return pl.coalesce(*names, None).cast(pl.String)


def _outline_km(track: Track) -> Floats:
    """Points at even distances along a track, so that speed and sampling do not count."""
    flown_km = np.concatenate([[0], np.cumsum(track.legs_km())])
    marks_km = np.linspace(0, flown_km[-1], OUTLINE_POINTS)
    return EARTH_KM * track.at(np.interp(marks_km, flown_km, track.time_s)).places


def _spans_km(outlines: Floats) -> Floats:
    return np.linalg.norm(outlines[:, -1] - outlines[:, 0], axis=-1)


def _spans_its_route(outlines: Floats) -> NDArray[np.bool_]:
    spans_km = _spans_km(outlines)
    return spans_km >= WHOLE_SHARE * np.quantile(spans_km, 0.9)


def _route_numbers(outlines: Floats, whole: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Average-linkage clusters of the whole flights, numbered from 1 by falling size."""
    leaders = np.flatnonzero(whole)[:: -(-whole.sum() // MOST_CLUSTERED)]
    cluster = np.zeros(len(outlines), np.int64)
    if len(leaders) > 1:
        apart_km = max(APART_KM, APART_SHARE * np.median(_spans_km(outlines[leaders])))
        tree = linkage(outlines[leaders].reshape(len(leaders), -1), "average")
        cluster[leaders] = fcluster(tree, apart_km * np.sqrt(OUTLINE_POINTS), "distance")
        others = np.setdiff1d(np.arange(len(outlines)), leaders)
        if len(others):
            cluster[others] = _join(outlines[others], outlines[leaders], cluster[leaders])
    by_size = np.argsort(-np.bincount(cluster), kind="stable")
    return np.argsort(by_size)[cluster] + 1


def _join(outlines: Floats, leaders: Floats, clusters: NDArray[np.int64]) -> list[int]:
    """Each point of an outline votes for the cluster of the nearest leader going its way."""
    known = KDTree(_with_headings(leaders).reshape(-1, 6))
    _, nearest = known.query(_with_headings(outlines), workers=-1)
    return [int(np.bincount(votes).argmax()) for votes in clusters[nearest // OUTLINE_POINTS]]


def _with_headings(outlines: Floats) -> Floats:
    steps = np.gradient(outlines, axis=1)
    headings = steps / (np.linalg.norm(steps, axis=-1, keepdims=True) + 1e-9)
    return np.concatenate([outlines, HEADING_KM * headings], axis=-1)
