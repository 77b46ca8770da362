import polars as pl
from toy_airline import flights

from skyrelay.flight import history
from skyrelay.tracks.reading import read_many

# Sixty-four days of one route, and the first four of another.
POINTS = flights(range(64)).filter(
    pl.col("flight_id").str.contains(r"^SKY1|^SKY4-[0-3]$"),
)


def test_a_model_with_room_keeps_every_flight():
    points, left_out = history.selection(read_many(POINTS))
    assert (points["flight_id"].n_unique(), left_out) == (68, {})


def test_a_full_model_keeps_the_latest_flights_by_the_root_of_each_routes_traffic(monkeypatch):
    monkeypatch.setattr(history, "MOST_FLIGHTS", 10)
    points, left_out = history.selection(read_many(POINTS))
    busy, quiet = [f"SKY1-{day}" for day in range(56, 64)], ["SKY4-2", "SKY4-3"]
    assert history.flight_ids(points).to_list() == busy + quiet
    assert left_out == {history.SURPLUS: 58}


def test_a_model_holds_whole_flights_up_to_its_number_of_points(monkeypatch):
    monkeypatch.setattr(history, "MOST_POINTS", 2000)
    points, _ = history.selection(read_many(POINTS))
    assert 1600 < len(points) <= 2000
    assert points.group_by("flight_id").last()["altitude"].max() < 1000
