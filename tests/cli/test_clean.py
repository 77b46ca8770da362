import subprocess
import sys

import polars as pl
import pytest
from recordings import assert_same_points, recording

FLIGHT = recording(flight_id="a")


@pytest.fixture
def run(skyrelay):
    """Runs `skyrelay clean` in a folder that holds a.csv."""
    FLIGHT.write_csv("a.csv")
    return lambda *arguments: skyrelay("clean", *arguments)


def test_it_writes_the_airborne_points_and_accounts_for_the_rest(run):
    code, out, _ = run("a.csv", "--out", "new/clean.parquet")
    airborne = FLIGHT.filter("airborne")
    assert code == 0
    assert_same_points(pl.read_parquet("new/clean.parquet"), airborne)
    assert f"Read {FLIGHT.height} rows from a.csv" in out
    assert f"Kept {airborne.height} points of 1 flight" in out
    assert f" {FLIGHT.height - airborne.height}  on the ground" in out


def test_the_reading_options_reach_the_reader(run):
    local = pl.col("timestamp").dt.convert_time_zone("Asia/Tokyo").dt.strftime("%F %T")
    FLIGHT.with_columns(local, pl.col("altitude") / 100).rename({"altitude": "z"}).write_csv(
        "a.csv"
    )
    options = "--column altitude=z --altitude-unit fl --timezone Asia/Tokyo --date-order day-first"
    assert run("a.csv", "--out", "b.parquet", *options.split())[0] == 0
    assert_same_points(pl.read_parquet("b.parquet"), FLIGHT.filter("airborne"))


def test_a_file_that_is_passed_over_is_named(run, tmp_path):
    (tmp_path / "notes.txt").write_text("Downloaded on Friday")
    code, _, err = run(".", "--out", "b.kml")
    assert code == 0
    assert "Skipped notes.txt" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv --out ./a.csv", "also an input"),
        (". --out a.csv", "also an input"),
        ("*.csv --out link.csv", "also an input"),
        ("a.csv --out b.xyz", "unknown output format"),
        ("a.csv --out a.csv/b.csv", "cannot write"),
        ("b.csv --out c.csv", "no such file"),
        ("a.csv --out b.csv --timezone Mars", "Unknown time zone"),
        ("a.csv --out b.csv --column altitude", "needs both names"),
        ("a.csv --out b.csv --column height=z", "choose among"),
        ("taxi.csv --out b.csv", "no flight is left"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(arguments, message, run, tmp_path):
    (tmp_path / "link.csv").symlink_to("a.csv")
    FLIGHT[:10].write_csv("taxi.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, _, err = run(*arguments.split())
    assert code == 1
    assert message in err
    assert len(err.splitlines()) == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "library"),
    [(["clean", "a.csv", "--out", "b.csv"], "jax"), (["--help"], "polars")],
)
def test_heavy_libraries_stay_unloaded(arguments, library, tmp_path):
    FLIGHT.write_csv(tmp_path / "a.csv")
    program = f"import sys; sys.modules[{library!r}] = None; from skyrelay.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=tmp_path, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr
