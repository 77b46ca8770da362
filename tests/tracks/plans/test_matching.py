from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from skyrelay.tracks.plans import read_plans

PARIS, NICE, ROME = (49.01, 2.55), (43.66, 7.21), (41.8, 12.24)
EAST, WEST = [PARIS, (46.5, 5.5), NICE], [PARIS, (46.0, 4.2), NICE]
BACK = EAST[::-1]


def plan(route, **keys):
    table = pl.DataFrame(route, ["latitude", "longitude"], orient="row")
    return table.with_columns(**{name: pl.lit(value) for name, value in keys.items()})


def filed(route, date="2018-05-01", **keys):
    return plan(route, callsign="AFR1", date=date, **keys)


def flight(route, leaves="2018-05-01T08:00", minutes=range(60), **labels):
    """Along the route in an hour."""
    share = np.array(minutes) / 60 * (len(route) - 1)
    places = [np.interp(share, range(len(route)), axis) for axis in zip(*route, strict=True)]
    start = datetime.fromisoformat(leaves).replace(tzinfo=UTC)
    times = pl.Series([start + timedelta(minutes=minute) for minute in minutes])
    labels = {"flight_id": "f", "callsign": "AFR1", **labels}
    return plan(np.transpose(places), **labels).with_columns(timestamp=times)


def matched(tables, points):
    return read_plans(pl.concat(tables)).of(points).select("latitude", "longitude").rows()


def test_each_flight_gets_its_own_plan_and_others_get_nothing():
    plans = read_plans(pl.concat([plan(EAST, flight_id="a"), plan(WEST, flight_id="b")]))
    found = plans.of(pl.concat([flight(EAST, flight_id=name) for name in "bc"]))
    assert found.rows() == [("b", *waypoint) for waypoint in WEST]
    assert plans.of(flight(EAST)).schema == plans.of(flight(EAST).clear()).schema == found.schema


def test_an_id_comes_before_a_callsign():
    plans = read_plans([filed(EAST), plan(WEST, flight_id="f")])
    assert plans.of(flight(EAST)).drop("flight_id").rows() == WEST


@pytest.mark.parametrize("minutes", [range(2), range(60), range(40, 42), range(40, 60)])
def test_a_flight_over_midnight_has_the_plan_of_the_day_it_left(minutes):
    daily = [filed(EAST), filed(WEST, "2018-05-02")]
    assert matched(daily, flight(EAST, "2018-05-01T23:30", minutes)) == EAST


@pytest.mark.parametrize(("leaves", "route"), [("2018-05-02T00:40", EAST), ("2018-05-02T08", [])])
def test_a_plan_allows_a_delay_past_midnight_but_is_not_the_next_days(leaves, route):
    assert matched([filed(EAST)], flight(EAST, leaves)) == route


@pytest.mark.parametrize("minutes", [range(2), range(30, 32), range(60)])
@pytest.mark.parametrize("numbered", [False, True])
def test_out_and_back_on_one_date_are_told_apart_by_direction(numbered, minutes):
    day = [filed(EAST), filed(BACK)]
    if numbered:
        day = [table.with_row_index("sequence") for table in day]
    for route in EAST, BACK:
        assert matched(day, flight(route, minutes=minutes)) == route


def test_the_same_trip_twice_in_a_day_is_told_apart_by_departure_time():
    day = [filed(WEST, time="17:00"), filed(EAST, time="07:30")]
    assert matched(day, flight(EAST, "2018-05-01T08:00")) == EAST
    assert matched(day, flight(EAST, "2018-05-01T17:20")) == WEST


def test_times_over_waypoints_part_two_plans_at_the_stop():
    clocks = pl.Series(["08:00", "08:30", "09:00", "10:00", "10:30", "11:00"])
    day = [filed(EAST + BACK).with_columns(time=clocks)]
    assert matched(day, flight(EAST)) == EAST
    assert matched(day, flight(BACK, "2018-05-01T10:05")) == BACK


def test_between_two_plans_that_suit_equally_there_is_no_guess():
    assert matched([filed(EAST), filed(WEST)], flight(EAST)) == []
    assert matched([filed(EAST), filed(EAST)], flight(EAST)) == EAST


@pytest.mark.parametrize("route", [BACK, [(60.2, 11.1), (59.6, 17.9)]])
def test_a_namesake_going_elsewhere_does_not_get_the_plan(route):
    assert matched([filed(EAST)], flight(route)) == []


def test_a_later_leg_gets_what_is_left_of_its_tracks_plan():
    leg = flight([NICE, ROME], flight_id="f_20180501T080000", track_id="f")
    assert matched([plan([*EAST, ROME], flight_id="f")], leg) == [NICE, ROME]
    assert matched([plan(EAST, flight_id="f")], leg) == []
