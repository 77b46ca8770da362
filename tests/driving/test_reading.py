import json
import re
from pathlib import Path

import jax
import numpy as np
import pytest

from skyrelay.driving import ChauffeurNet, View, read_scenes, write_scene
from skyrelay.driving.moments import moments
from skyrelay.driving.scenes import LIGHTS, NOWHERE_M
from skyrelay.problems import InputError


def parked(times_s):
    return {"time_s": times_s} | {x: [0] * len(times_s) for x in ("x_m", "y_m", "heading_rad")}


def test_a_car_that_is_logged_a_little_out_of_step_never_flickers(document):
    document["cars"] = [parked([-0.01, 1.0, 2.02, 3.0, 4.03, 5.0, 6.01, 7.0, 7.99])]
    assert np.all(read_scenes(document)[0].cars.x_m == 0)


def test_logs_that_outrun_the_view_are_refused(document):
    with pytest.raises(InputError, match="up to 10 m ahead, and the view ends at 8 m"):
        ChauffeurNet(view=View(pixel_m=0.2)).fit(document)


def test_a_log_is_resampled_and_its_speed_comes_from_its_positions(document):
    [scene] = read_scenes(document)
    assert scene.ego.x_m == pytest.approx(np.arange(41))
    assert scene.speed_m_s == pytest.approx(5)
    assert scene.lights[:, 0].tolist() == [LIGHTS["green"]] * 20 + [LIGHTS["red"]] * 21
    assert np.ravel(scene.lanes).tolist() == [25, 0, 0, 150, 3, 1, 10]


def test_a_car_is_nowhere_outside_its_track_and_in_long_gaps_and_turns_the_short_way(document):
    document["cars"] = [
        {"time_s": [1, 1.4, 5], "x_m": [0, 4, 9], "y_m": [0] * 3, "heading_rad": [3, -3, 0]}
    ]
    cars = read_scenes(document)[0].cars
    assert np.flatnonzero(cars.x_m < NOWHERE_M).tolist() == [5, 6, 7, 25]
    assert (cars.x_m[6, 0], cars.heading_rad[6, 0]) == pytest.approx((2, np.pi))


@pytest.mark.parametrize("seed", range(5))
def test_a_scene_survives_being_written_and_read(document, seed, tmp_path):
    random = np.random.default_rng(seed)
    lines = random.normal(0, 9, (3, 4, 2)).tolist()
    document["lanes"] += [{"centre": x, "speed_limit_m_s": random.integers(5, 7)} for x in lines]
    for count in random.integers(1, 30, 3):
        times_s = random.uniform(0, 3) + random.uniform(0.05, 0.5, count + 4).cumsum()
        x_m, y_m, heading_rad = random.normal(0, 0.4, (3, count + 4))
        car = {"time_s": times_s, "x_m": x_m, "y_m": y_m, "heading_rad": heading_rad}
        document["cars"].append(car)
    [scene] = read_scenes(document)
    write_scene(tmp_path / "logs" / "one.json", scene)
    [again] = read_scenes(tmp_path / "logs")
    for old, new in zip(*map(jax.tree.leaves, (scene, again)), strict=True):
        there = scene.cars.x_m < NOWHERE_M if old.shape == scene.cars.x_m.shape else ...
        assert new[there] == pytest.approx(old[there], abs=2e-3)


def test_map_coordinates_and_clock_times_lose_no_precision(document):
    del document["cars"], document["stop_lines"]
    near = moments(document, View())
    document["route"] = document["lanes"][0]["centre"] = np.add(document["route"], 5e6)
    for name, shift in ("x_m", 5e6), ("y_m", 5e6), ("time_s", 1.7e9):
        document["ego"][name] = np.add(document["ego"][name], shift)
    for old, new in zip(*map(jax.tree.leaves, (near, moments(document, View()))), strict=True):
        assert new == pytest.approx(old, abs=1e-4)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("format", 2, "has format 2.*Upgrade"),
        ("lanes", [], "`lanes` is missing or empty"),
        ("cars", {}, "`cars` is not a list"),
        ("cars", [3], r"`cars\[0\]` is not an object"),
        ("route", None, "`route` is missing"),
        ("route", [[0, 0]], "`route` has one point"),
        ("route", [[0, 0], [1]], r"`route` is not a list of \[x, y\] points"),
        ("route", [[0, 900], [9, 900]], "`route` is never within 20 m.*same coordinates"),
        ("lanes.0.center", [], "is no field of a scene. Did you mean `centre`"),
        ("lanes.0.width_m", -1, "cannot be negative"),
        ("stop_lines.0.light", [[0, "blue"]], "with the colours unknown, green, amber, red"),
        ("stop_lines.0.light", [[2, "red"], [1, "green"]], "does not increase at item 1"),
        ("ego.time_s", list(range(0, 8100, 100)), "jumps by 100 after 0. Give seconds"),
        ("ego.x_m", [0, 1], "`ego.x_m` is not a list of 81 numbers"),
        ("ego.y_m", [None] * 81, "`ego.y_m` holds a null"),
        ("ego.heading_rad", [90] * 81, "Give radians"),
        ("ego.speed_m_s", [18] * 81, "3.6 times the speed of the positions"),
        ("cars", [parked([9000, 9001])], "`cars` are never near the ego"),
        ("cars", [parked([0, 100, 200])], "has only gaps"),
        ("stop_lines.0.light", [[2e9, "red"], [2e9 + 5, "Green"]], "on one clock"),
        ("stop_lines.0.heading_rad", 90, "Give radians"),
        ("ego.width_m", 0, "`ego` has no area"),
    ],
)
def test_a_mistake_is_named_with_its_file(document, tmp_path, place, value, message):
    *outer, name = place.split(".")
    entry = document
    for key in outer:
        entry = entry[int(key) if key.isdigit() else key]
    entry[name] = value
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"bad.json: .*{message}"):
        read_scenes(tmp_path / "*.json")


def test_what_is_no_log_or_too_short_to_learn_from_is_refused(document, tmp_path):
    (tmp_path / "log.csv").write_text("x,y\n1,2")
    for logs, message in [
        (tmp_path, "no scene files there"),
        (tmp_path / "log.csv", "log.csv: not JSON"),
        ([], "There are no logs"),
        ([3], "not int"),
        (document, "Log 0: it lasts 8.0 s, and one example needs 13.6 s"),
    ]:
        with pytest.raises(InputError, match=message):
            ChauffeurNet(view=View(waypoints=30)).fit(logs)


def test_the_documented_example_is_a_scene():
    page = (Path(__file__).parents[2] / "docs" / "driving-scenes.md").read_text()
    [scene] = read_scenes(json.loads(re.search("```json(.*?)```", page, re.DOTALL)[1]))
    assert len(moments(scene, View()).speed_m_s) == 2
