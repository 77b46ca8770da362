import polars as pl
from airways import flight

from skyrelay.tracks.logbook import one_row_each


def test_a_flight_departs_and_arrives_only_if_it_is_seen_low_at_its_airports():
    flights = [
        flight("whole"),
        flight("found late", day=1)[30:],
        flight("lost early", day=2)[:-30],
        flight("unlabelled", day=3).with_columns(destination=pl.lit(None, pl.String)),
    ]
    assert one_row_each(pl.concat(flights))["flight_id", "departs", "arrives"].rows() == [
        ("whole", True, True),
        ("found late", False, True),
        ("lost early", True, False),
        ("unlabelled", True, False),
    ]
