"""Drives as animated pictures, side by side."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from skyrelay.driving.scenes import STEP_S, Box, Strip, light_name, pick
from skyrelay.driving.world import Drive
from skyrelay.report.plots import INK, LAND, LINE, PALETTE, SOFT
from skyrelay.worlds.cars import LANE_M

WIDTH, HEIGHT, PIXELS_PER_M = 240, 380, 8  # of each panel
BEHIND_M, SMOOTHING = 10.0, 2  # it is drawn this many times too large, and shrunk
ROAD, ROUTE, OWN, PLAN, CRASH = "#d5dae2", "#c3d2f5", PALETTE[0], PALETTE[1], PALETTE[3]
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
        pen.text((WIDTH / 2, 13), title, INK, ImageFont.load_default(15), "mm")
        pen.line((0, 0, 0, HEIGHT), LINE, 3)
        frame.paste(panel, (WIDTH * number, 0))
    return frame


def _panel(drive: Drive, step: int, colour: str) -> Image.Image:
    """The camera follows the car, and keeps the lane upright. Points are complex numbers."""
    scene, scale = drive.scene, PIXELS_PER_M * SMOOTHING
    panel = Image.new("RGB", (WIDTH * SMOOTHING, HEIGHT * SMOOTHING), LAND)
    pen, own = ImageDraw.Draw(panel), pick(scene.ego, step)
    lane = np.exp(1j * (own.heading_rad - drive.standing.angle_rad[step]))
    camera_m = own.x_m + 1j * own.y_m + 1j * lane * (LANE_M / 2 - drive.standing.left_m[step])

    def pixels(points_m: Sequence[complex] | np.ndarray) -> list[tuple[float, float]]:
        seen_m = (np.asarray(points_m) - camera_m) / lane + BEHIND_M
        return [(panel.width / 2 - scale * x.imag, panel.height - scale * x.real) for x in seen_m]

    def rectangle(shape: Box | Strip, length_m: float, width_m: float, fill: str) -> None:
        if abs(shape.x_m + 1j * shape.y_m - camera_m) < 60:
            corners_m = np.array([1, 1, -1, -1]) * length_m + np.array([1j, -1j, -1j, 1j]) * width_m
            turned_m = corners_m / 2 * np.exp(1j * shape.heading_rad)
            pen.polygon(pixels(shape.x_m + 1j * shape.y_m + turned_m), fill)

    lanes, route = ([Strip(*x) for x in zip(*y, strict=True)] for y in (scene.lanes, scene.route))
    for piece in lanes:
        rectangle(piece, piece.length_m + 0.6, piece.width_m + 2 * piece.shoulder_m, LINE)
    for pieces, fill in (lanes, ROAD), (route, ROUTE):
        for piece in pieces:
            rectangle(piece, piece.length_m + 0.3, piece.width_m, fill)
    for number, shade in enumerate(scene.lights[step]):
        line = pick(scene.stop_lines, number)
        rectangle(line, 0.8, line.width_m, LAMPS[light_name(shade)])
    pen.line(pixels((scene.ego.x_m + 1j * scene.ego.y_m)[[0, *range(step + 1)]]), OWN, SMOOTHING)
    for car in (Box(*x) for x in zip(*pick(scene.cars, step), strict=True)):
        rectangle(car, car.length_m, car.width_m, SOFT)
    rectangle(own, own.length_m, own.width_m, colour)
    if step + 1 < len(drive.waypoints_m):
        plan_m = drive.waypoints_m[step + 1] @ np.array([1, 1j]) * np.exp(1j * own.heading_rad)
        for point in pixels(own.x_m + 1j * own.y_m + plan_m):
            pen.circle(point, 0.35 * scale, PLAN)
    return panel.reduce(SMOOTHING)
