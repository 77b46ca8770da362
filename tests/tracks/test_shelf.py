import numpy as np
import polars as pl
import pytest
from airways import flight
from polars.testing import assert_frame_equal
from toy_airline import flights

from skyrelay.tracks import shelf
from skyrelay.tracks.reading import read_flights, read_many
from skyrelay.tracks.shelf import Shelf


@pytest.mark.parametrize("seed", range(5))
def test_batches_hold_every_row_once_and_never_part_a_track(seed, monkeypatch):
    monkeypatch.setattr(shelf, "BATCH_ROWS", 100)
    rng = np.random.default_rng(seed)
    rows = pl.DataFrame({"flight_id": rng.integers(0, 60, 1000).astype(str), "n": range(1000)})
    kept = Shelf()
    for table in rows.iter_slices(int(rng.integers(10, 150))):
        kept.add(table)

    batches = list(kept.batches())
    assert_frame_equal(
        pl.concat(x.sort("flight_id", "n") for x in batches), rows.sort("flight_id", "n")
    )
    assert sum(batch["flight_id"].n_unique() for batch in batches) == kept.count() == 60
    assert max(map(len, batches)) < 150


@pytest.mark.parametrize("names", [["flight_id", "callsign"], ["icao24"], ["callsign"]])
def test_a_file_of_many_batches_is_read_as_a_small_one_is(names, tmp_path, monkeypatch):
    points = flights(range(6)).with_columns(icao24="abcde" + pl.col("callsign").str.tail(1))
    columns = [*names, "timestamp", "latitude", "longitude", "altitude"]
    points[columns].sort("timestamp").write_parquet(tmp_path / "all.parquet")
    expected = read_flights(tmp_path / "all.parquet")
    assert expected["flight_id"].n_unique() == 24

    monkeypatch.setattr(shelf, "BATCH_ROWS", len(points) // 5)
    batches = list(read_many(tmp_path / "all.parquet").batches())
    assert len(batches) > 1 or names == ["callsign"]
    assert_frame_equal(pl.concat(batches), expected)
    assert_frame_equal(read_flights(tmp_path / "all.parquet"), expected)


def read_in_pieces(points, folder, monkeypatch):
    points.write_parquet(folder / "all.parquet")
    monkeypatch.setattr(shelf, "BATCH_ROWS", len(points) // 8)
    return read_flights(folder)


def test_a_piece_that_does_not_show_its_unit_takes_the_files(tmp_path, monkeypatch):
    jets = flights(range(3)).with_columns((pl.col("altitude") / 25).round() * 25 * 0.3048)
    slow = flight("SLOW", speed_km_s=0.05).with_columns(altitude=2000 + pl.int_range(pl.len()) / 7)
    points = read_in_pieces(pl.concat([jets, slow[jets.columns]]), tmp_path, monkeypatch)
    assert points.filter(flight_id="SLOW")["altitude"].min() == pytest.approx(2000 / 0.3048, abs=9)


@pytest.mark.parametrize("blank", [["altitude"], pl.all()])
def test_an_empty_piece_costs_only_its_own_rows(blank, tmp_path, monkeypatch):
    first, second, third = (flights([day]) for day in range(3))
    second = second.with_columns(second.select(blank).clear(len(second)))
    points = read_in_pieces(pl.concat([first, second, third]), tmp_path, monkeypatch)
    assert set(points["flight_id"]) == {*first["flight_id"], *third["flight_id"]}
