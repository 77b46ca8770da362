"""Gymnasium's Lunar Lander and its pilot, from the usual start or from one off to a side."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from skyrelay.problems import InputError

COPIES = 16
HALF_WIDTH = 10.0  # of the screen, in Box2D's metres
SHIFT, TILT_RAD = (0.4, 0.7), (0.3, 0.7)  # the least and most; a shift is a share of HALF_WIDTH


@dataclass(frozen=True)
class Lander:
    displaced: bool = False

    def one(self) -> gym.Env:
        try:
            env = gym.make("LunarLander-v3")
        except gym.error.DependencyNotInstalled as problem:
            raise InputError(
                "Lunar Lander needs Box2D: with SWIG and a C++ compiler at hand, run "
                "pip install '.[lander]'."
            ) from problem
        return _Displaced(env) if self.displaced else env

    def many(self) -> gym.vector.VectorEnv:
        return gym.vector.SyncVectorEnv([self.one] * COPIES)

    def pilot(self) -> Any:
        from gymnasium.envs.box2d.lunar_lander import heuristic

        env = self.one()
        return lambda observation: heuristic(env, observation)


class _Displaced(gym.Wrapper):
    """The usual start is upright, above the pad. This one is far to a side, and tilted."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        self.env.reset(seed=seed, options=options)
        world: Any = self.unwrapped
        shift, tilt_rad = (
            self.np_random.choice([-1, 1]) * self.np_random.uniform(*x) for x in (SHIFT, TILT_RAD)
        )
        centre = complex(*world.lander.position)
        for body in world.lander, *world.legs:
            place = (complex(*body.position) - centre) * np.exp(1j * tilt_rad)
            place += centre + shift * HALF_WIDTH
            body.position, body.angle = (place.real, place.imag), body.angle + tilt_rad
        world.prev_shaping = None  # so that the move itself is not paid for
        return world.step(0)[0], {}
