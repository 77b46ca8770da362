"""The feature net, and the agent, perception and road nets that read it."""

from typing import NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.nn import relu
from jaxtyping import Array, Float
from numpy.random import Generator

from skyrelay.driving.layers import (
    Cells,
    dense,
    doubled,
    folded,
    halved,
    neighbourhoods,
    normalised,
    unfolded,
)
from skyrelay.driving.rasters import Picture, Pictures, depth_m, dot
from skyrelay.driving.scenes import Box
from skyrelay.driving.view import CELL, View
from skyrelay.learn.networks import Dense

PEAK = 2.5  # pixels about the likeliest that count towards a waypoint
SOFTNESS_M = 0.4  # the box heatmap fades by 1/e over this, so a near miss costs something too
FREEDOM = 1.0  # logits by which the box heatmap may depart from the predicted box
# By a channel's first word. Small marks are brightened, or the road would drown them.
GAINS = {"road": 0.5, "stop": 2.0, "speed": 2.0, "own": 3.0, "lights": 2.0, "cars": 3.0}
EMPTY = 4.0  # the log odds against a car in a pixel, before anything is learned
TYPICAL_M, TYPICAL_M_S = 10.0, 5.0


class Features(NamedTuple):
    cells: Cells
    whole: Float[Array, " feature"]  # of the whole raster


class Plan(NamedTuple):
    """For each waypoint, in the raster's frame."""

    place_m: Float[Array, "waypoint 2"]
    heading_rad: Float[Array, " waypoint"]
    speed_m_s: Float[Array, " waypoint"]
    log_chances: Pictures  # of the waypoint's being in each pixel
    box_logits: Pictures


class FeatureNet(eqx.Module):
    """Convolutions down to one vector and up again, with skip connections."""

    channels: tuple[str, ...] = eqx.field(static=True)
    stem: Dense
    fine: Dense
    down: Dense
    coarse: Dense
    squeeze: Dense
    gather: Dense
    think: Dense
    spread: Dense
    up: Dense

    @classmethod
    def untrained(cls, view: View, width: int, random: Generator) -> Self:
        coarse, thin, whole = view.rows * view.columns // (2 * CELL) ** 2, width // 2, 4 * width
        sizes = (
            (len(view.channels) * CELL**2, width),
            (9 * width, width),
            (4 * width, width),
            (9 * width, width),
            (width, thin),
            (coarse * thin, whole),
            (whole, whole),
            (whole, coarse * thin),
            (width + thin, 4 * width),
        )
        return cls(view.channels, *(dense(*size, random, gain=1.4) for size in sizes))

    def __call__(self, raster: Pictures) -> Features:
        gains = np.array([GAINS.get(name.split()[0], 1.0) for name in self.channels], np.float32)
        fine = relu(self.stem(folded(raster * gains[:, None, None], CELL)))
        fine += relu(self.fine(neighbourhoods(fine)))
        coarse = relu(self.down(halved(fine)))
        coarse += relu(self.coarse(neighbourhoods(coarse)))
        whole = relu(normalised(self.gather(self.squeeze(coarse).ravel())))
        whole += relu(self.think(whole))
        spread = self.spread(whole).reshape(*coarse.shape[:2], -1)
        above = doubled(self.up(relu(jnp.concatenate([coarse, spread], axis=2))))
        return Features(normalised(relu(fine + above)), whole)


class Painter(eqx.Module):
    """One turn of a recurrent net: from the features and its last pictures to its next ones."""

    read: Dense
    cue: Dense
    recall: Dense
    reach: Dense
    mix: Dense
    paint: Dense

    @classmethod
    def untrained(
        cls, view: View, inputs: int, width: int, pictures: int, random: Generator
    ) -> Self:
        pixels, thin = pictures * CELL**2, max(width // 4, 1)
        return cls(
            read=dense(inputs, width, random),
            cue=dense(4 * inputs, view.waypoints * width, random),
            recall=dense(pixels, thin, random),
            reach=dense(9 * thin, width, random),
            mix=dense(width, width, random),
            paint=dense(width, pixels, random, gain=0.3),
        )

    def prepared(self, features: Features) -> tuple[Cells, Float[Array, "waypoint feature"]]:
        """What every turn shares, and a cue that tells each turn which it is."""
        cells = self.read(features.cells)
        return cells, self.cue(features.whole).reshape(-1, cells.shape[-1])

    def __call__(self, cells: Cells, cue: Array, last: Pictures) -> tuple[Pictures, Cells]:
        recalled = self.recall(folded(jax.lax.stop_gradient(last), CELL))
        hidden = relu(self.mix(relu(cells + cue + self.reach(neighbourhoods(recalled)))))
        return unfolded(self.paint(hidden), CELL), hidden


class Network(eqx.Module):
    view: View = eqx.field(static=True)
    car_m: tuple[float, float] = eqx.field(static=True)  # the ego's length and width
    features: FeatureNet
    agent: Painter
    meta: tuple[Dense, Dense]
    perception: Painter
    road: Dense

    @classmethod
    def untrained(cls, view: View, car_m: tuple[float, float], width: int, seed: int) -> Self:
        random = np.random.default_rng(seed)  # JAX would take seconds to compile these draws
        return cls(
            view,
            car_m,
            FeatureNet.untrained(view, width, random),
            Painter.untrained(view, width, width, 2, random),
            (
                dense(2 * width + 4, 2 * width, random),
                dense(2 * width, 4, random, gain=0.1),
            ),
            Painter.untrained(view, width, width // 2, 1, random),
            dense(width, CELL**2, random),
        )

    def __call__(self, raster: Pictures) -> Float[Array, "waypoint 2"]:
        return self.plan(raster, self.features(raster)).place_m

    def plan(self, raster: Pictures, features: Features) -> Plan:
        """Each turn adds its waypoint to a memory, which the next sees with the last box."""
        view, (cells, cues) = self.view, self.agent.prepared(features)

        def turn(last: tuple[Picture, Picture, Array], cue: Array) -> tuple[tuple, Plan]:
            memory, last_box, last_m = last
            (logits, box_logits), hidden = self.agent(cells, cue, jnp.stack([memory, last_box]))
            log_chances = jax.nn.log_softmax(logits, axis=(0, 1))
            peak = peak_of(logits, view)
            rough_m = jnp.stack([jnp.sum(peak * view.ahead_m), jnp.sum(peak * view.left_m)])
            there = jnp.tensordot(folded(peak[None], CELL).sum(axis=2), hidden, 2)
            course = jax.lax.stop_gradient(jnp.append(rough_m / TYPICAL_M, (rough_m - last_m) / 2))
            meta = self.meta[1](relu(self.meta[0](jnp.concatenate([there, cue, course]))))
            place_m, heading_rad = rough_m + view.pixel_m * meta[:2], meta[2] / 2
            # Tied to the waypoint, so that a loss on the heatmap moves the car and not only paint.
            inside_m = depth_m(Box(place_m[0], place_m[1], heading_rad, *self.car_m), view)
            box_logits = inside_m / SOFTNESS_M + FREEDOM * jnp.tanh(box_logits)
            plan = Plan(place_m, heading_rad, TYPICAL_M_S * (1 + meta[3]), log_chances, box_logits)
            return (memory + dot(place_m, view), jax.nn.sigmoid(box_logits), place_m), plan

        origin_m = jnp.zeros(2)
        first = dot(origin_m, view), raster[view.channels.index("own box")], origin_m
        return jax.lax.scan(turn, first, cues, unroll=True)[1]  # unrolled, it trains faster

    def others(self, raster: Pictures, features: Features) -> Pictures:
        """Logits of where the other cars will be at each waypoint's time."""
        cells, cues = self.perception.prepared(features)

        def turn(last: Pictures, cue: Array) -> tuple[Pictures, Picture]:
            logits = self.perception(cells, cue, last)[0] - EMPTY
            return jax.nn.sigmoid(logits), logits[0]

        first = raster[self.view.channels.index("cars now"), None]
        return jax.lax.scan(turn, first, cues, unroll=True)[1]

    def road_mask(self, features: Features) -> Picture:
        """As logits."""
        return unfolded(self.road(features.cells), CELL)[0]


def peak_of(logits: Picture, view: View) -> Picture:
    """The chances near the likeliest pixel, scaled to sum to 1.

    Their centre of mass stays on one mode, where that of all the chances would fall between two.
    """
    row, column = (jnp.argmax(jax.lax.stop_gradient(logits).max(axis=x)) for x in (1, 0))
    rows, columns = jnp.arange(view.rows)[:, None] - row, jnp.arange(view.columns) - column
    near = (jnp.abs(rows) < PEAK) & (jnp.abs(columns) < PEAK)
    return jax.nn.softmax(logits, axis=(0, 1), where=near)
