import polars as pl
from airways import flight

from skyrelay.tracks.recognition import recorded_in


def test_a_flight_is_recognised_by_its_track_and_not_by_its_name():
    others = [
        flight("renamed and resampled", step_s=170),
        flight("second half")[90:],
        flight("known", day=1),
        flight("one minute behind", day=1 / 1440),
        flight("one level up").with_columns(pl.col("altitude") + 1000),
        flight("same moment, other route", bend_km=60),
    ]
    assert recorded_in(pl.concat(others), flight("known")) == {
        "renamed and resampled",
        "second half",
    }
