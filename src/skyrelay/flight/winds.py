"""Weather: noting the wind that flights met, and flying their courses in today's."""

from dataclasses import replace

import numpy as np
import polars as pl

from skyrelay.flight.aims import Aims
from skyrelay.flight.chart import from_chart, to_chart
from skyrelay.flight.courses import KNOTS, Courses, legs
from skyrelay.tracks.geodesy import degrees
from skyrelay.tracks.weather import Weather

# The wind is looked up once for this many legs: it changes over hundreds of km.
LEGS_A_SAMPLE = 2
_SAMPLED = np.arange(LEGS_A_SAMPLE // 2, KNOTS, LEGS_A_SAMPLE)


def with_winds(points: pl.DataFrame, weather: Weather) -> pl.DataFrame:
    """The points with the grid's wind at each, in m/s."""
    time_s = points["timestamp"].dt.epoch("s").to_numpy()
    where = (points[name].to_numpy() for name in ("latitude", "longitude", "altitude"))
    east, north = weather.wind(time_s, *where)
    return points.with_columns(u_wind=np.asarray(east, float), v_wind=np.asarray(north, float))


def in_todays_wind(courses: Courses, aims: Aims, weather: Weather) -> Courses:
    """The courses of windy aims at the same airspeeds, in the wind that they would now meet."""
    windy, leg_s = aims.windy, courses.leg_s.copy()
    now, place = aims.now[windy][:, None, None], courses.place[windy]
    time_s = now.time_s + np.cumsum(leg_s[windy, :1], axis=-1)[..., _SAMPLED]
    here, behind = (from_chart(place[..., knots], now.centre) for knots in (_SAMPLED, _SAMPLED - 1))
    east, north = weather.wind(time_s, *degrees(here), courses.altitude_ft[windy][..., _SAMPLED])
    heading = np.angle(-to_chart(behind, here))
    today_km_s = (east * np.cos(heading) + north * np.sin(heading)) / 1000
    change_km_s = np.nan_to_num(today_km_s - courses.tailwind_km_s[windy][..., _SAMPLED])

    speed_km_s = np.maximum(np.abs(legs(place)) / leg_s[windy], 0.08)
    gain = np.repeat(change_km_s, LEGS_A_SAMPLE, axis=-1) / speed_km_s
    leg_s[windy] /= 1 + np.clip(gain, -0.4, 0.6)
    tailwind_km_s = courses.tailwind_km_s.copy()
    tailwind_km_s[windy] = np.repeat(today_km_s, LEGS_A_SAMPLE, axis=-1)
    return replace(courses, leg_s=leg_s, tailwind_km_s=tailwind_km_s)
