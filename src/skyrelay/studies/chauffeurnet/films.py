"""Drives as animated pictures, side by side."""

from base64 import b64encode
from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from skyrelay.driving.scenes import STEP_S, Box, Strip, light_name
from skyrelay.driving.world import Drive
from skyrelay.learn.episodes import at
from skyrelay.report.plots import INK, LAND, LINE, PALETTE, SOFT
from skyrelay.worlds.cars import LANE_M

WIDTH, HEIGHT, PIXELS_PER_M = 240, 380, 8  # of each panel
BEHIND_M, SMOOTHING = 10.0, 2  # it is drawn this many times too large, and shrunk
ROAD, ROUTE, OWN, PLAN, CRASH = "#d5dae2", "#c3d2f5", PALETTE[0], PALETTE[1], PALETTE[3]
FONT = ImageFont.load_default(15)
LAMPS = {"unknown": SOFT, "green": PALETTE[2], "amber": "#f2b705", "red": "#e02424"}


def film(drives: Mapping[str, Drive], steps: int) -> str:
    """A GIF of their first steps under their titles, as a data URL."""
    frames = [_frame(drives, step) for step in range(steps)]
    samples = np.vstack([np.asarray(frames[n]) for n in np.linspace(0, steps - 1, 8).astype(int)])
    palette = Image.fromarray(samples).quantize(64, Image.Quantize.FASTOCTREE)
    first, *rest = (x.quantize(palette=palette, dither=Image.Dither.NONE) for x in frames)
    image, durations_ms = BytesIO(), [500 * STEP_S] * (steps - 1) + [1500]
    first.save(image, "gif", save_all=True, append_images=rest, duration=durations_ms, loop=0)
    return f"data:image/gif;base64,{b64encode(image.getvalue()).decode()}"


def _frame(drives: Mapping[str, Drive], step: int) -> Image.Image:
    frame = Image.new("RGB", (WIDTH * len(drives), HEIGHT))
    for number, (title, drive) in enumerate(drives.items()):
        mishaps = np.flatnonzero((drive.standing.collided | drive.standing.off_road)[: step + 1])
        panel = _panel(drive, min(mishaps.tolist(), default=step), CRASH if len(mishaps) else OWN)
        pen = ImageDraw.Draw(panel)
        pen.rectangle((0, 0, WIDTH, 26), "white")
        pen.text((WIDTH / 2, 13), title, INK, FONT, "mm")
        pen.line((0, 0, 0, HEIGHT), LINE, 3)
        frame.paste(panel, (WIDTH * number, 0))
    return frame


def _panel(drive: Drive, step: int, colour: str) -> Image.Image:
    """The camera follows the car, and keeps the lane upright. Points are complex numbers."""
    scene, scale = drive.scene, PIXELS_PER_M * SMOOTHING
    panel = Image.new("RGB", (WIDTH * SMOOTHING, HEIGHT * SMOOTHING), LAND)
    pen, own = ImageDraw.Draw(panel), at(scene.ego, step)
    lane = np.exp(1j * (own.heading_rad - drive.standing.angle_rad[step]))
    camera_m = _points(own) + 1j * lane * (LANE_M / 2 - drive.standing.left_m[step])

    def pixels(points_m: np.ndarray) -> np.ndarray:
        seen_m = (points_m - camera_m) / lane + BEHIND_M
        return np.stack(
            [panel.width / 2 - scale * seen_m.imag, panel.height - scale * seen_m.real], -1
        )

    def rectangles(shapes: Box | Strip, fill: str, longer_m: float = 0, wider_m: Any = 0) -> None:
        sides_m = np.multiply.outer(shapes.length_m + longer_m, [1, 1, -1, -1])
        sides_m = sides_m + np.multiply.outer(shapes.width_m + wider_m, [1j, -1j, -1j, 1j])
        centres_m, turns = _points(shapes)[..., None], np.exp(1j * shapes.heading_rad)[..., None]
        corners = pixels(centres_m + turns * sides_m / 2).reshape(-1, 8)
        for polygon in corners[np.abs(corners).max(axis=1) < 1.5 * panel.height]:
            pen.polygon(polygon.tolist(), fill)

    # Pieces are drawn a little long, to close the wedges between them on a bend.
    rectangles(scene.lanes, LINE, 0.6, 2 * scene.lanes.shoulder_m)
    rectangles(scene.lanes, ROAD, 0.3)
    rectangles(scene.route, ROUTE, 0.3)
    for number, shade in enumerate(scene.lights[step]):
        rectangles(at(scene.stop_lines, number), LAMPS[light_name(shade)], 0.8)
    pen.line(pixels(_points(scene.ego)[: step + 1]).ravel().tolist(), OWN, SMOOTHING)
    rectangles(at(scene.cars, step), SOFT)
    rectangles(own, colour)
    for plan_m in drive.waypoints_m[step + 1 : step + 2] @ np.array([1, 1j]):
        for point in pixels(_points(own) + plan_m * np.exp(1j * own.heading_rad)):
            pen.circle(point.tolist(), 0.35 * scale, PLAN)
    return panel.reduce(SMOOTHING)


def _points(shapes: Box | Strip) -> np.ndarray:
    return np.asarray(shapes.x_m + 1j * shapes.y_m)
