"""Top-down pictures of a scene that is seen from the raster's origin.

Edges are shaded by how much of a pixel they cover, so a coarse raster still shows fine places.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from skyrelay.driving.scenes import Box, Scene, Strip
from skyrelay.driving.view import View
from skyrelay.learn.episodes import at
from skyrelay.worlds.cars import Car

Picture = Float[Array, "row column"]
Pictures = Float[Array, "picture row column"]

BRIGHTEST_LIMIT_M_S = 20.0
APPROACH_M = 12.0  # a light colours this much of the lane before its stop line


def render(scene: Scene, view: View) -> Pictures:
    """The network's input, in the order of `view.channels`. It shows nothing of the future."""

    def lane(piece: Strip) -> tuple[Picture, ...]:
        away_m = distance_m(piece, view)
        inside_m = piece.width_m / 2 - away_m
        centre = jnp.maximum(1 - away_m / (1.5 * view.pixel_m), 0)
        limit = shade(inside_m, view) * piece.limit_m_s / BRIGHTEST_LIMIT_M_S
        return shade(inside_m + piece.shoulder_m, view), centre, jnp.minimum(limit, 1)

    road, centres, limits = _brightest(lane, scene.lanes)
    past = at(scene.ego, slice(view.now - view.poses, view.now + 1))
    trail = dots(past, view).sum(axis=0)
    lines, lights = _signals(scene.stop_lines, scene.lights[view.frame_steps], view)
    own = box(at(scene.ego, view.now), view)
    still = road, centres, lines, limits, strips(scene.route, view), own, jnp.minimum(trail, 1)
    cars = crowds(at(scene.cars, view.frame_steps), view)
    return jnp.concatenate([jnp.stack(still), lights, cars])


def shade(inside_m: Picture, view: View) -> Picture:
    """The share of each pixel that a shape covers, from how far inside it the centre is."""
    return jnp.clip(0.5 + inside_m / view.pixel_m, 0, 1)


def depth_m(shape: Box, view: View) -> Picture:
    """How far inside a rectangle each pixel is; negative outside."""
    ahead_m, left_m = _offsets(shape, view)
    return jnp.minimum(shape.length_m / 2 - jnp.abs(ahead_m), shape.width_m / 2 - jnp.abs(left_m))


def distance_m(piece: Strip, view: View) -> Picture:
    """From each pixel to a piece's centre line."""
    ahead_m, left_m = _offsets(piece, view)
    return jnp.sqrt(jnp.maximum(jnp.abs(ahead_m) - piece.length_m / 2, 0) ** 2 + left_m**2)


def box(shape: Box, view: View) -> Picture:
    return shade(depth_m(shape, view), view)


def crowds(cars: Box, view: View) -> Pictures:
    """A picture of all the cars at each time."""
    return jax.vmap(lambda now: _brightest(lambda car: box(car, view), now))(cars)


def strips(pieces: Strip, view: View) -> Picture:
    return _brightest(lambda x: shade(x.width_m / 2 - distance_m(x, view), view), pieces)


def dot(place_m: Float[Array, "2"], view: View) -> Picture:
    """One unit, shared among the four nearest pixels so that its centre of mass is the point."""
    rows, columns = jnp.abs(view.ahead_m - place_m[0]), jnp.abs(view.left_m - place_m[1])
    return jnp.maximum(1 - rows / view.pixel_m, 0) * jnp.maximum(1 - columns / view.pixel_m, 0)


def dots(shapes: Box, view: View) -> Pictures:
    return jax.vmap(lambda place_m: dot(place_m, view))(jnp.stack(shapes[:2], axis=1))


def _signals(lines: Box, lights: Array, view: View) -> tuple[Picture, Pictures]:
    def signal(each: tuple[Box, Array]) -> tuple[Picture, Pictures]:
        line, colours = each
        ahead_m, left_m = _offsets(line, view)
        across = shade(line.width_m / 2 - jnp.abs(left_m), view)
        approach = across * shade(APPROACH_M / 2 - jnp.abs(ahead_m + APPROACH_M / 2), view)
        painted = across * shade(view.pixel_m - jnp.abs(ahead_m), view)
        return painted, colours[:, None, None] * approach

    return _brightest(signal, (lines, lights.T))


def _offsets(shape: Box | Strip, view: View) -> tuple[Picture, Picture]:
    return Car(*shape[:3], jnp.zeros(())).offset(
        jnp.asarray(view.ahead_m), jnp.asarray(view.left_m)
    )


def _brightest(draw: Callable[[Any], Any], shapes: Any) -> Any:
    """The shapes drawn over one another. A loop is several times faster than a reduction."""

    def over(under: Any, shape: Any) -> tuple[Any, None]:
        return jax.tree.map(jnp.maximum, under, draw(shape)), None

    blank = jax.tree.map(lambda x: jnp.zeros(x.shape[1:]), jax.eval_shape(jax.vmap(draw), shapes))
    return jax.lax.scan(over, blank, shapes)[0]
