"""Relay Policy Learning (Gupta et al. 2019): clone two levels, then fine-tune both."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, get_args

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.cloning import Picks, clone, drawing_episodes
from skyrelay.learn.collector import Collector, Steps
from skyrelay.learn.compiling import AT_ONCE, SOON, compiled
from skyrelay.learn.critic import Critic, Valuation
from skyrelay.learn.descent import Adam
from skyrelay.learn.distributions import sampled
from skyrelay.learn.episodes import Episodes, Task, at
from skyrelay.learn.fit import Figures, Learner, Run
from skyrelay.learn.goals import GoalSpace, has_goal, states_achieve, without_goal
from skyrelay.learn.hierarchy import HighLevel, LowLevel, RelayPolicy
from skyrelay.learn.lessons import Lessons
from skyrelay.learn.levels import PlainHigh, PlainLow
from skyrelay.learn.method import Method
from skyrelay.learn.natural import NaturalGradient, advantages, returns_to_go
from skyrelay.learn.policy import Policy
from skyrelay.learn.pool import Pool
from skyrelay.learn.problem import Problem
from skyrelay.learn.relay_tuning import Decisions, high_decisions, legs_of, low_decisions
from skyrelay.learn.spaces import Spaces
from skyrelay.problems import InputError

Variant = Literal["npg", "dapg", "iril"]
# Added for each episode of a batch; it is given the high level's briefing for the task.
ExtraLoss = Callable[[RelayPolicy, PyTree, Task, PRNGKeyArray], Scalar]
LONGEST_PERIOD, FEWEST_LEGS = 30, 5
FEWEST_ITERATIONS = 10


class Relay(Method):
    goals: GoalSpace | None = None  # None: the entry `achieved_goal`, or else the whole state
    high: HighLevel | None = None  # None: a plain network
    low: LowLevel | None = None
    hidden: tuple[int, ...] = (256, 256)
    modes: int = 4  # of the plain high level's distribution
    octaves: int = 0  # of sine waves beside each of its inputs
    period: int | None = None  # steps under one subgoal; None: 30, or less for short episodes
    window: int | None = None  # the most steps from a state to its goal; None: its episode's end

    cloning: Adam = Adam(updates=10_000, learning_rate=0.005)
    batch_episodes: int = 128
    rows_per_episode: int = 1  # more share the cost of preparing a context
    extra_loss: ExtraLoss | None = None

    variant: Variant = "dapg"
    tuning: NaturalGradient = NaturalGradient(step_size=0.03, damping=0.01)
    # Of the high level. With none, the other attempts at a task are the baseline.
    critic: Valuation | None = Valuation(trace_decay=0.7, updates=160, learning_rate=3e-3)
    tasks: int = 20
    attempts: int = 5  # at each task, in each iteration
    tuning_batch: int = 3072  # decisions of each level behind one step
    discount: float = 0.995
    demonstration_weight: float = 0.01

    def __check_init__(self) -> None:
        if self.variant not in get_args(Variant):
            raise InputError(f"`variant` is one of {get_args(Variant)}, not {self.variant!r}.")

    def solve(self, problem: Problem) -> Policy:
        policy, lessons = self.begin(problem)
        if not problem.collectors:
            return policy
        actor = self.fine_tune(policy.actor, lessons, problem.collector, problem.steps, problem.run)
        return replace(policy, actor=actor)

    def begin(self, problem: Problem) -> tuple[Policy, Lessons]:
        """Relay imitation (eq. 1), unless there is a policy to go on from in an environment."""
        start = problem.start_as(RelayPolicy)
        goals = start.goals if start else problem.goal_space(self.goals)
        if (self.goals or states_achieve(problem.spaces.layout)) and not problem.collectors:
            problem = problem.with_goals(goals)
        lengths = problem.demos.lengths
        suited = int(np.clip(np.median(lengths) // FEWEST_LEGS, 1, LONGEST_PERIOD))
        period = start.period if start else self.period or suited
        # As an array, the window can change without a new compilation.
        window = np.int32(self.window or lengths.max())
        teach = eqx.Partial(_lessons, period, window, self.rows_per_episode)
        lessons = teach(problem.demos)
        if start and problem.collectors:
            return Policy(start, problem.spaces), lessons
        actor = start or _untrained(
            self, problem.spaces, teach(problem.demos.padded()), goals, np.uint32(problem.run.seed)
        )
        drawing = partial(drawing_episodes, self.batch_episodes)
        loss = eqx.Partial(_loss_on, self.extra_loss, teach)
        return clone(problem, actor, loss, drawing, self.cloning), lessons

    def imitate(
        self, actor: RelayPolicy, lessons: Lessons, run: Run, phase: str = "Cloning"
    ) -> RelayPolicy:
        draw = drawing_episodes(self.batch_episodes, np.arange(len(lessons.demos)))
        loss = eqx.Partial(_cloning_loss, self.extra_loss, lessons.padded())
        return self.cloning.minimise(loss, actor, draw, run, phase)

    def fine_tune(
        self,
        actor: RelayPolicy,
        lessons: Lessons,
        collector: Collector,
        steps: int,
        run: Run,
        phase: str = "Fine-tuning",
    ) -> RelayPolicy:
        """Improve each level on its own reward, staying near the demonstrations (eq. 2 and 3)."""
        usual = min(lessons.demos.lengths.mean(), collector.max_steps)
        episodes = int(steps / (FEWEST_ITERATIONS * usual))
        tasks = collector.at_once(min(max(episodes // self.attempts, 1), self.tasks))
        sized = replace(self, tasks=tasks, attempts=min(max(episodes // tasks, 2), self.attempts))
        return run.fit(_FineTuning(sized, actor, lessons.padded(), collector), steps, phase)


@compiled(AT_ONCE)
def _untrained(
    relay: Relay, spaces: Spaces, lessons: Lessons, goals: GoalSpace, seed: np.uint32
) -> RelayPolicy:
    spaces = replace(spaces, layout=without_goal(spaces.layout))
    demos, period, keys = lessons.demos, lessons.period, jax.random.split(jax.random.key(seed))
    high = relay.high or PlainHigh.untrained(
        demos, spaces.layout, goals, period, relay.modes, relay.octaves, relay.hidden, keys[0]
    )
    low = relay.low or PlainLow.untrained(demos, spaces, goals, period, relay.hidden, keys[1])
    return RelayPolicy(high, low, goals, period)


def _lessons(period: int, window: np.int32, rows_per_episode: int, demos: Episodes) -> Lessons:
    """Stated goals give way to relabelled ones. With none stated, the high level is told none."""
    goals = None if has_goal(demos.observations) else jnp.zeros((len(demos), 0))
    states = replace(demos, observations=without_goal(demos.observations), goals=goals)
    return Lessons(states, period, window, rows_per_episode)


def _loss_on(
    extra_loss: ExtraLoss | None,
    teach: Callable[[Episodes], Lessons],
    demos: Episodes,
    policy: RelayPolicy,
    picks: Picks,
) -> Scalar:
    return _cloning_loss(extra_loss, teach(demos), policy, picks)


def _cloning_loss(
    extra_loss: ExtraLoss | None, lessons: Lessons, policy: RelayPolicy, picks: Picks
) -> Scalar:
    def one(episode: Array, key: PRNGKeyArray) -> Scalar:
        keys, task = jax.random.split(key, 4), lessons.task(policy.goals, episode)
        briefing = policy.high.prepare(task.context, keys[0])
        return (
            (extra_loss(policy, briefing, task, keys[1]) if extra_loss else 0)
            - lessons.high_likelihood(policy, episode, briefing, keys[2])
            - lessons.low_likelihood(policy, episode, keys[3])
        )

    return jax.vmap(one)(picks.episodes, picks.keys).mean()


class _State(NamedTuple):
    policy: RelayPolicy
    critic: Critic | None
    pool: Pool | None


class _FineTuning(Learner[_State]):
    """Briefings are taken as given, and not tuned."""

    relay: Relay
    policy: RelayPolicy
    lessons: Lessons
    collector: Collector

    def init(self, key: PRNGKeyArray) -> _State:
        relay, demos, collector = self.relay, self.lessons.demos, self.collector
        slots = max(len(demos), relay.tasks * relay.attempts)
        return _State(
            self.policy,
            Critic.untrained(relay.critic, collector.layout, key, relay.octaves)
            if relay.critic
            else None,
            Pool.of(demos, slots, collector.max_steps, collector.layout)
            if relay.variant == "iril"
            else None,
        )

    def step(self, state: _State, key: PRNGKeyArray) -> tuple[_State, Figures]:
        relay, (episode_key, key) = self.relay, jax.random.split(key)
        steps, briefings = self.collector.episodes(
            state.policy, relay.tasks, relay.attempts, sampled, episode_key
        )
        state, figures = _iterate(relay, self.lessons, state, steps, briefings, key)
        return state, figures | {"work": self.collector.cost(steps)}

    def result(self, state: _State) -> RelayPolicy:
        return state.policy


@compiled(SOON)
def _iterate(
    relay: Relay,
    lessons: Lessons,
    state: _State,
    steps: Steps,
    briefings: PyTree,
    key: PRNGKeyArray,
) -> tuple[_State, Figures]:
    (policy, critic, pool), keys, figures = state, jax.random.split(key, 5), steps.tally()
    legs, discount = legs_of(steps, policy.period, relay.discount), relay.discount**policy.period
    if critic is None:
        lead = jax.vmap(advantages)(returns_to_go(legs.reward, discount), legs.running)
    else:
        critic, lead, losses = critic.judge(legs, discount, keys[0])
        figures |= losses

    if pool is None:
        shown = lessons.demos.draw_episodes(relay.batch_episodes, keys[1])
    else:
        pool = pool.with_episodes(steps)
        lessons, shown = (
            replace(lessons, demos=pool.episodes),
            pool.draw(relay.batch_episodes, keys[1]),
        )
    told = briefings and jax.vmap(policy.prepare)(at(lessons.demos.contexts, shown))
    shown_keys = jax.random.split(keys[2], len(shown))

    def improved(name: str, decisions: Decisions, likelihood: Callable, *facts: PyTree) -> PyTree:
        def objective(level: PyTree) -> Scalar:
            gain = jnp.mean(decisions.decide(level).log_prob(decisions.chosen) * decisions.lead)
            if relay.variant == "npg":
                return gain
            each = jax.vmap(eqx.Partial(likelihood, replace(policy, **{name: level})))
            return gain + relay.demonstration_weight * each(shown, *facts, shown_keys).mean()

        return relay.tuning.ascend(objective, decisions.decide, getattr(policy, name))

    subgoals = high_decisions(legs, lead, briefings, relay.tuning_batch, keys[3])
    actions = low_decisions(policy, steps, relay.tuning_batch, keys[4])
    high = improved("high", subgoals, lessons.high_likelihood, told)
    low = improved("low", actions, lessons.low_likelihood)
    return _State(replace(policy, high=high, low=low), critic, pool), figures
