"""What each part of the predictor adds, as the referee's index on the four real cases.

    SKYRELAY_DATA=folder python benchmarks/ablation.py [--models FOLDER] [CASE ...]

`--models` reuses the seed-0 models of the referee's check.py, where these kept no fine-tuning.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
from jaxtyping import Array, Scalar

from skyrelay import Episodes, Predictor, read_flights
from skyrelay.flight.archive import Archive
from skyrelay.flight.demonstrations import demonstrations
from skyrelay.flight.levels import Briefing, Navigator
from skyrelay.flight.networks import perceptron
from skyrelay.flight.questions import Examiner
from skyrelay.flight.simulator import ACTION_UNITS, Aircraft
from skyrelay.flight.training import Effort, fine_tuned, flight_relay
from skyrelay.learn.cloning import Picks, drawing_episodes
from skyrelay.learn.descent import Adam
from skyrelay.learn.distributions import Gaussian
from skyrelay.learn.fit import Run
from skyrelay.learn.hierarchy import LowLevel, RelayPolicy
from skyrelay.learn.relabelling import relabel_to_end

DATA = Path(os.environ["SKYRELAY_DATA"])
ERRORS = ("position_km", "path_km", "altitude_ft", "eta_min")
WAVES_KM = np.array([3000.0, 1000, 300, 100, 30])


class NoSubgoals(Navigator):
    def __call__(self, observation: Array, goal: Array, briefing: Briefing) -> Gaussian:
        return Gaussian(goal.at[3].set(observation[3]), jnp.ones(4))


class FlatPilot(LowLevel):
    """One network from the state to the action, which steers relative to the airport."""

    network: eqx.nn.MLP

    def __call__(self, observation: Array, offset: Array) -> Gaussian:
        now, waves = Aircraft(*observation), jnp.outer(observation[:2], 1 / WAVES_KM).ravel()
        facts = jnp.log(abs(now.place) + 5) / 2 - 2.5, now.altitude_ft / 15000 - 1, offset[2] / 50
        mean = self.network(jnp.concatenate([jnp.stack(facts), jnp.sin(waves), jnp.cos(waves)]))
        return Gaussian(
            mean + jnp.array([jnp.arctan2(offset[1], offset[0]) / ACTION_UNITS[0], 2, 0]),
            jnp.ones(3),
        )


def flat_loss(policy: RelayPolicy, demos: Episodes, low: FlatPilot, picks: Picks) -> Scalar:
    episode = picks.episodes
    rows = relabel_to_end(demos, episode, 1, picks.keys[0])
    states = demos.observations[rows.state]
    offsets = jax.vmap(policy.goals.offset)(states, demos.goals[episode].at[:, 3].set(0))
    miss = jax.vmap(low)(states, offsets).mean - demos.actions[rows.state]
    return jnp.mean(jnp.abs(miss).sum(axis=1) * rows.teaches)


def variants(case: Path, cloned: Predictor) -> Iterator[tuple[str, pl.DataFrame]]:
    queries, policy, effort = pl.read_parquet(case / "queries.parquet"), cloned.policy, Effort()

    def flown(
        policy: RelayPolicy = policy, queries: pl.DataFrame = queries, **known: object
    ) -> pl.DataFrame:
        return replace(cloned, policy=policy).forecast(queries, **known).points

    archive = Archive.of(cloned.history)
    examiner = Examiner(archive, np.arange(len(archive)), {}, False, np.random.default_rng(0))
    demos = demonstrations(archive, [examiner.landings(effort.questions // 2)], None)
    blank = FlatPilot(perceptron(3 + 4 * len(WAVES_KM), 3, 256, 2, jax.random.key(0)))
    draw = drawing_episodes(256, np.arange(len(demos)))
    loss = eqx.Partial(flat_loss, policy, demos)
    flat = Adam(10_000, 0.002).minimise(loss, blank, draw, Run(), "Flat")
    yield (
        "cloning without hierarchy",
        flown(replace(policy, high=NoSubgoals(**vars(policy.high)), low=flat)),
    )
    yield "relay imitation", flown()
    yield (
        "relay with fine-tuning",
        flown(fine_tuned(flight_relay(effort), policy, demos, effort, 0)),
    )

    planners, rest = eqx.partition(policy.high.planners, eqx.is_array)
    one = eqx.combine(jax.tree.map(lambda x: x[:1], planners), rest)
    yield "one planner", flown(replace(policy, high=replace(policy.high, planners=one)))
    yield "no callsign or type", flown(queries=queries.drop("callsign", "typecode", strict=False))
    recent = pl.col("timestamp") >= (pl.col("timestamp").max() - pl.duration(minutes=1)).over(
        "flight_id"
    )
    last_two = pl.int_range(pl.len(), 0, -1).over("flight_id") <= 2
    yield "last minute only", flown(queries=queries.filter(recent | last_two))
    yield "with traffic", flown(traffic=case / "later.parquet")


def index(case: Path, points: pl.DataFrame) -> str:
    from score import score

    figures, rivals = (
        score(case, points.to_pandas()),
        json.loads((case / "rivals.json").read_text()),
    )
    del rivals["recent"]
    ratios = [
        figures[start][error] / min(rival[start][error] for rival in rivals.values())
        for start in ("take_off", "en_route")
        for error in ERRORS
    ]
    return f"{np.exp(np.log(ratios).mean()):.3f}  arrived {figures['all']['arrived']:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--models", type=Path, default=Path())
    options = parser.parse_args()
    sys.path.append(str(DATA / "referee"))
    for name in options.cases or sorted(
        path.parent.name for path in DATA.glob("flights/*/truth.parquet")
    ):
        case, saved = DATA / "flights" / name, options.models / f"{name}-0.skyrelay"
        if not saved.exists() or (cloned := Predictor.load(saved)).findings.tuned:
            cloned = Predictor.train(
                read_flights(case / "train.parquet"), effort=Effort(iterations=0)
            )
        for label, points in variants(case, cloned):
            print(f"{name:22}{label:28}{index(case, points)}", flush=True)


if __name__ == "__main__":
    main()
