"""A scripted driver, who keeps its distance, obeys lights, and eases round parked cars early."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Scalar

from skyrelay.driving.scenes import LIGHTS, STEP_S
from skyrelay.driving.streets import PARKED, Street, Traffic
from skyrelay.driving.view import View
from skyrelay.worlds.cars import LENGTH_M, WIDTH_M, Car

SIGHT_M = 28.0  # it heeds nothing further off, so that a raster shows its reasons
CLEARANCE_M = 0.7  # beside a parked car
ALONGSIDE_M, EASING_M = 6.0, 16.0  # it is fully out this near a parked car, and takes this far
REJOINING_M = 3.0  # an error across the lane falls by 1/e in this distance
# The intelligent driver model (Treiber, Hennecke and Helbing 2000).
BRISK_M_S2, GENTLE_M_S2, HARDEST_M_S2, HEADWAY_S, STANDING_M = 2.0, 2.5, 6.0, 1.0, 2.5


def berth_m(traffic: Traffic, along_m: Scalar) -> Scalar:
    """How far left of the lane's centre to be, for the parked cars."""
    parked = slice(1, 1 + PARKED)
    needed_m = jnp.maximum(traffic.left_m[parked] + WIDTH_M + CLEARANCE_M, 0)
    near = jnp.clip(1 - (jnp.abs(traffic.along_m[parked] - along_m) - ALONGSIDE_M) / EASING_M, 0, 1)
    return jnp.max(needed_m * near**2 * (3 - 2 * near))


def acceleration_m_s2(
    street: Street,
    time_s: Scalar,
    own: tuple[Scalar, Scalar],
    lead: tuple[Scalar, Scalar],
    pace: Scalar | float,
) -> Scalar:
    """`own` and `lead` are each a distance along the street and a speed."""
    along_m, speed_m_s = own
    to_line_m = street.stop_m - along_m - LENGTH_M / 2
    lights = street.lights(time_s)
    braking_m_s2 = jnp.where(lights == LIGHTS["red"], HARDEST_M_S2, GENTLE_M_S2)
    stops = (lights != LIGHTS["green"]) & (speed_m_s**2 < 2 * braking_m_s2 * to_line_m)
    gaps_m = jnp.append(jnp.where(stops, to_line_m + 1, jnp.inf), lead[0] - along_m - LENGTH_M)
    closing_m_s = speed_m_s - jnp.append(jnp.zeros_like(to_line_m), lead[1])
    room_s = HEADWAY_S + closing_m_s / (2 * (BRISK_M_S2 * GENTLE_M_S2) ** 0.5)
    wanted_m = STANDING_M + speed_m_s * jnp.maximum(room_s, 0)
    crowding = jnp.where((gaps_m > 0) & (gaps_m < SIGHT_M), wanted_m / gaps_m, 0).max()
    haste = speed_m_s / (pace * street.limit_at(along_m))
    urge = jnp.minimum(jnp.maximum(1 - haste**4, -1), 1 - crowding**2)
    return jnp.maximum(BRISK_M_S2 * urge, -HARDEST_M_S2)


def advanced(own: tuple[Scalar, Scalar], acceleration_m_s2: Scalar) -> tuple[Scalar, Scalar]:
    along_m, speed_m_s = own
    after_m_s = jnp.maximum(speed_m_s + acceleration_m_s2 * STEP_S, 0)
    return along_m + (speed_m_s + after_m_s) / 2 * STEP_S, after_m_s


def waypoints(
    street: Street, traffic: Traffic, time_s: Scalar, car: Car, view: View
) -> Float[Array, "waypoint 2"]:
    """Where it means to be, ahead and to the left, if the lights and the car in front keep on."""
    start_m, left_m, _ = street.locate(car)

    def step(own: tuple[Scalar, Scalar], after_s: Scalar) -> tuple[tuple[Scalar, Scalar], Scalar]:
        lead = traffic.along_m[0] + after_s * traffic.speed_m_s[0], traffic.speed_m_s[0]
        own = advanced(own, acceleration_m_s2(street, time_s, own, lead, 1.0))
        return own, own[0]

    times_s = STEP_S * jnp.arange(view.waypoints * view.stride)
    along_m = jax.lax.scan(step, (start_m, car.speed_m_s), times_s)[1]
    along_m = along_m[view.stride - 1 :: view.stride]
    astray_m = (left_m - berth_m(traffic, start_m)) * jnp.exp((start_m - along_m) / REJOINING_M)
    x_m, y_m, _ = street.place(along_m, jax.vmap(berth_m, (None, 0))(traffic, along_m) + astray_m)
    return jnp.stack(car.offset(x_m, y_m), axis=1)
