"""Learning from a replay buffer, in rounds of a few steps and then a few compiled updates."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, PRNGKeyArray, PyTree

from skyrelay.learn.actors import Actor
from skyrelay.learn.collector import Collector, Steps
from skyrelay.learn.compiling import AT_ONCE, SOON, THOROUGHLY, compiled
from skyrelay.learn.descent import over
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.fit import Figures, Learner
from skyrelay.learn.problem import Problem
from skyrelay.learn.replay import Replay
from skyrelay.learn.spaces import Spaces

KEYS = 4  # that a rule is given for its start, and for each update


class Rule(eqx.Module):
    """How a method learns from replay."""

    @abstractmethod
    def init(self, replay: Replay, keys: PRNGKeyArray) -> Any: ...

    @abstractmethod
    def seen(self, state: Any, replay: Replay, runs: Steps) -> Any:
        """Take note of steps that are about to enter the replay buffer."""

    @abstractmethod
    def update(self, state: Any, replay: Replay, keys: PRNGKeyArray) -> tuple[Any, Figures]: ...

    @abstractmethod
    def actor(self, state: Any) -> Actor: ...


class Rounds(eqx.Module):
    steps: int = 64
    updates_per_step: float = 1.0
    warm_up: int = 1000  # steps before the first update
    copies: int = 4  # of a JAX simulator
    capacity: int = 1_000_000  # of the replay buffer, besides the demonstrations

    def within(self, steps: int) -> Self:
        """With no more room than this many steps need."""
        return replace(self, capacity=min(self.capacity, steps + 1))

    def updates_after(self, steps: int) -> int:
        return max(round(steps * self.updates_per_step), 1)


class _State(NamedTuple):
    learned: PyTree
    replay: Replay
    cursor: PyTree


class _Practice(Learner[_State]):
    rule: Rule
    rounds: Rounds
    collector: Collector
    spaces: Spaces
    demos: Episodes | None

    def init(self, key: PRNGKeyArray) -> _State:
        replay = Replay.holding(self.demos, self.spaces, self.rounds.capacity)
        cursor = self.collector.begin(self.rounds.copies, key)
        return _State(_begin(self.rule, replay, _seeds(key)), replay, cursor)

    def step(self, state: _State, key: PRNGKeyArray) -> tuple[_State, Figures]:
        cursor, runs = self.collector.steps(
            self.result(state), state.cursor, self.rounds.steps, key
        )
        learned, replay, figures = _store((self.rule, runs), state.learned, state.replay)
        if int(replay.written) >= self.rounds.warm_up:
            seeds = _seeds(key, self.rounds.updates_after(runs.reward.size))
            learned, losses = _learn((self.rule, replay, seeds), learned)
            figures |= losses
        return _State(learned, replay, cursor), figures

    def result(self, state: _State) -> Actor:
        return self.rule.actor(state.learned)


class _Rehearsal(Learner[PyTree]):
    unit: ClassVar[str] = "updates"

    rule: Rule
    replay: Replay
    updates: int  # in a round

    def init(self, key: PRNGKeyArray) -> PyTree:
        return _begin(self.rule, self.replay, _seeds(key))

    def step(self, state: PyTree, key: PRNGKeyArray) -> tuple[PyTree, Figures]:
        state, figures = _learn((self.rule, self.replay, _seeds(key, self.updates)), state)
        return state, figures | {"work": jax.device_put(self.updates)}

    def result(self, state: PyTree) -> Actor:
        return self.rule.actor(state)


def practise(rule: Rule, rounds: Rounds, problem: Problem) -> Any:
    """The actor after learning in the environment. Demonstrations with rewards are replayed."""
    demos = None if problem.shown is None or problem.shown.rewards is None else problem.shown
    learner = _Practice(
        rule, rounds.within(problem.steps), problem.collector, problem.spaces, demos
    )
    return problem.run.fit(learner, problem.steps, problem.method)


def rehearse(rule: Rule, rounds: Rounds, problem: Problem, updates: int) -> Any:
    """The actor after learning from the demonstrations alone."""
    # With the shapes that `practise` will have, so that one compilation serves both.
    capacity = rounds.within(problem.steps if problem.collectors else 0).capacity
    replay = Replay.holding(problem.demos, problem.spaces, capacity)
    learner = _Rehearsal(rule, replay, rounds.updates_after(rounds.steps))
    return problem.run.fit(learner, updates, "Pre-training")


def _seeds(key: PRNGKeyArray, *shape: int) -> np.ndarray:
    """Of a rule's keys. NumPy draws them, because each split of a key is slow to compile."""
    # The 0 sets them apart from the seeds that a collector takes from the same key.
    generator = np.random.default_rng([0, *jax.random.key_data(key).tolist()])
    return generator.integers(2**32, size=(*shape, KEYS, 2), dtype=np.uint32)


@compiled(AT_ONCE)
def _begin(rule: Rule, replay: Replay, seeds: Any) -> PyTree:
    return rule.init(replay, jax.random.wrap_key_data(seeds))


@compiled(SOON, donate="all-except-first")
def _store(
    given: tuple[Rule, Steps], learned: PyTree, replay: Replay
) -> tuple[Any, Replay, Figures]:
    rule, runs = given
    return rule.seen(learned, replay, runs), replay.with_steps(runs), runs.tally()


@compiled(THOROUGHLY, donate="all-except-first")
def _learn(given: tuple[Rule, Replay, np.ndarray], learned: PyTree) -> tuple[Any, Figures]:
    rule, replay, seeds = given

    def update(state: PyTree, seeds: Array) -> tuple[PyTree, Figures]:
        return rule.update(state, replay, jax.random.wrap_key_data(seeds))

    return over(update, learned, seeds)
