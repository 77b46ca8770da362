"""What a flight really went on to do, and how far a plan is from it. Policies never see this."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Scalar

from skyrelay.flight.aims import Kind
from skyrelay.flight.archive import Archive
from skyrelay.flight.levels import Briefing
from skyrelay.flight.planner import Opinion, Plan
from skyrelay.flight.questions import Questions
from skyrelay.learn.episodes import Task

POINTS = 32
# Errors well below these count in proportion; well above, by their logarithm, to tame outliers.
SLIGHT = (20.0, 10.0, 2000.0, 240.0)


class Outcome(NamedTuple):
    """Recorded points, spread over the rest of a flight; none is filled in across a gap."""

    time_s: Float[Array, " point"]  # from the moment of asking
    place_km: Float[Array, "2 point"]
    altitude_ft: Float[Array, " point"]
    touchdown_s: Float[Array, ""]  # an estimate, and only if finished
    finished: Bool[Array, ""]  # the last point is on the final approach

    @classmethod
    def of(cls, archive: Archive, asked: Questions) -> Self:
        """The outcomes of many questions, stacked."""
        now, shares = asked.aims.now, np.arange(1, POINTS + 1) / POINTS
        rows = asked.row[:, None] + np.ceil((asked.end - asked.row)[:, None] * shares).astype(int)
        place = archive.locate(rows, now.centre[:, None])
        measures = (
            archive.time_s[rows] - now.time_s[:, None],
            np.stack([place.real, place.imag], axis=1),
            archive.altitude_ft[rows],
            archive.time_s[asked.end + 1] - now.time_s,
        )
        finished = archive.finished[asked.flight] & (asked.aims.kind is Kind.LANDING)
        return cls._make([*(x.astype(np.float32) for x in measures), finished])


def plan_errors(plan: Plan, outcome: Outcome) -> Float[Array, "4"]:
    """Position (km), path (km), altitude (ft) and arrival time (s), as users measure them."""
    legs_s = jnp.diff(plan.time_s) + 1e-3
    flown = jnp.clip((outcome.time_s[:, None] - plan.time_s[:-1]) / legs_s, 0, 1)
    legs = jnp.diff(plan.place_km)
    place = plan.place_km[:, :1] + legs @ flown.T
    altitude_ft = plan.altitude_ft[0] + flown @ jnp.diff(plan.altitude_ft)

    east, north = outcome.place_km[:, :, None] - plan.place_km[:, None, :-1]
    foot = jnp.clip((east * legs[0] + north * legs[1]) / (jnp.sum(legs**2, axis=0) + 1e-4), 0, 1)
    aside = jnp.min((east - foot * legs[0]) ** 2 + (north - foot * legs[1]) ** 2, axis=1)

    return jnp.stack(
        [
            jnp.sqrt(jnp.sum((place - outcome.place_km) ** 2, axis=0) + 1e-2).mean(),
            jnp.sqrt(aside + 1e-2).mean(),
            jnp.abs(altitude_ft - outcome.altitude_ft).mean(),
            jnp.abs(_arrival_s(plan, outcome) - outcome.time_s[-1]) * outcome.finished,
        ]
    )


def lateness(plan: Plan, outcome: Outcome) -> Scalar:
    """The log ratio of the true time to touchdown to the planned one."""
    late_s = outcome.time_s[-1] - _arrival_s(plan, outcome)
    return jnp.log(jnp.maximum(1 + late_s / plan.time_s[-1], 0.1))


def briefing_loss(briefing: Briefing, task: Task) -> Scalar:
    """Each planner's four errors, and the pinball loss of its landing interval."""

    def one(opinion: Opinion) -> Scalar:
        late = jax.lax.stop_gradient(lateness(opinion.plan, task.outcome))
        miss = late - opinion.spread * jnp.array([-1, 1])
        pinball = jnp.sum(miss * (jnp.array([0.1, 0.9]) - (miss < 0))) * task.outcome.finished
        errors = jnp.log(plan_errors(opinion.plan, task.outcome) + jnp.array(SLIGHT))
        return errors.mean() + pinball / jax.lax.stop_gradient(opinion.spread.sum())

    assert briefing.opinions is not None
    return jax.vmap(one)(briefing.opinions).sum()


def _arrival_s(plan: Plan, outcome: Outcome) -> Scalar:
    """When the plan descends through the height at which the recording ends."""
    altitude_ft = outcome.altitude_ft[-1]
    above = plan.altitude_ft[:-1] > altitude_ft
    leg = jnp.max(jnp.arange(len(above)) * above)
    drop_ft = jnp.maximum(plan.altitude_ft[leg] - plan.altitude_ft[leg + 1], 10)
    share = jnp.clip((plan.altitude_ft[leg] - altitude_ft) / drop_ft, 0, 1)
    return plan.time_s[leg] + share * (plan.time_s[leg + 1] - plan.time_s[leg])
