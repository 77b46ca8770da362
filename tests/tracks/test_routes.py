import polars as pl
from airways import fleet, flight

from skyrelay.tracks import routes
from skyrelay.tracks.routes import label_routes

EAST = fleet("east", range(2), bend_km=120)
WEST = pl.concat(
    [flight(f"west{n}", bend_km=-120 + 5 * n, speed_km_s=0.16 + n / 50) for n in range(3)]
)


def labels(*flights):
    return dict(label_routes(pl.concat(flights, how="diagonal"))["flight_id", "route"].rows())


def test_routes_are_numbered_from_the_commonest_whatever_the_speed():
    assert labels(EAST, WEST) == {
        **dict.fromkeys(["west0", "west1", "west2"], "LFPG-LIRF-1"),
        **dict.fromkeys(["east0", "east1"], "LFPG-LIRF-2"),
    }


def test_each_pair_of_airports_has_its_own_routes():
    assert labels(EAST, flight("back", "LIRF", "LFPG"))["back"] == "LIRF-LFPG-1"


def test_part_of_a_flight_joins_the_route_that_it_follows():
    found = labels(EAST, WEST, flight("part", bend_km=115)[40:100])
    assert found["part"] == found["east0"] != found["west0"]


def test_flights_beyond_the_limit_join_the_routes_found(monkeypatch):
    expected = labels(EAST, WEST)
    monkeypatch.setattr(routes, "MOST_CLUSTERED", 3)
    assert labels(EAST, WEST) == expected


def test_overflights_without_airports_are_told_apart_by_direction():
    both_ways = pl.concat([EAST, flight("back", "LIRF", "LFPG", bend_km=-120)])
    found = labels(both_ways.with_columns(origin=None, destination=None))
    assert found == {"east0": "ZZZZ-ZZZZ-1", "east1": "ZZZZ-ZZZZ-1", "back": "ZZZZ-ZZZZ-2"}


def test_a_files_own_labels_are_kept():
    found = labels(EAST.with_columns(cluster=pl.lit("5")), WEST)
    assert (found["east0"], found["west0"]) == ("5", "LFPG-LIRF-1")
