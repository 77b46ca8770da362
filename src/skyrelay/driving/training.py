"""ChauffeurNet (Bansal, Krizhevsky and Ogale 2018): imitate the best and synthesise the worst."""

from dataclasses import asdict, replace
from functools import partial
from math import inf, radians
from numbers import Integral, Real
from os import PathLike
from pathlib import Path

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Scalar

from skyrelay.driving.chauffeur import Chauffeur
from skyrelay.driving.losses import environment_losses, imitation_losses
from skyrelay.driving.moments import moments
from skyrelay.driving.network import Network
from skyrelay.driving.perturbation import Perturbation
from skyrelay.driving.rasters import render
from skyrelay.driving.reading import Logs
from skyrelay.driving.scenes import Scene
from skyrelay.driving.view import View
from skyrelay.learn.collector import Numbers
from skyrelay.learn.descent import Adam
from skyrelay.learn.episodes import at
from skyrelay.learn.fit import Run
from skyrelay.problems import InputError

Units = Float[Array, "8"]  # uniform from 0 to 1: all the chance in an example
Batch = tuple[Numbers, Numbers]  # the numbers of some examples, and their `Units`

UNITS = 8
LEAST_COUNTS = {"width": 2, "updates": 1, "batch": 1}


class Weights(eqx.Module):
    """Of each loss within its group."""

    waypoint: float = 1.0
    sub_pixel: float = 1.0
    heading: float = 2.0
    speed: float = 0.2
    box: float = 0.2
    collision: float = 80.0
    on_road: float = 15.0
    geometry: float = 1.0
    objects: float = 0.2
    road: float = 1.0


class ChauffeurNet(eqx.Module):
    """The defaults are the paper's last model, M4, at a size for a laptop."""

    past_dropout: float = 0.5
    perturbed_share: float = 0.5
    environment_weight: float = 1.0
    imitation_weight: float = 1.0
    imitation_dropout: float = 0.5
    perturbation: Perturbation = Perturbation()
    weights: Weights = Weights()
    rotation_rad: float = radians(25)
    view: View = View()
    width: int = 32
    updates: int = 16_000
    batch: int = 16
    learning_rate: float = 3e-3
    weight_decay: float = 0.01

    def __check_init__(self) -> None:
        for name, kind in ("view", View), ("weights", Weights), ("perturbation", Perturbation):
            if not isinstance(given := getattr(self, name), kind):
                raise InputError(f"The setting `{name}` is a {kind.__name__}, not {given!r}.")
        for path, value in jax.tree.leaves_with_path(self, is_leaf=lambda x: x is None):
            if value is not self.view:
                _check_setting(jax.tree_util.keystr(path, simple=True, separator="."), value)

    def fit(
        self, logs: Logs, *, seed: int = 0, folder: str | PathLike[str] | None = None
    ) -> Chauffeur:
        """Learn from logs alone: scenes, or the files that hold them.

        `folder` receives curves and checkpoints, and the same call resumes from them.
        """
        examples = moments(logs, self.view)
        _check_reach(examples, self.view)
        run = Run(seed, None if folder is None else Path(folder))
        run.claim_folder(
            {"ChauffeurNet": self, "view": asdict(self.view), "seed": int(seed)}, examples
        )
        length_m, width_m = (float(np.median(x)) for x in examples.ego[3:])
        network = Network.untrained(self.view, (length_m, width_m), self.width, seed)
        # As arrays, so that the whole ladder shares one compilation.
        traced = jax.tree.map(
            lambda x: np.array(x, np.float32) if isinstance(x, float) else x, self
        )
        loss = eqx.Partial(ChauffeurNet.loss, traced, jax.device_put(examples))
        adam = Adam(self.updates, self.learning_rate, self.weight_decay)
        draw = partial(self.draw, len(examples.speed_m_s))
        return Chauffeur(adam.minimise(loss, network, draw, run, "Imitating"), run.curve.rows)

    def draw(self, examples: int, rng: np.random.Generator, updates: int) -> Batch:
        shape = updates, self.batch
        return rng.integers(examples, size=shape, dtype=np.int32), rng.random(
            (*shape, UNITS), np.float32
        )

    def loss(self, examples: Scene, network: Network, batch: Batch) -> Scalar:
        rows, units = batch
        return jax.vmap(self.example_loss, (None, 0, 0))(network, at(examples, rows), units).mean()

    def example_loss(self, network: Network, scene: Scene, units: Units) -> Scalar:
        scene, weight, imitation_weight = self.lesson(scene, units)
        raster = render(scene, self.view)
        features = network.features(raster)
        plan = network.plan(raster, features)
        imitation = self._sum(imitation_losses(plan, scene, self.view))
        said = plan, network.others(raster, features), network.road_mask(features)
        road = raster[self.view.channels.index("road")]
        environment = self._sum(environment_losses(*said, road, scene, self.view))
        return weight * (imitation_weight * imitation + self.environment_weight * environment)

    def lesson(self, scene: Scene, units: Units) -> tuple[Scene, Scalar, Scalar]:
        """An example as it is shown, with its own weight and that of its imitation losses."""
        now, (perturb, forget, ignore, turn) = self.view.now, units[:4]
        scene, perturbed = self.perturbation.applied(
            scene, perturb < self.perturbed_share, now, units[4:]
        )

        steps = jnp.arange(self.view.steps)
        steps = jnp.where(forget < self.past_dropout, jnp.maximum(steps, now), steps)
        scene, car = scene._replace(ego=at(scene.ego, steps)), scene.car(now)
        origin = car._replace(heading_rad=car.heading_rad + self.rotation_rad * (2 * turn - 1))
        return (
            scene.seen_from(origin),
            jnp.where(perturbed, self.perturbation.weight, 1.0),
            self.imitation_weight * (ignore >= self.imitation_dropout),
        )

    def _sum(self, losses: dict[str, Scalar]) -> Scalar:
        return jnp.stack([getattr(self.weights, name) * x for name, x in losses.items()]).sum()

    def ladder(self) -> dict[str, ChauffeurNet]:
        """The paper's five models, with these settings where they do not differ."""
        m4 = replace(self, imitation_weight=1.0, imitation_dropout=0.5)
        m2 = replace(m4, imitation_dropout=0.0)
        m1 = replace(m2, environment_weight=0.0)
        m0, m3 = replace(m1, perturbed_share=0.0), replace(m2, imitation_weight=0.5)
        return {"M0": m0, "M1": m1, "M2": m2, "M3": m3, "M4": m4}


def _check_reach(examples: Scene, view: View) -> None:
    way_m = np.quantile(np.hypot(examples.ego.x_m[:, -1], examples.ego.y_m[:, -1]), 0.95)
    if way_m > view.ahead_m.max():
        raise InputError(
            f"In these logs the last waypoint is up to {way_m:.0f} m ahead, and the view ends at "
            f"{view.ahead_m.max():.0f} m. Give it more `rows`, or a larger `pixel_m`."
        )


def _check_setting(name: str, value: object) -> None:
    least, most = LEAST_COUNTS.get(name, 0), 1 if name.endswith(("dropout", "share")) else inf
    kind = Integral if name in LEAST_COUNTS else Real
    if not (isinstance(value, kind) and least <= float(value) <= most):
        number = "a whole number" if kind is Integral else "a number"
        limit = "upwards" if most == inf else f"to {most}"
        raise InputError(f"The setting `{name}` is {number} from {least} {limit}, not {value!r}.")
