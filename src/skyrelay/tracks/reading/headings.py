"""What people call the flight table's columns, and how they write units after the names."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from skyrelay.problems import InputError
from skyrelay.tracks.geodesy import M_PER_FT
from skyrelay.tracks.reading.options import Options
from skyrelay.tracks.table import POSITION

REQUIRED = ("timestamp", *POSITION)

# In order of preference, spelt as `plain` leaves them.
NAMES = {
    "flight_id": "flightid trajectoryid trajid fr24id flightkey trackid id",
    "timestamp": "timestamp datetime utc time dateandtime timeover positiontime timeposition "
    "unixtime epoch ts t",
    "date": "date day",
    "latitude": "latitude lat",
    "longitude": "longitude lon lng long",
    "position": "position latlon latlng latlong",
    "altitude": "altitude baroaltitude altbaro baroalt altitudebaro barometricaltitude "
    "pressurealtitude alt flightlevel fl geoaltitude altgeom geometricaltitude gpsaltitude "
    "altitudemsl altmsl height elevation ele feet meters metres",
    "groundspeed": "groundspeed gs gspeed speed velocity",
    "track": "track truetrack trackangle course heading direction",
    "vertical_rate": "verticalrate vertrate verticalspeed vspeed barorate rateofclimb",
    "onground": "onground isonground ground",
    "position_age_s": "positionages",
    "filled": "filled",
    "origin": "origin adep departure departureairport originairport origicao originicao from",
    "destination": "destination ades arrival arrivalairport destinationairport desticao "
    "destinationicao dest to",
    "callsign": "callsign flight ident acid flightnumber flightno",
    "typecode": "typecode aircrafttype actype icaotype",
    "icao24": "icao24 hex hexident icaohex icaoaddress modes icao",
    "registration": "registration reg acregistration tailnumber tail aircraftid",
    "temperature": "temperature",
    "u_wind": "uwind uwindcomponent",
    "v_wind": "vwind vwindcomponent",
    "cluster": "cluster clusters",
    "source": "source",
    "track_id": "trackid",
    "landed": "landed",
}


def _spellings(**units: str) -> dict[str, str]:
    return {spelling: unit for unit, spellings in units.items() for spelling in spellings.split()}


_DEGREES = _spellings(deg="deg degs degree degrees dd wgs84 degn dege")
_ZONES = _spellings(
    utc="utc z gmt zulu s sec seconds ms unix epoch epochs epochms", local="local localtime lt"
)
UNITS = {
    "timestamp": _ZONES,
    "date": _ZONES,
    "latitude": _DEGREES,
    "longitude": _DEGREES,
    "track": _DEGREES,
    "altitude": _spellings(
        ft="ft feet foot ftmsl ftamsl",
        m="m meter meters metre metres mmsl mamsl",
        fl="fl flightlevel 100ft hft",
        km="km",
    ),
    "groundspeed": _spellings(
        kt="kt kts kn knot knots", m_s="ms mps", km_h="kmh kph kmph", mph="mph"
    ),
    "vertical_rate": _spellings(ft_min="ftmin fpm feetmin", m_s="ms mps"),
}

# What one of each unit is in the flight table's unit, which comes first.
FACTORS = {
    "altitude": {"ft": 1.0, "m": 1 / M_PER_FT, "fl": 100.0, "km": 1000 / M_PER_FT},
    "groundspeed": {"kt": 1.0, "m_s": 3.6 / 1.852, "km_h": 1 / 1.852, "mph": 1.609344 / 1.852},
    "vertical_rate": {"ft_min": 1.0, "m_s": 60 / M_PER_FT},
}


@dataclass(frozen=True)
class Heading:
    text: str  # as the file has it
    unit: str | None


@lru_cache(maxsize=1024)
def plain(heading: str) -> str:
    """Lower-case letters and digits only: `Altitude (ft)` becomes `altitudeft`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold())


def recognise(headings: Iterable[str], options: Options) -> dict[str, Heading]:
    """The best heading for each of our columns that has one."""
    if unknown := set(options.columns) - set(NAMES):
        raise InputError(f"--column {min(unknown)}: choose among {', '.join(NAMES)}.")
    return dict(_recognised(tuple(headings), tuple(options.columns.items())))


@lru_cache(maxsize=256)  # the files of a folder mostly share their header
def _recognised(
    headings: tuple[str, ...], choices: tuple[tuple[str, str], ...]
) -> dict[str, Heading]:
    spelt = {plain(heading): heading for heading in reversed(headings)}
    found = {}
    for column, names in NAMES.items():
        chosen = [plain(heading) for ours, heading in choices if ours == column]
        units = UNITS.get(column, {})
        candidates = (
            Heading(text, units.get(key.removeprefix(name) or name))
            for name in (*chosen, *names.split())
            for key, text in spelt.items()
            if key == name or (key.startswith(name) and key.removeprefix(name) in units)
        )
        if best := next(candidates, None):
            found[column] = best
    # `Time (CET)` is the time, whatever stands in the brackets.
    for text in spelt.values():
        if zoned := re.fullmatch(r"(?i)(?:date.?)?time(?:stamp)?\s*[(\[](.+)[)\]]", text):
            found.setdefault("timestamp", Heading(text, zoned[1]))
    if "localtime" in spelt:
        found.setdefault("timestamp", Heading(spelt["localtime"], "local"))
    return found
