import json
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from recordings import POINT, in_the_air

from skyrelay import InputError, read_flights
from skyrelay.tracks.export import write_table

FORMULA = '=HYPERLINK("x")<b>&'


@pytest.fixture(scope="module")
def pacific():
    flight = in_the_air("RJTT", "PHNL", step_s=120, flight_id="007", callsign=FORMULA)
    return read_flights(flight.with_columns(pl.col("timestamp") + pl.duration(milliseconds=250)))


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".CSV"])
def test_a_table_reads_back_as_it_was(suffix, pacific, tmp_path):
    write_table(pacific, tmp_path / f"out{suffix}")
    assert_frame_equal(read_flights(tmp_path / f"out{suffix}"), pacific)


def test_a_spreadsheet_gets_no_formula(pacific, tmp_path):
    write_table(pacific, tmp_path / "out.csv")
    table = pl.read_csv(tmp_path / "out.csv")
    assert table["callsign"][0] == "'" + FORMULA
    assert table["longitude"].min() < 0


def test_geojson_is_in_metres_and_parted_at_the_antimeridian(pacific, tmp_path):
    write_table(pacific, tmp_path / "out.geojson")
    [feature] = json.loads((tmp_path / "out.geojson").read_text())["features"]
    west, east = map(np.array, feature["geometry"]["coordinates"])
    assert (west[-1, 0], east[0, 0]) == (180, -180)
    assert west[-2, 1] > west[-1, 1] == east[0, 1] > east[1, 1]
    assert len(west) + len(east) == pacific.height + 2
    assert west[:, 2].max() == pytest.approx(36_000 * 0.3048)
    assert feature["properties"]["callsign"] == FORMULA
    assert feature["properties"]["times"][0][0] == "2024-05-17T12:06:00.250Z"


def test_kml_is_in_metres_and_parted_at_the_antimeridian(pacific, tmp_path):
    write_table(pacific.with_columns(typecode=pl.lit("A\0")), tmp_path / "out.kml")
    root = ElementTree.parse(tmp_path / "out.kml")
    west, east = (
        np.array([point.split(",") for point in line.text.split()], float)
        for line in root.iterfind(".//{*}coordinates")
    )
    assert (west[-1, 0], east[0, 0]) == (180, -180)
    assert west[:, 2].max() == pytest.approx(36_000 * 0.3048)
    assert root.findtext(".//{*}Data[@name='callsign']/{*}value") == FORMULA


def test_each_sample_of_a_prediction_is_a_line(pacific, tmp_path):
    samples = [pacific[:n].select("flight_id", *POINT, sample=n - 1) for n in (1, 2, 3)]
    write_table(pl.concat(samples), tmp_path / "out.geojson")
    features = json.loads((tmp_path / "out.geojson").read_text())["features"]
    assert [feature["properties"]["sample"] for feature in features] == [0, 1, 2]
    assert [len(feature["geometry"]["coordinates"]) for feature in features] == [2, 2, 3]


@pytest.mark.parametrize(("name", "cause"), [("a.kml", "no positions"), ("a.doc", "unknown")])
def test_what_cannot_be_written_leaves_no_file(name, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        write_table(pl.DataFrame({"flight_id": ["a"]}), tmp_path / name)
    assert not list(tmp_path.iterdir())
