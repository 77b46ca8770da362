"""Scenes to JSON files, in the format that `reading` reads."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import jax
import numpy as np

from skyrelay.atomic import replacing
from skyrelay.driving.reading import FORMAT, LANE, STOP_LINE, TRACK
from skyrelay.driving.scenes import NOWHERE_M, STEP_S, Box, Scene, Strip, light_name
from skyrelay.learn.episodes import at
from skyrelay.problems import InputError

JOINED_M = 0.01  # pieces whose ends are this close are one line


def write_scene(path: str | PathLike[str], scene: Scene) -> None:
    """To the millimetre, with times counted from the scene's start."""
    if not isinstance(scene, Scene):
        raise InputError(f"A file holds one Scene, not a {type(scene).__name__}.")
    scene = jax.tree.map(lambda x: np.asarray(x, float), scene)
    times_s = STEP_S * np.arange(len(scene.speed_m_s))
    cars = (at(scene.cars, np.s_[:, n]) for n in range(scene.cars.x_m.shape[1]))
    lines = (n for n, x_m in enumerate(scene.stop_lines.x_m) if x_m < NOWHERE_M)
    document = {
        "format": FORMAT,
        "lanes": _lanes(scene.lanes),
        "route": _points(scene.route),
        "stop_lines": [
            _stop_line(at(scene.stop_lines, n), scene.lights[:, n], times_s) for n in lines
        ],
        "ego": _track(scene.ego, times_s) | {"speed_m_s": scene.speed_m_s},
        "cars": [_track(car, times_s) for car in cars if car.x_m.min() < NOWHERE_M],
    }
    rounded = jax.tree.map(lambda x: x if isinstance(x, str) else np.round(x, 3).tolist(), document)
    with replacing(Path(path)) as draft:
        draft.write_text(json.dumps(rounded))


def _ends(pieces: Strip) -> np.ndarray:
    """The starts and the ends, each as x and y."""
    half_m = (
        pieces.length_m / 2 * np.array([np.cos(pieces.heading_rad), np.sin(pieces.heading_rad)])
    )
    return np.add(pieces[:2], [-half_m, half_m]).swapaxes(1, 2)


def _points(pieces: Strip) -> np.ndarray:
    starts_m, ends_m = _ends(pieces)
    return np.vstack([starts_m, ends_m[-1]])


def _lanes(pieces: Strip) -> list[dict[str, Any]]:
    (starts_m, ends_m), sizes = _ends(pieces), np.transpose(pieces[4:])
    apart = np.abs(starts_m[1:] - ends_m[:-1]).max(axis=1) > JOINED_M
    breaks = np.flatnonzero(apart | np.diff(sizes, axis=0).any(axis=1)) + 1
    return [
        dict(zip(LANE, (_points(at(pieces, run)), *sizes[run[0]]), strict=True))
        for run in np.split(np.arange(len(sizes)), breaks)
    ]


def _stop_line(line: Box, shades: np.ndarray, times_s: np.ndarray) -> dict[str, Any]:
    changes = np.flatnonzero(np.diff(shades, prepend=-1))
    light = [[times_s[n], light_name(shades[n])] for n in changes]
    return dict(zip(STOP_LINE, (*line[:3], line.width_m, light), strict=True))


def _track(car: Box, times_s: np.ndarray) -> dict[str, Any]:
    columns = at((times_s, *car[:3]), car.x_m < NOWHERE_M)
    return dict(zip(TRACK, (*columns, car.length_m[0], car.width_m[0]), strict=True))
