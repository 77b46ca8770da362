import numpy as np
import polars as pl
import pytest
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
