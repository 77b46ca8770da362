"""Setting `methods.Relay` to work on flights, and judging the result on held-out ones."""

from dataclasses import dataclass, replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
from jaxtyping import Array, PRNGKeyArray, Scalar

from skyrelay.flight.archive import Archive
from skyrelay.flight.context import Context
from skyrelay.flight.demonstrations import demonstrations
from skyrelay.flight.drills import drill_loss
from skyrelay.flight.findings import Findings
from skyrelay.flight.flying import in_batches
from skyrelay.flight.follower import FlightPolicy
from skyrelay.flight.following import follower
from skyrelay.flight.history import flight_ids
from skyrelay.flight.levels import PERIOD, Briefing, Navigator, Pilot, opinion_of
from skyrelay.flight.method_names import FLAT_METHODS
from skyrelay.flight.outcome import Outcome, briefing_loss, lateness
from skyrelay.flight.questions import Examiner, Routes
from skyrelay.flight.simulator import Waypoints
from skyrelay.flight.sorties import Sorties
from skyrelay.learn.compiling import AT_ONCE, SOON, compiled
from skyrelay.learn.descent import Adam
from skyrelay.learn.episodes import Episodes, Task, at
from skyrelay.learn.fit import Run
from skyrelay.learn.hierarchy import RelayPolicy
from skyrelay.learn.lessons import Lessons
from skyrelay.learn.natural import NaturalGradient
from skyrelay.learn.simulated import Simulated
from skyrelay.methods import Relay
from skyrelay.progress import working
from skyrelay.tracks.weather import Weather

# The latest flights are held out: this share of all, within these counts.
HELD_OUT_SHARE, FEWEST_HELD_OUT, MOST_HELD_OUT = 0.15, 4, 400
HELD_OUT_QUESTIONS = 1024
# Fine-tuning is kept if it lowers the held-out error by more than this many standard errors.
CLEAR_GAIN = 2.0
# Held-out flights move the width of the landing interval from this usual value, which counts as
# this many flights.
USUAL_WIDENING, USUAL_FLIGHTS = 0.95, 60


@dataclass(frozen=True)
class Effort:
    """How much work training does. The defaults serve every route."""

    questions: int = 12_000  # flights cut short, to learn from
    updates: int = 1500  # of cloning
    iterations: int = 15  # of fine-tuning


def train_policy(
    history: pl.DataFrame,
    routes: Routes,
    weather: Weather | None,
    findings: Findings,
    effort: Effort,
    seed: int,
) -> tuple[FlightPolicy, Findings]:
    """Clone both levels, fine-tune them if that helps, and calibrate the landing interval.

    A flat method keeps the plans of the clone, and learns to fly them.
    """
    run = Run(seed)
    rng, everything = np.random.default_rng(seed), Archive.of(history)
    latest = _latest(everything)
    findings = replace(findings, held_out=flight_ids(history).gather(latest).to_list())
    with working("Looking up precedents"):
        archive = Archive.of(history.filter(~pl.col("flight_id").is_in(findings.held_out)))
        earlier = np.setdiff1d(np.arange(len(everything)), latest)
        filed = {new: routes[old] for new, old in enumerate(earlier) if old in routes}
        examiner = Examiner(archive, np.arange(len(archive)), filed, weather is not None, rng)
        demos = demonstrations(archive, examiner.ask(effort.questions), weather)
    relay = flight_relay(effort)
    policy = relay.imitate(untrained(demos, seed), lessons_of(demos), run)

    def finished(policy: RelayPolicy, widening: float) -> FlightPolicy:
        policy = eqx.tree_at(lambda p: p.high.widening, policy, jnp.float32(widening))
        flat = findings.method in FLAT_METHODS
        return follower(policy, demos, findings.method, effort.iterations, seed) if flat else policy

    if not len(latest):
        return finished(policy, USUAL_WIDENING), findings

    examiner = replace(examiner, archive=everything, flights=latest, routes=routes)
    before_s = everything.time_s[everything.last[latest]].min()
    asked = [
        each.in_hindsight(before_s)
        for each in examiner.ask(min(HELD_OUT_QUESTIONS, effort.questions))
    ]
    exam = demonstrations(everything, asked, weather)
    if effort.iterations and findings.method == "relay":
        tuned = fine_tuned(relay, policy, demos, effort, seed)
        with working("Judging fine-tuning"):
            before, after = (rollout_errors(each, exam) for each in (policy, tuned))
        gain, doubt = _gain(before, after, np.concatenate([each.flight for each in asked]))
        findings = replace(
            findings, tuning_gain=gain, tuning_doubt=doubt, tuned=gain > CLEAR_GAIN * doubt
        )
        policy = tuned if findings.tuned else policy
    widening = _widening(policy, exam, int(everything.finished[latest].sum()))
    return finished(policy, widening), findings


def untrained(demos: Episodes, seed: int) -> RelayPolicy:
    likeness = np.asarray(demos.contexts.likeness)[::3]
    high_key, low_key = jax.random.split(jax.random.key(seed))
    navigator = Navigator.untrained(demos.contexts.own, np.concatenate(likeness), high_key)
    return RelayPolicy(navigator, _pilot(low_key), Waypoints(), PERIOD)


@compiled(AT_ONCE)
def _pilot(key: PRNGKeyArray) -> Pilot:
    return Pilot(key)


def flight_relay(effort: Effort) -> Relay:
    """Relay Policy Learning with the batches and step sizes that suit flights."""
    return Relay(
        cloning=Adam(effort.updates, learning_rate=0.005, weight_decay=0.1),
        batch_episodes=16,
        extra_loss=_extra_loss,
        tuning=NaturalGradient(step_size=0.01, damping=1e-2),
        critic=None,  # a state says little of the error to come; the precedents do
        tasks=32,
        attempts=6,
        tuning_batch=2048,
        demonstration_weight=0.05,
    )


def _extra_loss(policy: RelayPolicy, briefing: Briefing, task: Task, key: PRNGKeyArray) -> Scalar:
    return briefing_loss(briefing, task) + drill_loss(policy, key)


def lessons_of(demos: Episodes) -> Lessons:
    """Every episode has a goal of its own, so no window applies."""
    return Lessons(demos, PERIOD, window=0, rows_per_episode=16)


def fine_tuned(
    relay: Relay, policy: RelayPolicy, demos: Episodes, effort: Effort, seed: int
) -> RelayPolicy:
    steps = int(effort.iterations * relay.tasks * relay.attempts * demos.lengths.mean())
    return relay.fine_tune(
        policy, lessons_of(demos), Simulated(Sorties.of(demos)), steps, Run(seed)
    )


def rollout_errors(policy: RelayPolicy, exam: Episodes) -> np.ndarray:
    """Position, altitude and landing-time error in one number (the simulator's), per episode."""
    sorties = Sorties.of(exam)
    return in_batches(lambda x: _errors(policy, sorties, x), np.arange(len(exam)))


@compiled(SOON)
def _errors(policy: RelayPolicy, sorties: Sorties, numbers: Array) -> Array:
    def one(number: Array) -> Array:
        briefing = policy.prepare(at(sorties.tasks.context, number))
        return -sorties.flown(policy, number, briefing).earned[-1]

    return jax.vmap(one)(numbers)


def _latest(archive: Archive) -> np.ndarray:
    count = min(int(HELD_OUT_SHARE * len(archive)), MOST_HELD_OUT)
    newest_first = np.argsort(-archive.time_s[archive.last], kind="stable")
    return newest_first[: count if count >= FEWEST_HELD_OUT else 0]


def _gain(before: np.ndarray, after: np.ndarray, flight: np.ndarray) -> tuple[float, float]:
    """The share of the error that went, and its standard error over flights."""
    gains = pl.DataFrame({"flight": flight, "gain": (before - after) / before.mean()})
    each = gains.group_by("flight").mean().sort("flight")["gain"].to_numpy()
    return float(each.mean()), float(each.std(ddof=1) / np.sqrt(len(each)))


def _widening(policy: RelayPolicy, exam: Episodes, flights: int) -> float:
    """The factor by which the landing interval must grow to hold 80% of held-out landings."""
    late = in_batches(lambda x: _lateness(policy, *x), (exam.contexts, exam.outcomes))
    late = np.r_[late[np.asarray(exam.outcomes.finished)], USUAL_WIDENING]
    trust = flights / (flights + USUAL_FLIGHTS)
    return float(np.quantile(np.abs(late), 0.8) ** trust * USUAL_WIDENING ** (1 - trust))


@compiled(SOON)
def _lateness(policy: RelayPolicy, contexts: Context, outcomes: Outcome) -> Array:
    def one(context: Context, outcome: Outcome) -> Array:
        opinion = opinion_of(policy, context)
        late = lateness(opinion.plan, outcome)
        return late / opinion.spread[(late > 0).astype(int)]

    return jax.vmap(one)(contexts, outcomes)
