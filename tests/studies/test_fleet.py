import numpy as np
import polars as pl
import pytest

from skyrelay.studies.fleet import simulate_fleet
from skyrelay.studies.fleet.aircraft import TYPES, Handling, fly
from skyrelay.studies.fleet.airways import ISTANBUL, PARIS, ROUTES, path_flown
from skyrelay.tracks.geodesy import km_between, unit_vectors

HEADER = (
    "trajectory_ID,longitude,latitude,altitude,timestamp,temp_iso,v_wind_component,"
    "u_wind_component,Cluster,model_id,dlon,dlat,dalt,delay"
)


@pytest.fixture(scope="module")
def fleet():
    return simulate_fleet(seed=0)


def places(table):
    return unit_vectors(table["latitude"], table["longitude"])


def test_the_tables_have_the_columns_and_counts_of_the_thesis(fleet):
    for table, count, on_route_5 in ((fleet.train, 116, 85), (fleet.test, 65, 40)):
        assert table.write_csv().partition("\n")[0] == HEADER
        flights = table.unique("trajectory_ID")
        assert (len(flights), flights["Cluster"].n_unique()) == (count, 6)
        assert (flights["Cluster"] == 5).sum() == on_route_5
        assert flights["model_id"].n_unique() > 3
        assert flights["trajectory_ID"].str.contains("SIMULATED").all()
    assert fleet.train["timestamp"].max() < fleet.test["timestamp"].min()


def test_flights_go_from_runway_to_runway_at_an_airliners_pace(fleet):
    for flight in fleet.train.partition_by("trajectory_ID"):
        ends = unit_vectors(
            [PARIS.latitude, ISTANBUL.latitude], [PARIS.longitude, ISTANBUL.longitude]
        )
        track = places(flight)
        assert km_between(track[[0, -1]], ends).max() < 0.1
        assert flight["altitude"].gather([0, -1]).to_list() == [
            PARIS.elevation_ft,
            ISTANBUL.elevation_ft,
        ]
        assert set(np.diff(flight["timestamp"])) == {20}
        assert 400 < len(flight) < 660
        assert km_between(track[:-1], track[1:]).max() / 20 < 0.33  # km/s: 640 kt
        assert np.diff(flight["altitude"]) == pytest.approx(flight["dalt"][:-1].to_numpy())
        assert flight["dalt"].abs().max() * 3 < 4500  # ft/min


def test_flights_pass_most_waypoints_of_their_plan_and_cut_the_rest(fleet):
    misses_km = []
    for (name,), flight in fleet.test.group_by("trajectory_ID"):
        plan = places(fleet.plans.filter(flight_id=name))
        misses_km.extend(km_between(plan[:, None], places(flight)).min(axis=1))
    assert 0.6 < np.mean(np.array(misses_km) < 5) < 0.9


def test_rows_record_the_weather_which_changes_by_day_but_not_by_minute(fleet):
    rows = fleet.test.select("timestamp", "latitude", "longitude", "altitude").to_numpy()
    recorded = fleet.test.select("u_wind_component", "v_wind_component", "temp_iso").to_numpy()
    assert np.column_stack(fleet.weather(*rows.T)) == pytest.approx(recorded, abs=0.02)

    noons_s = rows[0, 0] + 86_400 * np.arange(60)
    now, soon = (fleet.weather(noons_s + s, 46, 15, 35_000)[0] for s in (0, 60))
    assert np.abs(np.diff(now)).mean() > 3
    assert np.abs(soon - now).max() < 0.1


def test_a_west_wind_shortens_the_flight_by_what_the_wind_triangle_says():
    rng = np.random.default_rng(0)
    path, how = path_flown(ROUTES[5], 85, 58, rng), Handling.draw(TYPES[1], rng)
    still, blown = (
        fly(path[None], [how], np.zeros(1), lambda *_, u=u: (u, 0, 220))[0] for u in (0, 30)
    )
    # Over the middle of the route: the course is about 118°, and the true airspeed 232 m/s.
    seconds = [np.ptp(np.interp([10, 22], track[:, 2], track[:, 0])) for track in (still, blown)]
    assert seconds[0] / seconds[1] == pytest.approx(1 + 30 * np.sin(np.radians(118)) / 232, 0.01)


def test_the_seed_alone_decides_the_fleet(fleet):
    assert simulate_fleet(seed=0).test.equals(fleet.test)
    assert (
        not simulate_fleet(seed=1)
        .test.select(pl.col("altitude"))
        .equals(fleet.test.select("altitude"))
    )
