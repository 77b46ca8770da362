"""How far a driver's waypoints are from a log's, when it is shown the log's own past."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from skyrelay.driving.chauffeur import Chauffeur
from skyrelay.driving.moments import moments
from skyrelay.driving.network import Network
from skyrelay.driving.perturbation import Perturbation
from skyrelay.driving.rasters import render
from skyrelay.driving.reading import Logs
from skyrelay.driving.scenes import Scene
from skyrelay.learn.episodes import at


def waypoint_errors_m(
    driver: Chauffeur, logs: Logs, perturbation: Perturbation | None = None, seed: int = 0
) -> Float[np.ndarray, "moment waypoint"]:
    """With a perturbation every moment is bent, and those that no car could drive are left out."""
    examples = moments(logs, driver.network.view)
    units = np.random.default_rng(seed).random((len(examples.speed_m_s), 4), np.float32)
    settings = perturbation or Perturbation()
    errors_m, kept = _errors_m(
        driver.network,
        examples,
        units,
        settings,
        jnp.array(perturbation is not None),
    )
    return np.asarray(errors_m)[np.asarray(kept)]


@eqx.filter_jit
def _errors_m(
    network: Network,
    examples: Scene,
    units: Float[np.ndarray, "moment 4"],
    perturbation: Perturbation,
    perturbed: Bool[Array, ""],
) -> tuple[Array, Array]:
    view = network.view

    def error_m(each: tuple[Scene, Array]) -> tuple[Array, Array]:
        scene, swerved = perturbation.applied(each[0], perturbed, view.now, each[1])
        scene = scene.seen_from(scene.car(view.now))
        truth, (x_m, y_m) = at(scene.ego, view.waypoint_steps), network(render(scene, view)).T
        return jnp.hypot(x_m - truth.x_m, y_m - truth.y_m), swerved == perturbed

    return jax.lax.map(error_m, (examples, units))
