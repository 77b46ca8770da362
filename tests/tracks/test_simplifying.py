import numpy as np
import polars as pl
from airways import flight, track

from skyrelay.tracks.geodesy import km_between
from skyrelay.tracks.simplifying import simplify
from skyrelay.tracks.track import Track, as_points


def test_only_corners_and_ends_are_kept():
    step = np.arange(21)
    turning = track(20 * step, 0.03 * np.maximum(step - 10, 0), 0.03 * np.minimum(step, 10))
    levelling = track(20 * step, 0, 0.03 * step, 1000 * np.minimum(step, 5))
    points = as_points([turning, levelling], pl.DataFrame({"flight_id": ["a", "b"]}))
    kept = simplify(points, ["flight_id"], 1000)
    assert kept["timestamp"].dt.epoch("s").to_list() == [0, 200, 400, 0, 100, 400]


def test_the_budget_is_kept_and_the_outline_stays_close():
    points = flight("a", bend_km=200)
    whole, outline = Track.of(points), Track.of(simplify(points, ["flight_id"], 12))
    assert len(outline) == 12
    assert km_between(outline.at(whole.time_s).places, whole.places).max() < 6
