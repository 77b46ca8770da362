"""What `ChauffeurNet.fit` returns: a driver that plans, saves and loads."""

from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from skyrelay.driving.moments import around
from skyrelay.driving.network import Network, Plan
from skyrelay.driving.rasters import Picture, Pictures, render
from skyrelay.driving.reading import Log, read_scenes
from skyrelay.driving.scenes import STEP_S, Scene
from skyrelay.driving.view import View
from skyrelay.learn.episodes import at
from skyrelay.learn.saving import FileKind, arrays_of, with_arrays
from skyrelay.problems import InputError

if TYPE_CHECKING:
    import polars as pl

DRIVER_FILE = FileKind("driver", version=1, remedy="fit a ChauffeurNet and save it")


class Thoughts(NamedTuple):
    """All that the network sees and says at one moment. The heatmaps are chances."""

    raster: Pictures
    plan: Plan
    waypoints: Pictures
    boxes: Pictures
    others: Pictures
    road: Picture


@dataclass(frozen=True, eq=False)
class Chauffeur:
    network: Network = field(repr=False)
    log: list[dict[str, Any]] = field(default_factory=list, repr=False)  # the learning curve

    def predict(
        self,
        observation: Any,
        state: None = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[np.ndarray, None]:
        """Waypoints for a raster or a batch of them, as Stable-Baselines3's policies answer."""
        view, rasters = self.network.view, np.asarray(observation, np.float32)
        if rasters.shape[-3:] != view.shape:
            raise InputError(
                f"This driver takes rasters of shape {view.shape}, not {rasters.shape}. Make the "
                "environment with `view=driver.network.view`."
            )
        waypoints_m = _waypoints(self.network, rasters.reshape(-1, *view.shape))
        return np.asarray(waypoints_m).reshape(*rasters.shape[:-3], -1, 2), state

    def thoughts(self, log: Log, time_s: float | None = None) -> Thoughts:
        """At this time from the scene's start, or else at its end. It sees no later step."""
        scene, step = _moment(log, time_s)
        moment = around(scene, np.array([step]), self.network.view)
        return jax.device_get(_thoughts(self.network, _raster(at(moment, 0), self.network.view)))

    def plan(self, log: Log, time_s: float | None = None) -> pl.DataFrame:
        """The waypoints from that time on, in the scene's own coordinates."""
        import polars as pl

        scene, step = _moment(log, time_s)
        plan = self.thoughts(scene, time_s).plan
        x_m, y_m, heading_rad, _ = map(float, scene.car(step))
        place_m = x_m + 1j * y_m + plan.place_m @ np.array([1, 1j]) * np.exp(1j * heading_rad)
        columns = {
            "time_s": (STEP_S * step + self.network.view.waypoint_s.astype(float)).round(3),
            "x_m": place_m.real,
            "y_m": place_m.imag,
            "heading_rad": heading_rad + plan.heading_rad,
            "speed_m_s": np.maximum(plan.speed_m_s, 0),
        }
        return pl.DataFrame(columns).cast(pl.Float64)

    def save(self, path: str | PathLike[str]) -> None:
        network = self.network
        sizes = {"car_m": network.car_m, "width": len(network.road.weight)}
        facts = {"view": asdict(network.view), "log": self.log} | sizes
        DRIVER_FILE.write(Path(path), arrays_of(network), facts)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        arrays, facts = DRIVER_FILE.read(Path(path))
        try:
            sizes = View(**facts["view"]), tuple(facts["car_m"]), facts["width"]
            return cls(with_arrays(Network.untrained(*sizes, seed=0), arrays), facts["log"])
        except (KeyError, TypeError, ValueError) as problem:
            raise DRIVER_FILE.damaged(Path(path)) from problem


def _moment(log: Log, time_s: float | None) -> tuple[Scene, int]:
    scene, *others = read_scenes(log)
    if others:
        raise InputError(f"A plan is for one scene, and there are {1 + len(others)}. Pick one.")
    last = len(scene.speed_m_s) - 1
    if time_s is not None and not 0 <= time_s <= STEP_S * (last + 0.5):
        raise InputError(
            f"`time_s` counts from the scene's start, so it is from 0 to {STEP_S * last:.1f}, "
            f"not {time_s}."
        )
    return scene, last if time_s is None else min(int(time_s / STEP_S + 1e-6), last)


@eqx.filter_jit
def _waypoints(network: Network, rasters: Float[Any, "raster channel row column"]) -> jax.Array:
    return jax.vmap(network)(rasters)


@eqx.filter_jit
def _raster(moment: Scene, view: View) -> Pictures:
    """Apart from the network, because each count of shapes compiles it anew."""
    return render(moment.seen_from(moment.car(view.now)), view)


@eqx.filter_jit
def _thoughts(network: Network, raster: Pictures) -> Thoughts:
    features = network.features(raster)
    plan = network.plan(raster, features)
    logits = plan.box_logits, network.others(raster, features), network.road_mask(features)
    return Thoughts(raster, plan, jnp.exp(plan.log_chances), *map(jax.nn.sigmoid, logits))
