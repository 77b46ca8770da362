"""What the network sees and says: the raster's size, and how far it looks back and ahead."""

from dataclasses import dataclass, fields

import numpy as np

from skyrelay.driving.scenes import STEP_S
from skyrelay.problems import InputError

CELL = 4  # the networks work on squares of this many pixels a side


@dataclass(frozen=True)
class View:
    """The car is in the middle column, headed for row 0. Times count steps of 0.2 s."""

    rows: int = 48
    columns: int = 32
    rows_behind: int = 8
    pixel_m: float = 0.8
    waypoints: int = 5
    stride: int = 2  # steps between waypoints, and between frames
    frames: int = 3  # of other cars and of lights, the last of them now
    poses: int = 8  # steps of the car's own past

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not (isinstance(value, int if field.type is int else int | float) and value > 0):
                kind = "whole number" if field.type is int else "number"
                raise InputError(f"The view's `{field.name}` is a {kind} above 0, not {value!r}.")
        if self.rows % (2 * CELL) or self.columns % (2 * CELL) or self.rows_behind >= self.rows:
            raise InputError(
                f"A view's rows and columns are multiples of {2 * CELL}, and `rows_behind` is "
                f"fewer than its rows. That is not so of {self}."
            )

    @property
    def now(self) -> int:
        """The present's place in a moment's scene, which is also the steps of past in it."""
        return max(self.poses, (self.frames - 1) * self.stride)

    @property
    def frame_steps(self) -> slice:
        return slice(self.now - (self.frames - 1) * self.stride, self.now + 1, self.stride)

    @property
    def waypoint_steps(self) -> slice:
        return slice(self.now + self.stride, self.steps, self.stride)

    @property
    def steps(self) -> int:
        """Of a moment's scene: past, present and future."""
        return self.now + 1 + self.waypoints * self.stride

    @property
    def waypoint_s(self) -> np.ndarray:
        return STEP_S * self.stride * np.arange(1, self.waypoints + 1, dtype=np.float32)

    @property
    def ahead_m(self) -> np.ndarray:
        """Of each row's centre, as a column."""
        rows = self.rows - 1 - self.rows_behind - np.arange(self.rows, dtype=np.float32)
        return self.pixel_m * rows[:, None]

    @property
    def left_m(self) -> np.ndarray:
        """Of each column's centre."""
        return self.pixel_m * (self.columns // 2 - np.arange(self.columns, dtype=np.float32))

    @property
    def channels(self) -> tuple[str, ...]:
        ages = [f"{STEP_S * self.stride * n:.1f} s ago" for n in range(self.frames - 1, 0, -1)]
        still = "road", "lane centres", "stop lines", "speed limit", "route", "own box", "own past"
        return *still, *(f"{x} {age}" for x in ("lights", "cars") for age in (*ages, "now"))

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.channels), self.rows, self.columns


PAPER = View(400, 400, rows_behind=79, pixel_m=0.2, waypoints=10, stride=1, frames=6, poses=40)
