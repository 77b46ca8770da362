"""From waypoints to the wheel and the pedals. It knows nothing of the road or of other cars."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Scalar

from skyrelay.worlds.cars import steering_towards

LOOK_AHEAD_S, NEAREST_LOOK_M = 0.9, 3.5
PACING_S = 0.8  # the pedals aim to be on time for this point of the plan
CREEP_M_S = 0.25  # a plan that is slower than this means standing still
BRAKING_M_S2, THROTTLE_M_S2 = 6.0, 3.0


def controls(
    waypoints_m: Float[Array, "waypoint 2"], times_s: np.ndarray, speed_m_s: Scalar
) -> tuple[Scalar, Scalar]:
    """The steering angle and the acceleration, for waypoints ahead and to the left of the car."""
    path_m, times_s = jnp.pad(waypoints_m, ((1, 0), (0, 0))), np.pad(times_s, (1, 0))
    way_m = jnp.append(0, jnp.linalg.norm(jnp.diff(path_m, axis=0), axis=1).cumsum())
    look_m = jnp.maximum(LOOK_AHEAD_S * speed_m_s, NEAREST_LOOK_M)
    ahead_m, left_m = (jnp.interp(look_m, way_m, x) for x in path_m.T)
    steering_rad = steering_towards(jnp.maximum(ahead_m, NEAREST_LOOK_M / 2), left_m)

    pacing_s = min(PACING_S, times_s[-1])
    reach_m = jnp.linalg.norm(path_m, axis=1) * (path_m[:, 0] > 0)
    late_m = jnp.interp(pacing_s, times_s, reach_m) - speed_m_s * pacing_s
    acceleration_m_s2 = jnp.clip(2 * late_m / pacing_s**2, -BRAKING_M_S2, THROTTLE_M_S2)
    stands = reach_m[-1] < CREEP_M_S * times_s[-1]
    return steering_rad, jnp.where(stands, -BRAKING_M_S2, acceleration_m_s2)
