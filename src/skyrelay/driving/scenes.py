"""A stretch of driving as arrays: the map, the lights and the cars. See docs/driving-scenes.md."""

from typing import Any, NamedTuple, Self

from jaxtyping import Float

from skyrelay.learn.episodes import at
from skyrelay.worlds.cars import Car

Each = Float[Any, "*shape"]  # NumPy's in a log, and JAX's in compiled code

STEP_S = 0.2  # between a scene's moments
NOWHERE_M = 1e8  # the x and y of a car that is not there, and of padding
LIGHTS = {"unknown": 0.0, "green": 0.3, "amber": 0.65, "red": 1.0}  # as they are drawn


class Box(NamedTuple):
    """Rectangles, by their centres."""

    x_m: Each
    y_m: Each
    heading_rad: Each
    length_m: Each
    width_m: Each


class Strip(NamedTuple):
    """Straight pieces of a line, each by its centre. Their ends are round, so they join up."""

    x_m: Each
    y_m: Each
    heading_rad: Each
    length_m: Each
    width_m: Each
    shoulder_m: Each  # paved, on either side
    limit_m_s: Each

    @classmethod
    def through(
        cls, points_m: Any, width_m: Each, shoulder_m: Each = 0, limit_m_s: Each = 0
    ) -> Self:
        """The pieces between some points, given as xs and ys, in their own kind of array."""
        x_m, y_m = points_m
        xp = x_m.__array_namespace__()
        east_m, north_m = xp.diff(x_m), xp.diff(y_m)
        centres = x_m[:-1] + east_m / 2, y_m[:-1] + north_m / 2
        rest = (xp.zeros_like(east_m) + x for x in (width_m, shoulder_m, limit_m_s))
        return cls(*centres, xp.arctan2(north_m, east_m), xp.hypot(east_m, north_m), *rest)


class Scene(NamedTuple):
    """A whole log, or the few seconds around one moment of it."""

    lanes: Strip  # [piece]
    route: Strip  # [piece]
    stop_lines: Box  # [line], headed as the traffic that they stop
    lights: Float[Any, "time line"]  # values of LIGHTS
    cars: Box  # [time, car]
    ego: Box  # [time]
    speed_m_s: Float[Any, " time"]  # the ego's

    def seen_from(self, origin: Car) -> Self:
        """With x ahead of the origin, and y to its left."""
        placed = "lanes", "route", "stop_lines", "cars", "ego"
        return self._replace(**{x: _seen_from(getattr(self, x), origin) for x in placed})

    def during(self, times: Any) -> Self:
        changing = "lights", "cars", "ego", "speed_m_s"
        return self._replace(**{x: at(getattr(self, x), times) for x in changing})

    def car(self, time: Any) -> Car:
        """The ego."""
        return at(Car(*self.ego[:3], self.speed_m_s), time)


def light_name(shade: float) -> str:
    return min(LIGHTS, key=lambda name: abs(LIGHTS[name] - shade))


def _seen_from[Placed: (Box, Strip)](shapes: Placed, origin: Car) -> Placed:
    x_m, y_m = origin.offset(shapes.x_m, shapes.y_m)
    heading_rad = shapes.heading_rad - origin.heading_rad
    return shapes._replace(x_m=x_m, y_m=y_m, heading_rad=heading_rad)  # ty: ignore
