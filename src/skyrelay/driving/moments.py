"""Logs cut into examples of one size, each with only the shapes that can come into view."""

from typing import Any

import jax
import numpy as np

from skyrelay.driving.rasters import APPROACH_M
from skyrelay.driving.reading import Logs, named_scenes
from skyrelay.driving.scenes import NOWHERE_M, STEP_S, Box, Scene, Strip
from skyrelay.driving.view import View
from skyrelay.learn.episodes import at
from skyrelay.problems import InputError

CHUNK = 128  # moments are cut this many at a time, which bounds the memory that a long log takes


def moments(logs: Logs, view: View) -> Scene:
    """A stack of scenes, one for every `view.stride` steps of the logs."""
    cut = []
    for name, log in named_scenes(logs):
        if (spare := len(log.speed_m_s) - view.steps) < 0:
            raise InputError(
                f"{name}: it lasts {STEP_S * (len(log.speed_m_s) - 1):.1f} s, and one example "
                f"needs {STEP_S * (view.steps - 1):.1f} s. Leave this log out."
            )
        nows = view.now + np.arange(0, spare + 1, view.stride)
        cut += [around(log, nows[n : n + CHUNK], view) for n in range(0, len(nows), CHUNK)]
    blanks = jax.tree.map_with_path(lambda path, _: NOWHERE_M * (path[-1].name == "x_m"), cut[0])
    return jax.tree.map(_stacked, blanks, *cut)


def around(log: Scene, nows: np.ndarray, view: View) -> Scene:
    """The scenes about some steps. Each has its origin at the car, so float32 is exact enough."""
    times = np.clip(nows[:, None] + np.arange(view.steps) - view.now, 0, len(log.speed_m_s) - 1)
    x_m, y_m, heading_rad = (x[nows, None, None] for x in log.ego[:3])
    # A disc that holds the raster, except for far corners when it is swung right round.
    middle_m = float(view.ahead_m.mean())
    radius_m = view.pixel_m * np.hypot(view.rows, view.columns) / 2

    def centred(shapes: Any) -> Any:
        return shapes._replace(x_m=shapes.x_m - x_m, y_m=shapes.y_m - y_m)

    def nearest(shapes: Box | Strip, margin_m: float = 0) -> np.ndarray:
        """For each moment, enough of the nearest shapes to take in all that touch its disc."""
        east_m = shapes.x_m - middle_m * np.cos(heading_rad)
        north_m = shapes.y_m - middle_m * np.sin(heading_rad)
        away_m = (np.hypot(east_m, north_m) - shapes.length_m / 2 - shapes.width_m / 2).min(axis=1)
        count = (away_m < radius_m + margin_m).sum(axis=1).max()
        return np.argsort(away_m, axis=1)[:, None, :count]

    def taken(shapes: Any, chosen: np.ndarray) -> Any:
        def take(x: np.ndarray) -> np.ndarray:
            return np.take_along_axis(x.reshape((1,) * (3 - x.ndim) + x.shape), chosen, axis=2)

        return jax.tree.map(take, shapes)

    def fixed(shapes: Any, chosen: np.ndarray) -> Any:
        return at(taken(centred(shapes), chosen), np.s_[:, 0])

    lines, cars = nearest(centred(log.stop_lines), APPROACH_M), centred(at(log.cars, times))
    scene = Scene(
        fixed(log.lanes, nearest(centred(log.lanes), log.lanes.shoulder_m.max())),
        fixed(log.route, nearest(centred(log.route))),
        fixed(log.stop_lines, lines),
        taken(log.lights[times], lines),
        taken(cars, nearest(cars)),
        at(centred(at(log.ego, times[..., None])), np.s_[..., 0]),
        log.speed_m_s[times],
    )
    return jax.tree.map(np.float32, scene)


def _stacked(blank: float, *parts: np.ndarray) -> np.ndarray:
    """End to end, with the last axis filled out to the longest."""
    shape = sum(map(len, parts)), *parts[0].shape[1:-1], max(x.shape[-1] for x in parts)
    stack, row = np.full(shape, blank, np.float32), 0
    for part in parts:
        stack[row : row + len(part), ..., : part.shape[-1]] = part
        row += len(part)
    return stack
