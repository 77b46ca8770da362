import gzip
import os
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl
import pytest

from skyrelay.problems import InputError
from skyrelay.tracks.plans import read_plans
from skyrelay.tracks.reading import read_flights

DATA = os.environ.get("SKYRELAY_DATA")
ROUTE = [(49.01, 2.55), (47.5, 8.4), (43.3, 23.3), (40.98, 28.81)]
FLIGHT = pl.DataFrame(
    {"flight_id": "007", "callsign": "AFR1390", "timestamp": datetime(2018, 5, 13, 20, tzinfo=UTC)}
)
TABLE = pl.DataFrame(ROUTE, ["latitude", "longitude"], orient="row")


def text(header, row, order=range(4)):
    rows = (row.format(n=n, lat=ROUTE[n][0], lon=ROUTE[n][1]) for n in order)
    return "\n".join([header, *rows, ""])


BY_ID = text("flight_id,latitude,longitude", "007,{lat},{lon}")
FILED = text(
    '"ECTRL ID","Sequence Number","Time Over","Flight Level","Latitude","Longitude"',
    '007,{n},"01-03-2015 05:5{n}:00",0,{lat},{lon}',
    [1, 0, 2, 3],
)


def route_in(sources, **options):
    return read_plans(sources, **options).of(FLIGHT).select("latitude", "longitude").rows()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="plans.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "content",
    [
        BY_ID,
        BY_ID.encode("utf-16"),
        gzip.compress(BY_ID.encode(), mtime=0),
        "Filed routes\n\n" + BY_ID.replace(",", ";").replace(".", ",") + ";;\n",
        FILED + '007,4,"01-03-2015 05:59:00",0,,\n',
        text("Flight ID,Seq,Lon,Lat", "007,1{n},{lon}E,{lat}N", [2, 0, 3, 1]),
        text("flight_id,time,lat,lon", "007,2018-05-13T2{n}:00Z,{lat},{lon}", [2, 0, 3, 1]),
        text("flight_id,lat,lon", "007,{lat},{lon}", [0, 0, 1, 2, 3, 3]),
        text("callsign,date,lat,lon", "afr 1390,2018-05-13,{lat},{lon}"),
        text("callsign,date,lat,lon", "AFR1390,13/05/2018,{lat},{lon}"),
        text("callsign,date,lat,lon", "AFR1390,20180513,{lat},{lon}"),
        text("callsign,date,lat,lon", "AFR1390,43233,{lat},{lon}"),
        text("id,callsign,date,lat,lon", "{n},AFR1390,13 May 2018,{lat},{lon}"),
        text("ACID,DOF,EOBT,lat,lon", "AFR1390,180513,1945,{lat},{lon}"),
        text("flight_id,callsign,date,lat,lon", "theirs,AFR1390,2018-05-13,{lat},{lon}"),
    ],
)
def test_a_plan_is_the_same_however_it_was_saved(content, saved):
    assert route_in(saved(content)) == ROUTE


def test_frames_and_workbooks_are_read_with_their_dates(tmp_path):
    table = TABLE.with_columns(callsign=pl.lit("AFR1390"), date=date(2018, 5, 13))
    table.write_excel(tmp_path / "plans.xlsx")
    for source in table, table.to_pandas(), tmp_path / "plans.xlsx":
        assert route_in(source) == ROUTE


def test_plans_are_returned_as_they_are(saved):
    plans = read_plans(saved(BY_ID))
    assert read_plans(plans) is plans


def test_times_over_waypoints_may_pass_midnight_under_one_date(saved):
    clocks = ["21:30", "22:10", "23:50", "00:30"]
    table = TABLE.with_columns(
        callsign=pl.lit("AFR1390"), date=pl.lit("2018-05-13"), time=pl.Series(clocks)
    )
    assert route_in(table) == ROUTE


def test_a_date_is_a_day_in_the_given_time_zone(saved):
    path = saved(text("callsign,date,lat,lon", "AFR1390,2018-05-14,{lat},{lon}"))
    assert route_in(path) == []
    assert route_in(path, timezone="Pacific/Auckland") == ROUTE


def test_an_ambiguous_date_is_settled_by_the_option(saved):
    path = saved(text("callsign,date,lat,lon", "AFR1390,01/05/2018,{lat},{lon}"))
    with pytest.raises(InputError, match="--date-order"):
        read_plans(path)
    assert len(read_plans(path, date_order="day-first")) == 1


def test_only_the_filed_points_in_a_eurocontrol_folder_are_plans(saved):
    saved(FILED, "Flight_Points_Filed.csv")
    actual = saved(FILED.replace("47.5", "47.9"), "Flight_Points_Actual.csv")
    with pytest.warns(UserWarning, match="flown points"):
        assert route_in(actual.parent) == ROUTE
    with pytest.raises(InputError, match="Flight_Points_Filed"):
        read_plans(actual)


def test_two_files_may_repeat_a_plan_but_not_contradict_it(saved):
    assert route_in([saved(BY_ID, "a.csv"), saved(BY_ID, "b.csv")]) == ROUTE
    with pytest.raises(InputError, match=r"a\.csv and .*b\.csv: .* flight 007"):
        read_plans([saved(BY_ID, "a.csv"), saved(BY_ID.replace("47.5", "47.9"), "b.csv")])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no waypoints"),
        ("flight_id,latitude,longitude\n", "header but no waypoints"),
        (BY_ID.replace("longitude", "x"), "no longitude column"),
        (BY_ID.replace("flight_id", "name"), "no flight_id column"),
        (BY_ID.replace("flight_id", "callsign"), "no date column"),
        (BY_ID.replace("47.5", "BASUD"), "'BASUD'"),
        (BY_ID.replace("47.5", ""), "an empty cell"),
        (BY_ID.replace("47.5", "4730"), "out of range"),
        (BY_ID.replace("007,47.5", ",47.5"), "belongs to no flight"),
        (BY_ID.replace("latitude,longitude", "longitude,latitude"), "swapped"),
        (text("flight_id,seq,lat,lon", "007,1,{lat},{lon}"), "two waypoints numbered 1"),
        (text("callsign,date,seq,lat,lon", "A,2018-05-13,1,{lat},{lon}"), "waypoints are mixed"),
        (text("callsign,date,lat,lon", "A,Monday,{lat},{lon}"), "'Monday'"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_cause(content, cause, saved):
    with pytest.raises(InputError, match=rf"plans\.csv: .*{cause}"):
        read_plans(saved(content))


@pytest.mark.skipif(not DATA, reason="SKYRELAY_DATA is not set")
def test_real_eurocontrol_points_match_the_ids_of_the_flown_ones():
    path = Path(DATA, "formats", "Flight_Points_Actual_extract.csv")
    flights = read_flights(path)
    # Filed points have the same columns, and a frame has no name to say that these are flown.
    found = read_plans(pl.read_csv(path)).of(flights)
    assert set(found["flight_id"]) == set(flights["flight_id"])
    assert found.row(0) == ("184409764", 49.00972, 2.54778)
