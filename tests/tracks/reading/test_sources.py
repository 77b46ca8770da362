"""Folders, globs, archives and frames, and files that must be refused."""

import gzip
import tarfile
import zipfile
from io import BytesIO

import numpy as np
import polars as pl
import pytest
from recordings import assert_same_points

from skyrelay import InputError, read_flights
from skyrelay.tracks.reading import files


def zipped(members):
    content = BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def parquet(table):
    content = BytesIO()
    table.write_parquet(content)
    return content.getvalue()


@pytest.fixture
def mixed(flight):
    a, b, c = (flight.with_columns(flight_id=pl.lit(name)) for name in "abc")
    packed = gzip.compress(c.write_json().encode())
    return {"a.csv": a.write_csv(), "deep/b.parquet": parquet(b), "c.json.gz": packed}


@pytest.mark.parametrize("pattern", ["", "**/*.*"])
def test_a_folder_or_glob_of_mixed_formats(pattern, mixed, save, tmp_path):
    for name, content in mixed.items():
        save(content, name)
    save(b"\0\1", ".DS_Store")
    assert set(read_flights(tmp_path / pattern)["flight_id"]) == {"a", "b", "c"}


def test_archives_within_archives(mixed, save, tmp_path):
    with tarfile.open(tmp_path / "all.tgz", "w:gz") as tar:
        tar.add(save(zipped(mixed)), "inner.zip")
    points = read_flights(tmp_path / "all.tgz")
    assert set(points["flight_id"]) == {"a", "b", "c"}
    assert points["source"][0].endswith("all.tgz/inner.zip/a.csv")


def test_a_name_with_brackets_is_not_a_glob(flight, save):
    assert_same_points(read_flights(save(flight.write_csv(), "copy [2].csv")), flight)


def test_frames_of_either_library(flight):
    pandas = flight.to_pandas()
    for frame in flight, flight.lazy(), pandas, pandas.set_index("timestamp"):
        assert_same_points(read_flights(frame), flight)


def test_something_else_is_refused():
    with pytest.raises(InputError, match="from a dict"):
        read_flights({"latitude": [1]})


def test_a_file_without_tracks_in_a_folder_is_named_and_passed_over(flight, save, tmp_path):
    save(flight.write_csv(), "a.csv")
    save(
        "Rows hold time, latitude, longitude, altitude.\nOne, two, 3, four, five, six.\n", "README"
    )
    with pytest.warns(UserWarning, match="README: no track"):
        assert_same_points(read_flights(tmp_path), flight)


def test_a_damaged_file_among_many_stops_the_reading(flight, save, tmp_path):
    save(flight.write_csv(), "a.csv")
    save(flight.write_csv()[:-20], "b.csv")
    with pytest.raises(InputError, match=r"b\.csv: .*truncated"):
        read_flights(tmp_path)


NOISE = np.random.default_rng(0).bytes(5000)
ENTITIES = '<!DOCTYPE kml [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><kml><name>&b;</name></kml>'
BAD = {
    "empty": b"",
    "binary": b"\x89PNG\r\n\x1a\n\0\0\0\r" + NOISE,
    "archive is truncated": gzip.compress(NOISE)[:2000],
    "archive is truncated or": zipped({"a": NOISE})[:2000],
    "Parquet file is truncated": parquet(pl.DataFrame({"a": range(999)}))[:300],
    "which no recording does": parquet(pl.select(a=pl.repeat(0, 3_000_000, dtype=pl.Int8))),
    "entities": ENTITIES,
    "JSON is truncated": "[" * 100_000,
    "no positions with times": "<kml><Document/></kml>",
    "archives deep": gzip.compress(gzip.compress(zipped({"a": zipped({"b": zipped({"c": "x"})})}))),
    "quotation mark": 'time,lat,lon,alt\n1715076210,"48,2,9000\n1715076220,48,2,9000\n',
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_content_is_refused_with_the_file_and_the_cause(cause, save):
    with pytest.raises(InputError, match=rf"tracks\.dat: .*{cause}"):
        read_flights(save(BAD[cause]))


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.csv": content})])
def test_an_archive_that_grows_out_of_proportion_is_refused(pack, save, monkeypatch):
    monkeypatch.setattr(files, "FREE_BYTES", files.MIB)
    with pytest.raises(InputError, match="unpacks beyond the limits"):
        read_flights(save(pack(bytes(16 * files.MIB))))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.csv: no such file"):
        read_flights(tmp_path / "nowhere.csv")


@pytest.mark.parametrize("seed", range(20))
def test_random_damage_never_ends_in_another_kind_of_error(seed, flight, save):
    random = np.random.default_rng(seed)
    content = np.frombuffer([flight.write_csv, flight.write_json][seed % 2]().encode(), np.uint8)
    damaged = content.copy()
    damaged[random.integers(len(content), size=3 + seed)] = random.choice(content, 3 + seed)
    try:
        assert read_flights(save(damaged.tobytes())).height > 0.8 * flight.height
    except InputError as problem:
        assert "tracks.dat" in str(problem)
