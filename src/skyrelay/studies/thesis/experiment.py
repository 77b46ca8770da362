"""Training every agent on one route, and measuring its errors on the test flights."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from skyrelay import progress
from skyrelay.flight.history import thinned
from skyrelay.flight.predictor import Predictor
from skyrelay.flight.training import Effort
from skyrelay.report.study import Estimate, estimate
from skyrelay.studies.thesis.agents import Agent, Schedule, train_agents
from skyrelay.studies.thesis.airspace import every_step
from skyrelay.studies.thesis.answers import SEEN_POINTS, Arena, default_answers, replays
from skyrelay.studies.thesis.data import TEST, TRAIN, Selection
from skyrelay.tracks.errors import Comparison, warped_rmse
from skyrelay.tracks.track import Track, tracks_by


@dataclass(frozen=True)
class Size:
    """How much work the experiment does."""

    schedule: Schedule = field(default_factory=Schedule)
    effort: Effort = field(default_factory=Effort)
    most_tested: int | None = None


QUICK = Size(
    Schedule((2000, 20_000), 300, tuning_steps=1, tuning_tasks=2, tuning_batch=256),
    Effort(questions=1000, updates=600, iterations=0),
    most_tested=5,
)


@dataclass(frozen=True)
class Outcome:
    """Each agent's answer to each test flight, with the flights in one order."""

    schedule: Schedule
    pairs: dict[Agent, list[Comparison]]

    @cached_property
    def errors(self) -> dict[Agent, dict[str, Estimate]]:
        """Each figure's mean over the test flights."""
        tables = {
            agent: pl.DataFrame([_figures(pair) for pair in pairs])
            for agent, pairs in progress.track(list(self.pairs.items()), "Scoring")
        }
        return {
            agent: {column.name: estimate(column) for column in table}
            for agent, table in tables.items()
        }

    @property
    def names(self) -> dict[Agent, str]:
        short, long = (f"{steps:.0e}".replace("+0", "") for steps in self.schedule.trpo_steps)
        return {
            Agent.TRPO_SHORT: f"TRPO at {short} steps",
            Agent.TRPO_LONG: f"TRPO at {long} steps",
            Agent.LOW_LEVEL: "Low-level cloning",
            Agent.HIGH_LEVEL: "High-level cloning",
            Agent.IMITATION: "Relay imitation",
            Agent.RELAY: "Relay, fine-tuned",
            Agent.DEFAULT: "skyrelay's default",
            Agent.WIDE_WINDOW: "Relay, wide window",
            Agent.REPLAY: "A training flight",
        }


def run(selection: Selection, size: Size, seed: int) -> Outcome:
    """All agents learn from the same flights, and are asked from the same points."""
    train, test = (selection.on_route(split) for split in (TRAIN, TEST))
    taught, recorded = (tracks_by(thinned(table)) for table in (train, test))
    predicted = default_answers(Predictor.train(train, seed=seed, effort=size.effort), test)
    tested = list(predicted)[: size.most_tested]
    starts = [recorded[name][:SEEN_POINTS] for name in tested]

    arena = Arena.of(list(taught.values()))
    agents = train_agents(arena.demos, arena.airspace, size.schedule, seed)
    answers = {agent: arena.fly(trained, starts) for agent, trained in agents.items()}
    answers[Agent.DEFAULT] = [predicted[name] for name in tested]
    answers[Agent.REPLAY] = replays(list(taught.values()), starts, seed)
    pairs = {
        agent: [
            _compare(recorded[name], answer)
            for name, answer in zip(tested, answers[agent], strict=True)
        ]
        for agent in Agent
    }
    return Outcome(size.schedule, pairs)


def _compare(flight: Track, answer: Track) -> Comparison:
    flown = flight[SEEN_POINTS - 1 :]
    return Comparison(flown, flown[:1].then(answer))


def _figures(pair: Comparison) -> dict[str, float]:
    # Warping pairs points, so an answer of few points would be charged for the gaps between them.
    warped_km, warped_ft = warped_rmse(every_step(pair.best), pair.flown)
    return pair.scores() | {"warped_km": warped_km, "warped_ft": warped_ft}
