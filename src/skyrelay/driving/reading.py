"""Scenes from JSON files. The format is in docs/driving-scenes.md."""

import json
from collections.abc import Iterable
from glob import escape, glob
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skyrelay.driving.entries import Entry
from skyrelay.driving.scenes import LIGHTS, NOWHERE_M, STEP_S, Box, Scene, Strip
from skyrelay.problems import InputError
from skyrelay.worlds.cars import LANE_M, LENGTH_M, WIDTH_M

Log = Scene | dict[str, Any] | str | PathLike[str]
Logs = Log | Iterable[Log]

FORMAT = 1
SCENE = "format", "lanes", "route", "stop_lines", "ego", "cars"
LANE = "centre", "width_m", "shoulder_m", "speed_limit_m_s"
STOP_LINE = "x_m", "y_m", "heading_rad", "width_m", "light"
TRACK = "time_s", "x_m", "y_m", "heading_rad", "length_m", "width_m"
LONGEST_GAP_S = 1.5  # a track is interpolated over no more
HELD_S = 0.15  # a car stays this long after it was last seen, as sensors are never quite in step
FARTHEST_M = 20.0  # from the ego to the map, at its nearest
UNRELATED_M, UNRELATED_S = 1000.0, 3600.0  # this far from the ego is in other coordinates
TICK_S = 1e-4  # times this close are the same


def read_scenes(logs: Logs) -> list[Scene]:
    """From files, folders or globs, or from dicts in the files' format."""
    return [scene for _, scene in named_scenes(logs)]


def named_scenes(logs: Logs) -> list[tuple[str, Scene]]:
    """Each with the name by which a message should call it."""
    several = isinstance(logs, Iterable) and not isinstance(logs, Scene | dict | str)
    found: list[tuple[str, Scene]] = []
    for number, log in enumerate(logs if several else [logs]):
        if isinstance(log, str | PathLike):
            found += [(str(path), _scene(str(path), _document(path))) for path in _files(log)]
        elif isinstance(log, Scene | dict):
            name = f"Log {number}"
            found.append((name, log if isinstance(log, Scene) else _scene(name, log)))
        else:
            raise InputError(f"A log is a path, a dict or a Scene, not {type(log).__name__}.")
    if not found:
        raise InputError("There are no logs. Give scene files, or scenes from `Driving().logs`.")
    return found


def _files(source: str | PathLike[str]) -> list[Path]:
    path = Path(source)
    if path.is_file():
        return [path]
    pattern = f"{escape(str(path))}/**/*.[jJ][sS][oO][nN]" if path.is_dir() else str(path)
    matches = map(Path, glob(pattern, recursive=True))  # noqa: PTH207
    if not (files := sorted(x for x in matches if x.is_file())):
        raise InputError(f"{path}: no scene files there. Give a .json file, or a folder of them.")
    return files


def _document(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as problem:
        raise InputError(f"{path}: {problem.strerror}. Make it readable.") from problem
    except ValueError as problem:
        raise InputError(
            f"{path}: not JSON ({problem}). Write the scene as docs/driving-scenes.md shows."
        ) from problem


def _scene(source: str, document: Any) -> Scene:
    if isinstance(document, dict) and str(document.get("format") or FORMAT) != str(FORMAT):
        raise InputError(
            f"{source}: the scene has format {document['format']!r}, and this skyrelay reads "
            f"{FORMAT}. Upgrade skyrelay."
        )
    top = Entry(source, "", document, SCENE)
    times_s, ego, speed_m_s = _ego(top.child("ego", (*TRACK, "speed_m_s")))
    lanes = [_lane(lane) for lane in top.children("lanes", LANE)]
    if not lanes:
        raise top.fault("lanes", "is missing or empty. Add the lanes that the ego drives in")
    lines = list(top.children("stop_lines", STOP_LINE))
    cars = [_car(car, times_s) for car in top.children("cars", TRACK)]
    scene = Scene(
        Strip(*np.concatenate(lanes, axis=1)),
        Strip.through(_line(top, "route"), LANE_M),
        Box(*np.reshape([_stop_line(line) for line in lines], (-1, 5)).T),
        np.reshape([_light(line, times_s) for line in lines], (-1, len(times_s))).T,
        Box(*np.reshape(cars, (-1, 5, len(times_s))).transpose(1, 2, 0)),
        ego,
        speed_m_s,
    )
    _check_places(top, scene)
    return scene


def _check_places(top: Entry, scene: Scene) -> None:
    ego = scene.ego
    for name, boxes in ("cars", scene.cars), ("stop_lines", scene.stop_lines):
        away_m = np.hypot(boxes.x_m - ego.x_m[:, None], boxes.y_m - ego.y_m[:, None])
        if away_m.size and away_m.min() > UNRELATED_M:
            raise top.fault(
                name, "are never near the ego. Give them on its clock and in its coordinates"
            )
    for name, pieces in ("lanes", scene.lanes), ("route", scene.route):
        places = zip(ego.x_m, ego.y_m, strict=True)
        gaps_m = (np.hypot(pieces.x_m - x, pieces.y_m - y) - pieces.length_m / 2 for x, y in places)
        if not any(x.min() < FARTHEST_M for x in gaps_m):
            raise top.fault(
                name,
                f"is never within {FARTHEST_M:g} m of the ego. Give both in the same "
                "coordinates, in metres",
            )


def _line(entry: Entry, name: str) -> np.ndarray:
    points_m = entry.numbers(name, (-1, 2), "a list of [x, y] points")
    if len(points_m) < 2:
        raise entry.fault(name, "has one point. A line needs two or more")
    return points_m.T


def _lane(lane: Entry) -> Strip:
    sizes = lane.size("width_m", LANE_M), lane.size("shoulder_m", 0), lane.size("speed_limit_m_s")
    return Strip.through(_line(lane, "centre"), *sizes)


def _stop_line(line: Entry) -> list[float]:
    pose = [float(line.numbers(name, (), "a number")) for name in STOP_LINE[:3]]
    if abs(pose[2]) > 4 * np.pi:
        raise line.fault("heading_rad", f"is {pose[2]:g}. Give radians")
    return [*pose, 0, line.size("width_m", LANE_M)]


def _light(line: Entry, times_s: np.ndarray) -> np.ndarray:
    changes = line.value("light") if line.has("light") else []
    try:
        starts_s = np.array([time_s for time_s, _ in changes], float)
        shades = [LIGHTS["unknown"], *(LIGHTS[str(colour).lower()] for _, colour in changes)]
    except KeyError, TypeError, ValueError:
        raise line.fault(
            "light",
            f'is not a list of changes. Write it as [[0, "green"], [8, "red"]], with the colours '
            f"{', '.join(LIGHTS)}",
        ) from None
    _check_order(line, "light", starts_s)
    if len(starts_s) > 1 and np.abs(starts_s - times_s[0]).min() > UNRELATED_S + np.ptp(times_s):
        raise line.fault("light", "changes at no time near the ego's. Give both on one clock")
    return np.take(shades, np.searchsorted(starts_s, times_s + TICK_S))


def _times_s(track: Entry) -> np.ndarray:
    times_s = track.numbers("time_s", (-1,), "a list of numbers")
    _check_order(track, "time_s", times_s)
    return times_s


def _check_order(entry: Entry, name: str, times_s: np.ndarray) -> None:
    if (back := np.flatnonzero(~(np.diff(times_s, prepend=-np.inf) > 0))).size:
        raise entry.fault(name, f"does not increase at item {back[0]}. Sort it, and drop repeats")


def _column(track: Entry, name: str) -> np.ndarray:
    count = len(track.value("time_s"))
    return track.numbers(name, (count,), f"a list of {count} numbers, one for each of `time_s`")


def _sampled(track: Entry, times_s: np.ndarray) -> Box:
    """A car is nowhere before its track, after it, and in its long gaps."""
    known_s = _times_s(track)
    x_m, y_m, heading_rad = (_column(track, name) for name in TRACK[1:4])
    edges_s = np.concatenate([[-np.inf], known_s, [np.inf]])
    before_s = edges_s[np.searchsorted(known_s, times_s + TICK_S)]
    after_s = edges_s[np.searchsorted(known_s, times_s - TICK_S) + 1]
    there = (after_s - before_s < LONGEST_GAP_S + TICK_S) | (times_s - before_s < HELD_S)
    x_m, y_m = (np.where(there, np.interp(times_s, known_s, x), NOWHERE_M) for x in (x_m, y_m))
    return Box(
        x_m,
        y_m,
        np.interp(times_s, known_s, np.unwrap(heading_rad)),
        np.full_like(times_s, track.size("length_m", LENGTH_M)),
        np.full_like(times_s, track.size("width_m", WIDTH_M)),
    )


def _car(track: Entry, times_s: np.ndarray) -> Box:
    known_s = _times_s(track)
    if len(known_s) > 2 and np.diff(known_s).min() > LONGEST_GAP_S + TICK_S:
        raise track.fault("time_s", "has only gaps. Give seconds, and a point at least each second")
    return _sampled(track, times_s)


def _ego(track: Entry) -> tuple[np.ndarray, Box, np.ndarray]:
    """The scene's times, and the ego's box and speed at them."""
    known_s = _times_s(track)
    if len(known_s) < 2:
        raise track.fault("time_s", "has one point. The ego needs two or more")
    gaps_s = np.diff(known_s)
    if gaps_s.max() > LONGEST_GAP_S + TICK_S:
        raise track.fault(
            "time_s",
            f"jumps by {gaps_s.max():g} after {known_s[gaps_s.argmax()]:g}. Give seconds, with "
            f"no gap over {LONGEST_GAP_S:g}, or split the log there",
        )
    times_s = known_s[0] + STEP_S * np.arange((known_s[-1] - known_s[0] + TICK_S) // STEP_S + 1)
    ego = _sampled(track, times_s)
    if not (ego.length_m[0] and ego.width_m[0]):
        raise track.fault("", "has no area. Give its `length_m` and `width_m`, or leave them out")
    velocity = np.gradient(_column(track, "x_m") + 1j * _column(track, "y_m"), known_s - known_s[0])
    speed_m_s = _column(track, "speed_m_s") if track.has("speed_m_s") else np.abs(velocity)
    _check_motion(track, velocity, speed_m_s)
    if track.has("speed_m_s") or len(times_s) < 2:
        return times_s, ego, np.interp(times_s, known_s, speed_m_s)
    # Over whole steps, which keeps the noise of a fast sensor out of it.
    return times_s, ego, np.abs(np.gradient(ego.x_m + 1j * ego.y_m, STEP_S))


def _check_motion(track: Entry, velocity: np.ndarray, speed_m_s: np.ndarray) -> None:
    """Other units and conventions show as a heading or a speed at odds with the positions."""
    if np.median(speed_m_s) > 2 > 100 * np.abs(velocity).max():
        raise track.fault("x_m", "hardly changes at this speed. Give metres, not degrees")
    if not (moving := np.abs(velocity) > 2).any():
        return
    slip_rad = np.abs(np.angle(velocity * np.exp(-1j * _column(track, "heading_rad"))))
    if np.median(slip_rad[moving]) > 0.3:
        raise track.fault(
            "heading_rad", "is not the way that the ego moves. Give radians, from x towards y"
        )
    if not 0.7 < (ratio := np.median(speed_m_s[moving] / np.abs(velocity[moving]))) < 1.4:
        raise track.fault(
            "speed_m_s",
            f"is {ratio:.1f} times the speed of the positions. Give m/s, or leave it out",
        )
