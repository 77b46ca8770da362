import numpy as np
import polars as pl
import pytest
from airways import fleet, flight, track
from pytest import approx

from skyrelay.flight.baselines import Baselines, straight_line
from skyrelay.flight.inbound import Inbound
from skyrelay.problems import InputError
from skyrelay.tracks.airports import airport
from skyrelay.tracks.errors import Comparison
from skyrelay.tracks.geodesy import degrees
from skyrelay.tracks.track import Track


def scores(fly, points, seen):
    whole = Track.of(points)
    answer = fly(Inbound.of(whole[:seen], airport(points["destination"][0])))
    return Comparison(whole[seen - 1 :], whole[seen - 1 : seen].then(answer)).scores()


@pytest.mark.parametrize("seen", [2, 20, 90, 160])
def test_the_great_circle_learns_the_pace_and_profile_of_direct_flights(seen):
    baselines = Baselines(fleet("old", range(3), speed_km_s=0.17))
    found = scores(baselines.great_circle, flight("new", day=9, speed_km_s=0.17), seen)
    assert found["cross_km"] < 0.1 and found["eta_min"] < 1 and found["altitude_ft"] < 500
    assert found["arrived"] and found["flyable"]


def test_the_nearest_flights_follow_the_route_that_the_flight_is_on():
    history = pl.concat(
        [fleet("east", range(5), bend_km=150), fleet("west", range(2), bend_km=-150)]
    )
    baselines, new = Baselines(history), flight("new", day=9, bend_km=-150)
    assert scores(baselines.nearest_flights, new, 40)["position_km"] < 2
    assert scores(baselines.great_circle, new, 40)["position_km"] > 40


def test_the_nearest_flights_use_traffic_that_has_landed_and_no_other():
    history, new = fleet("old", range(3)), flight("new", day=9, bend_km=200)
    still_flying = Baselines(history, traffic=new)
    landed = Baselines(history, traffic=flight("earlier", day=8.8, bend_km=200))
    assert scores(still_flying.nearest_flights, new, 30)["path_km"] > 30
    assert scores(landed.nearest_flights, new, 30)["path_km"] < 1


def test_a_new_destination_is_flown_to_directly():
    baselines = Baselines(fleet("old", range(3)))
    found = scores(baselines.nearest_flights, flight("new", "NZAA", "NSTU", day=9), 2)
    assert found["arrived"] and found["path_km"] < 0.1


@pytest.mark.parametrize("seen", [2, 20, 90, 160])
def test_a_plan_is_flown_from_its_next_waypoint_with_its_detour_counted_once(seen):
    baselines, new = Baselines(fleet("old", range(3), bend_km=150)), flight("new", bend_km=-150)
    route = Track.of(new).places[::10]
    found = scores(lambda inbound: baselines.as_filed(inbound, route), new, seen)
    assert found["path_km"] < 1 and found["eta_min"] < 1.5
    assert found["arrived"] and found["flyable"]


def test_a_straight_line_holds_the_last_minutes_velocity_and_levels_off_after_two():
    seen = track([0, 60, 120], [1, 0, 0], [179.7, 179.8, 179.9], [5000, 5000, 6000])
    ahead = straight_line(seen, 600).at(120 + np.array([60, 120, 600]))
    latitude, longitude = degrees(ahead.places)
    assert latitude == approx([0, 0, 0], abs=1e-9)
    assert longitude % 360 == approx([180, 180.1, 180.9])
    assert ahead.altitude_ft == approx([7000, 8000, 8000])


def test_flights_that_never_arrive_give_no_baseline():
    with pytest.raises(InputError, match="final approach"):
        Baselines(flight("lost")[:100])
