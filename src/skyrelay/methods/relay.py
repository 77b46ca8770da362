"""Relay Policy Learning (Gupta et al. 2019): clone two levels, then fine-tune both."""

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Int, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.descent import Adam
from skyrelay.learn.distributions import Gaussian
from skyrelay.learn.episodes import Episodes, Task
from skyrelay.learn.fit import Learner, fit
from skyrelay.learn.goals import GoalSpace
from skyrelay.learn.hierarchy import HighLevel, Legs, LowLevel, RelayPolicy
from skyrelay.learn.levels import plain_levels
from skyrelay.learn.natural import NaturalGradient, advantages, returns_to_go
from skyrelay.learn.relabelling import relabel, relabel_to_end
from skyrelay.learn.simulator import Simulator


class Relay(eqx.Module):
    """The settings. Windows, discount and step sizes default to the paper's."""

    goals: GoalSpace
    high: HighLevel | None = None  # None: a plain network of two layers of `width` units
    low: LowLevel | None = None
    width: int = 256
    period: int = 30  # steps under one subgoal, and the low level's window
    window: int = 260  # the high level's, for episodes that state no goal of their own

    cloning: Adam = Adam(updates=5000, learning_rate=0.005)
    batch_episodes: int = 128
    rows_per_episode: int = 1  # more share the cost of preparing a context
    # Added for each episode of a batch; it is given the high level's briefing for the task.
    extra_loss: Callable[[RelayPolicy, PyTree, Task, PRNGKeyArray], Scalar] | None = None

    tuning: NaturalGradient = NaturalGradient()
    tasks: int = 20
    attempts: int = 5  # at each task, in each iteration
    tuning_batch: int = 4096  # decisions of each level behind one step
    discount: float = 0.995
    demonstration_weight: float = 1e-4  # 0 is plain natural policy gradient

    def fit(
        self, demos: Episodes, env: Simulator | None = None, *, steps: int = 0, seed: int = 0
    ) -> RelayPolicy:
        """Relay imitation and then, given a simulator, about `steps` steps of fine-tuning."""
        policy = self.imitate(demos, seed)
        if env is None:
            return policy
        iterations = -(-steps // (self.tasks * self.attempts * env.max_steps))
        return self.fine_tune(policy, demos, env, iterations, seed)

    def untrained(self, demos: Episodes, seed: int = 0) -> RelayPolicy:
        high, low = self.high, self.low
        if high is None or low is None:
            plain = plain_levels(demos, self.goals, self.period, self.width, jax.random.key(seed))
            high, low = high or plain[0], low or plain[1]
        return RelayPolicy(high, low, self.goals, self.period)

    def imitate(self, demos: Episodes, seed: int = 0) -> RelayPolicy:
        """Clone both levels on relabelled demonstrations (eq. 1)."""
        loss = eqx.Partial(_cloning_loss, self, demos)
        return self.cloning.minimise(loss, self.untrained(demos, seed), seed, "Cloning")

    def fine_tune(
        self, policy: RelayPolicy, demos: Episodes, env: Simulator, iterations: int, seed: int = 0
    ) -> RelayPolicy:
        """Improve each level on its own reward, staying near the demonstrations (eq. 2 and 3)."""
        return fit(_FineTuning(self, policy, demos, env), iterations, seed, "Fine-tuning")

    def task(self, demos: Episodes, episode: Int[Array, ""]) -> Task:
        ended = self.goals.achieved(demos.observations[demos.last[episode]])
        known = jax.tree.map(lambda x: x[episode], (demos.contexts, demos.outcomes))
        goal = ended if demos.goals is None else demos.goals[episode]
        return Task(demos.observations[demos.first[episode]], goal, *known)

    def low_likelihood(
        self, low: LowLevel, demos: Episodes, episode: Int[Array, ""], key: PRNGKeyArray
    ) -> Scalar:
        """The mean log-likelihood of actions in one episode, given states soon after as goals."""
        rows = relabel(demos, jnp.full(self.rows_per_episode, episode), self.period, 1, key)

        def one(state: Array, goal: Array) -> Scalar:
            observation, subgoal = (
                demos.observations[state],
                self.goals.achieved(demos.observations[goal]),
            )
            return low(observation, self.goals.offset(observation, subgoal)).log_prob(
                demos.actions[state]
            )

        return jnp.mean(jax.vmap(one)(rows.state, rows.goal) * rows.teaches)

    def high_likelihood(
        self,
        high: HighLevel,
        demos: Episodes,
        episode: Int[Array, ""],
        briefing: PyTree,
        key: PRNGKeyArray,
    ) -> Scalar:
        """The mean log-likelihood of the states reached one period later, as subgoals."""
        episodes, achieved = jnp.full(self.rows_per_episode, episode), jax.vmap(self.goals.achieved)
        if demos.goals is None:
            rows = relabel(demos, episodes, self.window, self.period, key)
            goals = achieved(demos.observations[rows.goal])
        else:
            rows, goals = relabel_to_end(demos, episodes, self.period, key), demos.goals[episodes]
        said = jax.vmap(lambda x, goal: high(x, goal, briefing))(
            demos.observations[rows.state], goals
        )
        stops = achieved(demos.observations[rows.stop])
        return jnp.mean(jax.vmap(Gaussian.log_prob)(said, stops) * rows.teaches)


def _cloning_loss(relay: Relay, demos: Episodes, policy: RelayPolicy, key: PRNGKeyArray) -> Scalar:
    def one(key: PRNGKeyArray) -> Scalar:
        keys = jax.random.split(key, 5)
        episode = jax.random.randint(keys[0], (), 0, len(demos))
        task = relay.task(demos, episode)
        briefing = policy.high.prepare(task.context, keys[1])
        return (
            (relay.extra_loss(policy, briefing, task, keys[4]) if relay.extra_loss else 0)
            - relay.high_likelihood(policy.high, demos, episode, briefing, keys[2])
            - relay.low_likelihood(policy.low, demos, episode, keys[3])
        )

    return jax.vmap(one)(jax.random.split(key, relay.batch_episodes)).mean()


class _FineTuning(Learner[RelayPolicy]):
    """Attempts the demonstrations' own tasks. Briefings are taken as given, and not tuned."""

    relay: Relay
    policy: RelayPolicy
    demos: Episodes
    simulator: Simulator

    def init(self) -> RelayPolicy:
        return self.policy

    def step(self, state: RelayPolicy, key: PRNGKeyArray) -> tuple[RelayPolicy, Scalar]:
        relay, demos, policy = self.relay, self.demos, state
        keys = jax.random.split(key, 5)
        episodes = jax.random.randint(keys[0], (relay.tasks,), 0, len(demos))
        tasks = jax.vmap(lambda episode: relay.task(demos, episode))(episodes)
        briefings = jax.vmap(lambda task: policy.high.prepare(task.context))(tasks)
        legs, high_lead, low_lead, earned = jax.vmap(lambda *x: self._attempt(policy, *x))(
            tasks, briefings, jax.random.split(keys[1], relay.tasks)
        )
        shown_keys = jax.random.split(keys[2], relay.tasks)

        leg = _some(legs.running[..., 0], relay.tuning_batch, keys[3])
        told = (
            legs.before[..., 0, :][leg],
            *jax.tree.map(lambda x: x[leg[0]], (tasks.goal, briefings)),
        )
        high = self._improve(
            policy.high,
            lambda high: jax.vmap(high)(*told),
            legs.subgoal[leg],
            high_lead[leg],
            lambda high: jax.vmap(lambda e, b, k: relay.high_likelihood(high, demos, e, b, k))(
                episodes, briefings, shown_keys
            ),
        )
        step = _some(legs.running, relay.tuning_batch, keys[4])
        offsets = jax.vmap(relay.goals.offset)(legs.before[step], legs.subgoal[step[:-1]])
        low = self._improve(
            policy.low,
            lambda low: jax.vmap(low)(legs.before[step], offsets),
            legs.action[step],
            low_lead[step],
            lambda low: jax.vmap(lambda e, k: relay.low_likelihood(low, demos, e, k))(
                episodes, shown_keys
            ),
        )
        return RelayPolicy(high, low, policy.goals, policy.period), earned.mean()

    def _attempt(
        self, policy: RelayPolicy, task: Task, briefing: PyTree, key: PRNGKeyArray
    ) -> tuple[Legs, Array, Array, Scalar]:
        """Several rollouts of one task, each level's advantages in them, and their mean return."""
        relay, count = self.relay, -(-self.simulator.max_steps // policy.period)
        legs = jax.vmap(
            lambda key: policy.roll_out(self.simulator, task, briefing, count, Gaussian.sample, key)
        )(jax.random.split(key, relay.attempts))

        rewards = legs.rewards(self.simulator, task)
        high_returns = returns_to_go(rewards, relay.discount**policy.period)

        # Every step of a leg answers for how far from the subgoal that leg ends.
        distance = jnp.vectorize(
            lambda x, goal: jnp.linalg.norm(relay.goals.offset(x, goal)), signature="(o),(g)->()"
        )
        subgoal = legs.subgoal[..., None, :]
        low_returns = -distance(legs.after[..., -1:, :], subgoal) * legs.running
        high_lead = advantages(high_returns, legs.running[..., 0])
        return legs, high_lead, advantages(low_returns, legs.running), rewards.sum(axis=-1).mean()

    def _improve(
        self,
        level: PyTree,
        decide: Callable[[PyTree], Gaussian],
        chosen: Array,
        lead: Array,
        shown: Callable[[PyTree], Array],
    ) -> PyTree:
        def objective(level: PyTree) -> Scalar:
            gain = jnp.mean(jax.vmap(Gaussian.log_prob)(decide(level), chosen) * lead)
            return gain + self.relay.demonstration_weight * shown(level).mean()

        return self.relay.tuning.ascend(objective, decide, level)


def _some(among: Bool[Array, "..."], count: int, key: PRNGKeyArray) -> tuple[Array, ...]:
    """Indices of `count` true entries, drawn at random."""
    flat = jax.random.choice(key, among.size, (count,), p=among.ravel() / among.sum())
    return jnp.unravel_index(flat, among.shape)
