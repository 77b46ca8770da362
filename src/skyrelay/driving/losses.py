"""The losses of Bansal et al., each averaged over the waypoints.

The paper averages a loss on pixels over the raster. These are counted in areas of the car's box,
so that they weigh the same at any size of raster.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Scalar

from skyrelay.driving.network import Plan
from skyrelay.driving.rasters import Picture, Pictures, box, crowds, dots, strips
from skyrelay.driving.scenes import Box, Scene, Strip
from skyrelay.driving.view import View
from skyrelay.learn.episodes import at

SLACK_M = 0.5  # on either side of the logged path, within which the geometry loss is nothing


def waypoint_loss(log_chances: Pictures, truth: Box, view: View) -> Scalar:
    """Cross-entropy with the true place, which is shared among its four nearest pixels."""
    return -jnp.sum(dots(truth, view) * log_chances) / len(log_chances)


def sub_pixel_loss(place_m: Array, truth: Box, view: View) -> Scalar:
    """The L1 error of the waypoint with its offset, in pixels."""
    errors_m = jnp.abs(place_m - jnp.stack([truth.x_m, truth.y_m], axis=1))
    return errors_m.sum(axis=1).mean() / view.pixel_m


def heading_loss(heading_rad: Array, truth_rad: Array) -> Scalar:
    return jnp.abs((heading_rad - truth_rad + jnp.pi) % (2 * jnp.pi) - jnp.pi).mean()


def speed_loss(speed_m_s: Array, truth_m_s: Array) -> Scalar:
    return jnp.abs(speed_m_s - truth_m_s).mean()


def heatmap_loss(logits: Pictures, truth: Pictures, box_pixels: Scalar) -> Scalar:
    """Cross-entropy in each pixel: the box loss, and the objects loss."""
    return _cross_entropy(logits, truth).sum() / (len(logits) * box_pixels)


def road_loss(logits: Picture, road: Picture) -> Scalar:
    return _cross_entropy(logits, road).mean()


def overlap(boxes: Pictures, forbidden: Pictures | Picture, box_pixels: Scalar) -> Scalar:
    """The share of the car that is where it should not be.

    With the other cars this is the collision loss, with all that is not road the on-road loss,
    and with all that is not the `corridor` the geometry loss.
    """
    return jnp.sum(boxes * forbidden) / (len(boxes) * box_pixels)


def corridor(scene: Scene, view: View) -> Picture:
    """The ego's coming path as a thick line from tail to nose, whatever its speed along it."""
    ego = at(scene.ego, slice(view.now, view.steps, view.stride))
    ends_m = jnp.zeros(view.waypoints + 1).at[0].set(-0.5).at[-1].set(0.5) * ego.length_m
    x_m = ego.x_m + ends_m * jnp.cos(ego.heading_rad)
    y_m = ego.y_m + ends_m * jnp.sin(ego.heading_rad)
    return strips(Strip.through((x_m, y_m), ego.width_m[0] + 2 * SLACK_M), view)


def box_pixels(scene: Scene, view: View) -> Scalar:
    return scene.ego.length_m[view.now] * scene.ego.width_m[view.now] / view.pixel_m**2


def imitation_losses(plan: Plan, scene: Scene, view: View) -> dict[str, Scalar]:
    truth = at(scene.ego, view.waypoint_steps)
    boxes = jax.vmap(lambda shape: box(shape, view))(truth)
    return {
        "waypoint": waypoint_loss(plan.log_chances, truth, view),
        "sub_pixel": sub_pixel_loss(plan.place_m, truth, view),
        "heading": heading_loss(plan.heading_rad, truth.heading_rad),
        "speed": speed_loss(plan.speed_m_s, scene.speed_m_s[view.waypoint_steps]),
        "box": heatmap_loss(plan.box_logits, boxes, box_pixels(scene, view)),
    }


def environment_losses(
    plan: Plan, others: Pictures, road_mask: Picture, road: Picture, scene: Scene, view: View
) -> dict[str, Scalar]:
    """`others` and `road_mask` are the network's logits, and `road` is the truth."""
    boxes, area = jax.nn.sigmoid(plan.box_logits), box_pixels(scene, view)
    cars = crowds(at(scene.cars, view.waypoint_steps), view)
    return {
        "collision": overlap(boxes, cars, area),
        "on_road": overlap(boxes, 1 - road, area),
        "geometry": overlap(boxes, 1 - corridor(scene, view), area),
        "objects": heatmap_loss(others, cars, area),
        "road": road_loss(road_mask, road),
    }


def _cross_entropy(logits: Array, truth: Array) -> Array:
    # Optax's uses log1p, which is several times slower on a processor.
    size = jnp.abs(logits)
    return (size + logits) / 2 - logits * truth + jnp.log(1 + jnp.exp(-size))
