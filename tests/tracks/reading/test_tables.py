"""Any table with recognisable columns, however it was saved: read rightly, or refused."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from recordings import NOON, POINT, assert_same_points, in_the_air

from skyrelay import InputError, read_flights
from skyrelay.tracks.reading import read_records

TIME, LAT, LON, FEET = map(pl.col, POINT)
LOCAL = TIME.dt.convert_time_zone("Europe/Paris")
TIMES = {
    "epoch seconds": TIME.dt.epoch("s"),
    "epoch milliseconds": TIME.dt.epoch("ms"),
    "epoch nanoseconds": TIME.dt.epoch("ns"),
    "spreadsheet days": TIME.dt.epoch("s") / 86_400 + 25_569,
    "no zone": TIME.dt.strftime("%F %T"),
    "offset": LOCAL.dt.strftime("%FT%T%:z"),
    "bare offset": TIME.dt.convert_time_zone("America/St_Johns").dt.strftime("%F %T%z"),
    "zone name": LOCAL.dt.strftime("%F %T %Z"),
    "day first": TIME.dt.strftime("%d/%m/%Y %T"),
    "month first": TIME.dt.strftime("%-m/%-d/%y %-I:%M:%S %p"),
    "full stops": TIME.dt.strftime("%d.%m.%Y %T"),
    "month name": TIME.dt.strftime("%a, %d %b %Y %T GMT"),
    "long month": TIME.dt.strftime("%B %d, %Y %T"),
    "compact": TIME.dt.strftime("%Y%m%d%H%M%S"),
}


@pytest.mark.parametrize("spelling", TIMES)
def test_times_in_any_spelling(spelling, flight, save):
    path = save(flight.with_columns(TIMES[spelling]).write_csv())
    assert_same_points(read_records(path), flight)


def test_a_date_and_a_time_in_two_columns(flight, save):
    table = flight.with_columns(Date=TIME.dt.date(), Time=TIME.dt.strftime("%T")).drop("timestamp")
    assert_same_points(read_records(save(table.write_csv())), flight)


@pytest.mark.parametrize("seed", range(25))
def test_any_mix_of_ways_to_save_a_table(seed, flight, save):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    table = flight.with_columns(pick(*TIMES.values()), flight_id=pl.lit("0071e3"), note=pl.lit("é"))
    case = pick(str.upper, str.title, lambda name: f" {name} ")
    text = (
        table.select(random.permutation(table.columns))
        .rename(case)
        .write_csv(
            separator=(separator := pick(",", ";", "\t", "|")),
            decimal_comma=pick(False, True),
            quote_style=pick("necessary", "always"),
        )
    )
    title = pick("", "Flights, by time and altitude\n\n", f"sep={separator}\n")
    text = title + text + pick("", "\n\n", separator * 5 + "\n")
    content = text.replace("\n", pick("\n", "\r\n", "\r"))
    records = read_records(save(content.encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))))
    assert_same_points(records, flight)
    assert set(records["flight_id"]) == {"0071e3"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Zürich", "ÅÄÖ", "Fië Gürô-Voçbägö"])
def test_accents_on_every_row_are_kept(encoding, name, flight, save):
    text = flight.with_columns(flight_id=pl.lit(name)).write_csv()
    assert set(read_records(save(text.encode(encoding)))["flight_id"]) == {name}


def test_a_title_in_an_encoding_that_is_not_known_costs_nothing(flight, save):
    text = "東京、成田\n" + flight.write_csv()
    assert_same_points(read_records(save(text.encode("shift_jis"))), flight)


@pytest.mark.parametrize("mark", [",", ".", "\xa0", "'"])
def test_thousands_marks_are_not_decimals(mark, flight, save):
    grouped = pl.Series([f"{feet:,.0f}".replace(",", mark) for feet in flight["altitude"]])
    text = flight.with_columns(altitude=grouped).write_csv(separator=";")
    assert_same_points(read_records(save(text)), flight)


def test_coordinates_with_hemispheres_and_minutes(save):
    text = "time;lat;lon;alt_ft\n1715076210;33.5 S;70°30'36\"W;9000\n".replace('"', "\u2033")
    assert read_records(save(text)).select("latitude", "longitude").row(0) == (-33.5, -70.51)


def test_longitudes_from_0_to_360(flight):
    assert_same_points(read_records(flight.with_columns(LON % 360)), flight)


def test_a_workbook_with_a_title_and_real_dates(flight, tmp_path):
    path = tmp_path / "book.xlsx"
    flight.with_columns(TIME.dt.replace_time_zone(None)).write_excel(path, position="B3")
    assert_same_points(read_records(path), flight)


@pytest.mark.parametrize(
    ("heading", "per_foot"),
    [
        *[("Altitude (m)", 0.3048), ("alt_km", 0.0003048), ("Flight Level", 0.01)],
        *[("alt", 1), ("alt", 0.3048), ("alt", 0.01), ("altitude", 0.3048)],
    ],
)
def test_the_altitude_unit_comes_from_the_heading_or_the_physics(heading, per_foot, flight):
    table = flight.with_columns(FEET * per_foot).rename({"altitude": heading})
    assert_same_points(read_records(table), flight)


def test_a_row_of_units_under_the_header(save):
    text = "time,lat,lon,alt\ns,deg,deg,m\n1715076210,48,2,304.8\n"
    assert read_records(save(text))["altitude"].to_list() == [1000]


@pytest.mark.parametrize("per_knot", [1, 1.852, 1.852 / 3.6])
def test_the_speed_unit_comes_from_the_motion(per_knot, flight):
    records = read_records(flight[100:150].with_columns(speed=447 * per_knot))
    assert records["groundspeed"][0] == pytest.approx(447)


def test_an_altitude_that_could_be_either_needs_the_option(flight):
    low = flight[:10].with_columns(FEET * 0.31).rename({"altitude": "height"})
    with pytest.raises(InputError, match=r"'height'.*--altitude-unit"):
        read_records(low)
    assert read_records(low, altitude_unit="m")["altitude"][0] == pytest.approx(low[0, 3] / 0.3048)


def test_a_date_that_could_be_either_needs_the_option(save):
    flight = in_the_air(start=NOON.replace(day=3))[POINT]
    path = save(flight.with_columns(TIMES["day first"]).write_csv())
    with pytest.raises(InputError, match=r"03/05/2024.*--date-order"):
        read_records(path)
    assert_same_points(read_records(path, date_order="day-first"), flight)
    assert read_records(path, date_order="month-first")["timestamp"][0].month == 3


def test_a_flight_across_midnight_settles_the_date(save):
    flight = in_the_air(start=NOON.replace(day=3) + timedelta(hours=11))[POINT]
    path = save(flight.with_columns(TIMES["month first"]).write_csv())
    assert_same_points(read_records(path), flight)


def test_local_times_need_their_zone(flight, save):
    table = flight.with_columns(LOCAL.dt.strftime("%F %T")).rename({"timestamp": "Time (local)"})
    path = save(table.write_csv())
    with pytest.raises(InputError, match="--timezone"):
        read_records(path)
    assert_same_points(read_records(path, timezone="Europe/Paris"), flight)


def test_an_hour_that_happens_twice_is_refused(save):
    path = save("time,lat,lon,alt_ft\n2024-10-27 02:30:00,48,2,9000\n")
    with pytest.raises(InputError, match="clocks changed"):
        read_records(path, timezone="Europe/Paris")


def test_other_headings_can_be_named(flight):
    table = flight.rename({"altitude": "Höhe", "timestamp": "Zeit"})
    records = read_records(table, columns={"altitude": "Höhe", "timestamp": "Zeit"})
    assert_same_points(records, flight)


def test_a_few_bad_cells_cost_only_their_rows(flight, save):
    cells = flight.cast({"latitude": pl.String})["latitude"].scatter([40, 90], ["#REF!", "n/a"])
    path = save(flight.with_columns(cells).write_csv() + "Total,,,123456\n")
    assert read_flights(path).height == flight.height - 2


def test_a_column_that_numbers_the_rows_is_no_id(flight):
    assert read_flights(flight.with_row_index("id"))["flight_id"].n_unique() == 1


SWAP = {"latitude": LON, "longitude": LAT}
MISTAKES = {
    "no altitude column.*--column altitude=": lambda table: table.drop("altitude"),
    "'longitude' is empty": lambda table: table.with_columns(longitude=None),
    "no rows": lambda table: table.clear(),
    "such as 'high'": lambda table: table.with_columns(altitude=pl.lit("high")),
    "such as '0'.*epoch": lambda table: table.with_columns(timestamp=pl.int_range(pl.len())),
    "out of range": lambda table: table.with_columns(LAT * 1e5, LON * 1e5),
    "times were rounded": lambda table: table.with_columns(TIME.dt.truncate("1m")),
    "several aircraft": lambda table: pl.concat([table, table.with_columns(LON + 3)]),
    "swapped": lambda table: table.with_columns(**SWAP),
    "swapped.": lambda table: table[99:150].with_columns(**SWAP, track=207),
    "swapped..": lambda table: table[99:150].with_columns(LON + 120).with_columns(**SWAP),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_refused_with_the_file_and_the_cause(cause, flight, save):
    with pytest.raises(InputError, match=rf"tracks\.dat: .*{cause}"):
        read_records(save(MISTAKES[cause](flight).write_csv()))


def test_unquoted_decimal_commas_between_commas_are_refused(save):
    with pytest.raises(InputError, match="line 2 has more fields"):
        read_records(save("time,lat,lon,alt\n1715076210,48,5,2,5,9000\n"))
