import polars as pl
import pytest
from airways import flight

from skyrelay import read_flights
from skyrelay.flight.destinations import infer
from skyrelay.flight.history import instructive
from skyrelay.flight.knowledge import Knowledge

UNKNOWN = pl.lit(None, pl.String)


@pytest.mark.parametrize(
    ("origin", "day", "named"),
    [("EDDM", 1, ["LIRF"]), ("EDDM", 0.3, []), ("LIRF", 1, [])],
    ids=["the next day", "the same day", "the way back"],
)
def test_a_callsign_names_yesterdays_airport_but_not_that_of_another_leg(origin, day, named):
    history, _ = instructive(read_flights(flight("then")[100:].with_columns(origin=UNKNOWN)))
    asked = read_flights(flight("now", origin, "EGLL", day=day)[:20].drop("destination"))
    assert infer(asked, history, Knowledge.of(history))["inferred"].to_list() == named
