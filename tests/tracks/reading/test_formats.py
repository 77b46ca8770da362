"""Each format, written here as its source writes it, and always under a name that tells nothing."""

import json
from itertools import pairwise

import polars as pl
import pytest
from recordings import assert_same_points

from skyrelay import InputError
from skyrelay.tracks.reading import read, read_flights
from skyrelay.tracks.reading.formats import formats
from skyrelay.tracks.reading.options import Options

TIME, LAT, LON, FEET = map(pl.col, ["timestamp", "latitude", "longitude", "altitude"])
EPOCH, METRES, ISO = TIME.dt.epoch("s"), FEET * 0.3048, TIME.dt.strftime("%FT%TZ")
CALLSIGN, ADDRESS = pl.lit("AFR12"), pl.lit("3944e1")


def opensky_states(flight):
    return flight.select(
        time=EPOCH,
        icao24=ADDRESS,
        lat=LAT,
        lon=LON,
        velocity=200 * 1852 / 3600,
        callsign=pl.lit("AFR12   "),
        onground=pl.lit("FALSE"),
        geoaltitude=METRES + 200,
        baroaltitude=METRES,
        lastposupdate=EPOCH - 0.5,
    ).write_csv()


def opensky_track(flight):
    path = flight.select(EPOCH, LAT, LON, METRES, track=None, ground=False).rows()
    return json.dumps({"icao24": "3944e1", "callsign": "AFR12   ", "path": path})


def traffic_json(flight):
    table = flight.with_columns(TIME.dt.epoch("ms"), icao24=ADDRESS, callsign=CALLSIGN)
    return table.write_json()


def json_lines(flight):
    return flight.with_columns(ISO, callsign=CALLSIGN).write_ndjson()


def pandas_json(flight):
    return flight.with_columns(callsign=CALLSIGN).to_pandas().to_json(date_format="iso")


def fr24_csv(flight):
    position = pl.format("{},{}", LAT, LON)
    return flight.select(
        Timestamp=EPOCH, UTC=ISO, Callsign=CALLSIGN, Position=position, Altitude=FEET, Speed=200
    ).write_csv()


def fr24_api(flight):
    return flight.select(
        ISO, lat=LAT, lon=LON, alt=FEET, gspeed=200, callsign=CALLSIGN, source=pl.lit("ADSB")
    ).write_csv()


def fr24_granular(flight):
    lines = ["network_time,hex,callsign,latitude,longitude,no_position,altitude,on_ground,,,"]
    for time, lat, lon, feet in flight.rows():
        lines.append(f"{time:%F %T}Z.000,0x3944E1,AFR12,{lat},{lon},P,{feet},A,P:8,MACH:756,")
        lines.append(f"{time:%F %T}Z.500,0x3944E1,AFR12,{lat + 0.001},{lon},N,{feet},A,P:8,,")
    return "\n".join(lines)


def fr24_playback(flight):
    track = [
        {"latitude": lat, "longitude": lon, "timestamp": time, "ems": {"ts": 1}}
        | {"altitude": {"meters": round(feet * 0.3048), "feet": feet}, "speed": {"kts": 200}}
        for time, lat, lon, feet in flight.with_columns(EPOCH).rows()
    ]
    content = {"identification": {"callsign": "AFR12"}, "airport": {"origin": None}, "track": track}
    return json.dumps({"result": {"response": {"data": {"flight": content}}}})


def readsb(flight):
    start = flight["timestamp"][0].timestamp() - 0.25
    trace = [
        [time - start, lat, lon, feet, 200, None, 0, 0, {"flight": "AFR12   "} if i % 9 else None]
        for i, (time, lat, lon, feet) in enumerate(flight.with_columns(EPOCH).rows())
    ]
    trace.append([trace[-1][0] + 20, *trace[-1][1:3], "ground", 10, None, 0, None, None])
    trace[99:99] = [[trace[99][0] - 1, trace[99][1] + 0.001, trace[99][2], 36_250, 200, 0, 8]]
    return json.dumps({"icao": "3944e1", "t": "A320", "timestamp": start, "trace": trace})


def kml(body):
    spaces = 'xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"'
    return f'<?xml version="1.0" encoding="UTF-8"?><kml {spaces}><Document>{body}</Document></kml>'


def gx_track(flight):
    times = flight.select(pl.format("<when>{}</when>", ISO)).to_series()
    places = flight.select(pl.format("<gx:coord>{} {} {}</gx:coord>", LON, LAT, METRES)).to_series()
    return f"<gx:Track>{''.join(times)}{''.join(places)}</gx:Track>"


def flightaware_kml(flight):
    pin = "<Placemark><name>LFPG</name><Point><coordinates>2,49,0</coordinates></Point></Placemark>"
    labels = "<name>AFR12</name><description>LFPG - LEMD</description>"
    return kml(f"{pin}<Placemark>{labels}{gx_track(flight)}</Placemark>")


def adsbx_kml(flight):
    halves = gx_track(flight[:50]), gx_track(flight[50:])
    return kml("".join(f"<Placemark><name>F-GKXA</name>{half}</Placemark>" for half in halves))


def fr24_kml(flight):
    point = (
        "<Placemark><TimeStamp><when>{}</when></TimeStamp>"
        "<Point><coordinates>{},{},{}</coordinates></Point></Placemark>"
    )
    route = "".join(flight.select(pl.format(point, ISO, LON, LAT, METRES)).to_series())
    trail = (
        "<Placemark><LineString><coordinates>2,49,0 3,48,0</coordinates></LineString></Placemark>"
    )
    return kml(f"<name>AF12/AFR12</name><Folder>{route}</Folder><Folder>{trail}</Folder>")


def so6(flight):
    rows = flight.select(TIME, LAT * 60, LON * 60, FEET / 100).rows()
    return "".join(
        f"A_B LFPG LEMD A320 {a[0]:%H%M%S} {b[0]:%H%M%S} {a[3]} {b[3]} 0 AFR12 {a[0]:%y%m%d} "
        f"{a[0]:%y%m%d} {a[1]} {a[2]} {b[1]} {b[2]} 0042 0 0 0\n"
        for a, b in pairwise(rows)
    )


def thesis(flight):
    return flight.select(
        pl.lit(7).alias("trajectory_ID"),
        *(LON, LAT, FEET, EPOCH),
        temp_iso=220.0,
        v_wind_component=1.0,
        u_wind_component=2.0,
        Clusters=5,
        dlon=LON.diff(-1),
        dalt=FEET.diff(-1),
    ).write_csv()


def eurocontrol_points(flight):
    return flight.select(
        pl.lit(184).alias("ECTRL ID"),
        pl.int_range(pl.len()).alias("Sequence Number"),
        TIME.dt.strftime("%d-%m-%Y %T").alias("Time Over"),
        (FEET / 100).alias("Flight Level"),
        Latitude=LAT,
        Longitude=LON,
    ).write_csv()


AFR12 = {"callsign": "AFR12"}
WRITERS = {
    opensky_states: AFR12 | {"flight_id": "AFR12_3944e1_20240517T120520", "groundspeed": 200},
    opensky_track: AFR12 | {"icao24": "3944e1"},
    traffic_json: AFR12 | {"icao24": "3944e1"},
    json_lines: AFR12,
    pandas_json: AFR12,
    fr24_csv: AFR12 | {"groundspeed": 200},
    fr24_api: AFR12 | {"groundspeed": 200},
    fr24_granular: AFR12 | {"icao24": "3944e1"},
    fr24_playback: AFR12 | {"groundspeed": 200},
    readsb: AFR12 | {"typecode": "A320"},
    flightaware_kml: AFR12,
    adsbx_kml: {"registration": "F-GKXA"},
    fr24_kml: AFR12,
    so6: AFR12 | {"flight_id": "0042", "typecode": "A320"},
    thesis: {"flight_id": "7", "temperature": 220, "u_wind": 2, "v_wind": 1, "cluster": "5"},
    eurocontrol_points: {"flight_id": "184"},
}


@pytest.mark.parametrize("write", WRITERS, ids=lambda write: write.__name__)
def test_a_format_is_known_by_content_and_gives_the_flight(write, flight, save):
    path = save(write(flight))
    points = read_flights(path)
    assert_same_points(points, flight)
    expected = WRITERS[write] | {"origin": "LFPG", "destination": "LEMD", "source": str(path)}
    assert points.select(list(expected)).unique().to_dicts() == [expected]


def test_every_format_is_tested_here(flight, save):
    paths = [save(write(flight), write.__name__) for write in WRITERS]
    assert {part.format for part in read(paths, Options()).parts} == {f.name for f in formats()}


def test_the_columns_that_look_ahead_are_not_read(flight, save):
    assert not {"dlon", "dlat", "dalt"} & set(read_flights(save(thesis(flight))).columns)


def test_so6_crosses_midnight_although_its_end_date_does_not(flight, save):
    overnight = flight.with_columns(TIME + pl.duration(hours=11))
    assert_same_points(read_flights(save(so6(overnight))), overnight)


@pytest.mark.parametrize("write", [so6, readsb, fr24_kml, opensky_states, traffic_json])
def test_a_truncated_file_is_refused(write, flight, save):
    with pytest.raises(InputError, match=r"tracks\.dat: .*truncated"):
        read_flights(save(write(flight)[:-60]))


class TestEurocontrol:
    @pytest.fixture
    def actual(self, flight):
        return flight.with_columns(TIME - pl.duration(days=16))  # 01-05-2024 reads both ways

    @pytest.fixture
    def filed(self, actual):
        return eurocontrol_points(actual.with_columns(TIME - pl.duration(minutes=5), LON + 0.01))

    FLIGHTS = (
        "ECTRL ID,ADEP,ADES,AC Type,FILED OFF BLOCK TIME,ACTUAL OFF BLOCK TIME\n"
        "184,LFPG,LEMD,A319,01-05-2024 12:00:20,01-05-2024 12:05:20\n"
    )

    def test_flights_label_the_points_and_dates_are_day_first(self, actual, save):
        points = read_flights([save(self.FLIGHTS, "a"), save(eurocontrol_points(actual), "b")])
        assert_same_points(points, actual)
        assert set(points["typecode"]) == {"A319"}

    @pytest.mark.parametrize(
        "files", [{"Flight_Points_Filed.csv": None}, {"x": None, "y": FLIGHTS}]
    )
    def test_filed_points_are_left_out_by_name_or_by_time(self, files, actual, filed, save):
        paths = [save(content or filed, name) for name, content in files.items()]
        with pytest.warns(UserWarning, match="filed points"):
            points = read_flights([*paths, save(eurocontrol_points(actual))])
        assert_same_points(points, actual)

    def test_filed_points_that_cannot_be_told_from_flown_are_refused(self, actual, filed, save):
        with pytest.raises(InputError, match="one holds filed points"):
            read_flights([save(filed, "a"), save(eurocontrol_points(actual), "b")])

    def test_flights_without_their_points_are_refused(self, save):
        with pytest.raises(InputError, match="Flight_Points_Actual"):
            read_flights(save(self.FLIGHTS))
