"""Closed-loop driving on a street: rasters in, waypoints out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray, Scalar

from skyrelay.driving import expert
from skyrelay.driving.controller import controls
from skyrelay.driving.rasters import Pictures, render
from skyrelay.driving.scenes import LIGHTS, STEP_S, Box, Each, Scene
from skyrelay.driving.streets import (
    ALONG_M,
    SHOULDER_M,
    START_M,
    UNITS,
    Start,
    Street,
    Traffic,
    drawn,
    ordinary,
)
from skyrelay.driving.view import View
from skyrelay.learn.episodes import at
from skyrelay.learn.simulator import Simulator, SimulatorEnvironment
from skyrelay.worlds.cars import LANE_M, LENGTH_M, WIDTH_M, Car, driven, touching

Waypoints = Float[Array, "waypoint 2"]  # metres ahead of the car, and to its left

TOP_SPEED_M_S = 15.0  # bounds the waypoints
END_M = float(ALONG_M[-1]) - 40  # a drive is over before the street's end comes into view
FINE = 10.0  # for a crash, for leaving the road and for running a red light


class Situation(NamedTuple):
    street: Street
    traffic: Traffic
    time_s: Scalar
    scene: Scene  # the recent past, up to now


class Standing(NamedTuple):
    """How the ego is doing after a step."""

    along_m: Each
    left_m: Each
    angle_rad: Each
    collided: Bool[Any, "*shape"]
    off_road: Bool[Any, "*shape"]  # by its centre
    ran_red: Bool[Any, "*shape"]


class Drive(NamedTuple):
    """From the first step on. It runs its time out, whatever happens on the way."""

    scene: Scene
    standing: Standing
    waypoints_m: Float[Any, "time waypoint 2"]  # the plan that led to each moment


class Driving(Simulator):
    """A step earns its progress as a share of the speed limit's, up to 1, less any fine."""

    view: View = eqx.field(default=View(), static=True)
    max_steps: int = 120

    @property
    def observation_space(self) -> gym.Space:
        return gym.spaces.Box(0, 1, self.view.shape)

    @property
    def action_space(self) -> gym.Space:
        reach_m = TOP_SPEED_M_S * np.stack([self.view.waypoint_s] * 2, axis=1)
        return gym.spaces.Box(-reach_m, reach_m)

    def reset(self, key: PRNGKeyArray) -> Situation:
        return self.begin(ordinary(jax.random.uniform(key, (UNITS,))))

    def begin(self, start: Start) -> Situation:
        """Everybody is taken to have kept their course and speed until now."""
        street, traffic, left_m, angle_rad, speed_m_s = start

        def earlier(time_s: Scalar) -> tuple:
            way_m = speed_m_s * time_s
            along_m = jnp.maximum(START_M + way_m * jnp.cos(angle_rad), 0)
            x_m, y_m, heading_rad = street.place(along_m, left_m + way_m * jnp.sin(angle_rad))
            then = traffic._replace(along_m=traffic.along_m + time_s * traffic.speed_m_s)
            car = Car(x_m, y_m, heading_rad + angle_rad, speed_m_s)
            return _snapshot(street, then, time_s, car)

        past = jax.vmap(earlier)(STEP_S * jnp.arange(-self.view.now, 1))
        return Situation(street, traffic, jnp.zeros(()), Scene._make(street.map() + past))

    def observe(self, state: Situation) -> Pictures:
        return render(state.scene.seen_from(state.scene.car(-1)), self.view)

    def step(
        self, state: Situation, action: Waypoints, key: PRNGKeyArray
    ) -> tuple[Situation, Scalar, Bool[Array, ""]]:
        before_m = state.street.locate(state.scene.car(-1))[0]
        state, now = self.moved(state, action)
        progress = (now.along_m - before_m) / (STEP_S * state.street.limit_at(before_m))
        crashed = now.collided | now.off_road
        reward = jnp.minimum(progress, 1) - FINE * (crashed | now.ran_red)
        return state, reward, crashed | (now.along_m > END_M)

    def moved(self, state: Situation, waypoints_m: Waypoints) -> tuple[Situation, Standing]:
        street, traffic, time_s, scene = state
        before = scene.car(-1)
        car = driven(before, *controls(waypoints_m, self.view.waypoint_s, before.speed_m_s), STEP_S)
        traffic = _flowed(street, traffic, time_s)
        latest = _snapshot(street, traffic, time_s + STEP_S, car)
        recent = jax.tree.map(lambda x, y: jnp.append(x[1:], y[None], axis=0), scene[3:], latest)
        scene = Scene._make(scene[:3] + recent)

        along_m, left_m, angle_rad = street.locate(car)
        nose_at_line_m = street.stop_m - LENGTH_M / 2
        crossed = (street.locate(before)[0] < nose_at_line_m) & (along_m >= nose_at_line_m)
        standing = Standing(
            along_m,
            left_m,
            angle_rad,
            collided=touching(car, Car(*at(scene.cars, -1)[:3], traffic.speed_m_s)).any(),
            off_road=jnp.abs(left_m - LANE_M / 2) > LANE_M + SHOULDER_M,
            ran_red=(crossed & (street.lights(time_s) == LIGHTS["red"])).any(),
        )
        return Situation(street, traffic, time_s + STEP_S, scene), standing

    def expert(self, state: Situation) -> Waypoints:
        return expert.waypoints(*state[:3], state.scene.car(-1), self.view)

    @eqx.filter_jit
    def drives(self, starts: Start, driver: Callable[[Pictures], Waypoints] | None) -> Drive:
        """A drive of `max_steps` from each start: the driver's, or else the expert's."""

        def step(state: Situation, _: None) -> tuple[Situation, tuple]:
            plan = self.expert(state) if driver is None else driver(self.observe(state))
            state, standing = self.moved(state, plan)
            return state, (state.scene.during(-1)[3:], standing, plan)

        def drive(start: Start) -> Drive:
            first = self.begin(start)
            moments, standing, plans = jax.lax.scan(step, first, length=self.max_steps)[1]
            return Drive(Scene._make(first.scene[:3] + moments), standing, plans)

        return jax.vmap(drive)(starts)

    def logs(self, count: int, seed: int = 0) -> list[Scene]:
        """The expert's drives on ordinary streets, for `max_steps` or to the street's end."""
        scenes, standing, _ = jax.device_get(self.drives(drawn(ordinary, count, seed), None))
        steps = (standing.along_m <= END_M).sum(axis=1)
        return [at(scenes, number).during(slice(x)) for number, x in enumerate(steps)]


def environment(**settings: Any) -> gym.Env:
    return SimulatorEnvironment(Driving(**settings))


def _flowed(street: Street, traffic: Traffic, time_s: Scalar) -> Traffic:
    """The car in the ego's lane drives as the expert does, and the others keep their speed."""
    own, nobody = (traffic.along_m[0], traffic.speed_m_s[0]), (jnp.array(jnp.inf), jnp.zeros(()))
    urge_m_s2 = expert.acceleration_m_s2(street, time_s, own, nobody, traffic.pace)
    along_m, speed_m_s = expert.advanced(own, urge_m_s2)
    coasted = traffic._replace(along_m=traffic.along_m + STEP_S * traffic.speed_m_s)
    return coasted.with_car(0, along_m, expert.berth_m(traffic, along_m), speed_m_s)


def _snapshot(street: Street, traffic: Traffic, time_s: Scalar, car: Car) -> tuple:
    """The parts of a scene that change, at one time."""

    def boxed(x_m: Array, y_m: Array, heading_rad: Array) -> Box:
        return Box(x_m, y_m, heading_rad, *(jnp.full_like(x_m, x) for x in (LENGTH_M, WIDTH_M)))

    x_m, y_m, heading_rad = street.place(traffic.along_m, traffic.left_m)
    cars = boxed(x_m, y_m, heading_rad + jnp.pi * (traffic.speed_m_s < 0))
    return street.lights(time_s), cars, boxed(*car[:3]), car.speed_m_s
