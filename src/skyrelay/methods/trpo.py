"""Trust Region Policy Optimization (Schulman et al. 2015), with a learned critic."""

from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.distributions import Gaussian
from skyrelay.learn.episodes import Task
from skyrelay.learn.fit import Learner, fit
from skyrelay.learn.flat import FlatPolicy
from skyrelay.learn.goals import Goal, Observation
from skyrelay.learn.natural import NaturalGradient, generalised_advantages
from skyrelay.learn.networks import perceptron
from skyrelay.learn.simulator import Action, Simulator

BACKTRACKS, SHRINK = 10, 0.8


class TRPO(eqx.Module):
    """The settings. An iteration takes `copies * horizon` steps; episodes run on across them."""

    width: int = 64
    copies: int = 16  # of the simulator
    horizon: int = 128
    discount: float = 0.99
    trace_decay: float = 0.95  # the lambda of generalised advantage estimation

    trust_region: NaturalGradient = NaturalGradient(step_size=0.02, damping=0.1)
    fisher_batch: int = 256  # the paper takes the curvature from a tenth of the steps too

    critic_width: int = 64
    critic_updates: int = 80  # in each iteration
    critic_batch: int = 128
    critic_learning_rate: float = 1e-3

    def fit(
        self, env: Simulator, tasks: Task, *, action_size: int, steps: int, seed: int = 0
    ) -> FlatPolicy:
        """Learn from reward alone for about `steps` steps. Each episode draws one of `tasks`."""
        inputs = tasks.start.shape[1] + tasks.goal.shape[1]
        policy_key, critic_key = jax.random.split(jax.random.key(seed))
        policy = FlatPolicy(inputs, action_size, self.width, policy_key)
        critic = _Critic(perceptron(inputs, 1, self.critic_width, 2, critic_key))
        iterations = -(-steps // (self.copies * self.horizon))
        return fit(_Training(self, env, tasks, policy, critic), iterations, seed, "TRPO").policy


class _Critic(eqx.Module):
    network: eqx.nn.MLP

    def __call__(self, observation: Observation, goal: Goal) -> Scalar:
        return self.network(jnp.concatenate([observation, goal]))[0]


class _Episode(NamedTuple):
    task: Int[Array, ""]
    observation: Observation
    age: Int[Array, ""]


class _Step(NamedTuple):
    before: Observation
    goal: Goal
    action: Action
    reward: Scalar
    after: Observation
    terminated: Bool[Array, ""]
    truncated: Bool[Array, ""]


class _State(NamedTuple):
    policy: FlatPolicy
    critic: _Critic
    moments: optax.OptState
    episodes: _Episode


class _Training(Learner[_State]):
    trpo: TRPO
    simulator: Simulator
    tasks: Task
    policy: FlatPolicy
    critic: _Critic

    def init(self) -> _State:
        numbers = jnp.arange(self.trpo.copies) % len(self.tasks.start)
        moments = self._adam().init(eqx.filter(self.critic, eqx.is_array))
        return _State(self.policy, self.critic, moments, jax.vmap(self._begin)(numbers))

    def step(self, state: _State, key: PRNGKeyArray) -> tuple[_State, Scalar]:
        keys = jax.random.split(key, 3)
        episodes, runs = jax.vmap(lambda *x: self._run(state.policy, *x))(
            state.episodes, jax.random.split(keys[0], self.trpo.copies)
        )
        judged = jax.vmap(lambda run: self._judge(state.critic, run))(runs)
        steps, (lead, returns) = jax.tree.map(lambda x: jax.lax.collapse(x, 0, 2), (runs, judged))
        lead = (lead - lead.mean()) / (lead.std() + 1e-8)
        policy = self._improve(state.policy, steps, lead, keys[1])
        critic, moments = self._regress(state.critic, state.moments, steps, returns, keys[2])
        return _State(policy, critic, moments, episodes), returns.mean()

    def _begin(self, task: Int[Array, ""]) -> _Episode:
        return _Episode(task, self.tasks.start[task], jnp.zeros((), int))

    def _run(
        self, policy: FlatPolicy, episode: _Episode, key: PRNGKeyArray
    ) -> tuple[_Episode, _Step]:
        """`horizon` steps of one copy, which begins a new episode whenever one ends."""
        simulator = self.simulator

        def step(episode: _Episode, keys: PRNGKeyArray) -> tuple[_Episode, _Step]:
            task, before = jax.tree.map(lambda x: x[episode.task], self.tasks), episode.observation
            action = policy(before, task.goal).sample(keys[0])
            after, age = simulator.step(before, action, task), episode.age + 1
            terminated, truncated = simulator.finished(after, task), age >= simulator.max_steps
            following = jax.tree.map(
                lambda new, old: jnp.where(terminated | truncated, new, old),
                self._begin(jax.random.randint(keys[1], (), 0, len(self.tasks.start))),
                _Episode(episode.task, after, age),
            )
            reward = simulator.reward(before, after, task)
            return following, _Step(before, task.goal, action, reward, after, terminated, truncated)

        return jax.lax.scan(step, episode, jax.random.split(key, (self.trpo.horizon, 2)))

    def _judge(self, critic: _Critic, run: _Step) -> tuple[Array, Array]:
        """Each step's advantage and return. A state that only ran out of time keeps its value."""
        discount, values = self.trpo.discount, jax.vmap(critic)(run.before, run.goal)
        later = jax.vmap(critic)(run.after, run.goal) * ~run.terminated
        lead = generalised_advantages(
            run.reward + discount * later - values,
            run.terminated | run.truncated,
            discount * self.trpo.trace_decay,
        )
        return lead, values + lead

    def _improve(
        self, policy: FlatPolicy, steps: _Step, lead: Float[Array, " step"], key: PRNGKeyArray
    ) -> FlatPolicy:
        """A natural-gradient step, shortened until it gains and stays in the trust region."""
        region, old = self.trpo.trust_region, jax.vmap(policy)(steps.before, steps.goal)
        log_prob = jax.vmap(Gaussian.log_prob)

        def gain(new: Gaussian) -> Scalar:
            return jnp.mean(
                jnp.expm1(log_prob(new, steps.action) - log_prob(old, steps.action)) * lead
            )

        def acceptable(candidate: FlatPolicy) -> Bool[Array, ""]:
            new = jax.vmap(candidate)(steps.before, steps.goal)
            return (gain(new) > 0) & (2 * jax.vmap(Gaussian.kl)(old, new).mean() < region.step_size)

        some = jax.random.randint(key, (self.trpo.fisher_batch,), 0, len(lead))
        proposed = region.ascend(
            lambda candidate: gain(jax.vmap(candidate)(steps.before, steps.goal)),
            lambda candidate: jax.vmap(candidate)(steps.before[some], steps.goal[some]),
            policy,
        )
        return _line_search(policy, proposed, acceptable)

    def _regress(
        self,
        critic: _Critic,
        moments: optax.OptState,
        steps: _Step,
        returns: Float[Array, " step"],
        key: PRNGKeyArray,
    ) -> tuple[_Critic, optax.OptState]:
        def loss(weights: PyTree, rows: Array) -> Scalar:
            values = jax.vmap(eqx.combine(weights, critic))(steps.before[rows], steps.goal[rows])
            return jnp.mean((values - returns[rows]) ** 2)

        def update(state: tuple, rows: Array) -> tuple[tuple, None]:
            weights, moments = state
            change, moments = self._adam().update(jax.grad(loss)(weights, rows), moments)
            return (eqx.apply_updates(weights, change), moments), None

        shape = self.trpo.critic_updates, self.trpo.critic_batch
        batches = jax.random.randint(key, shape, 0, len(returns))
        weights, moments = jax.lax.scan(
            update, (eqx.filter(critic, eqx.is_array), moments), batches
        )[0]
        return eqx.combine(weights, critic), moments

    def _adam(self) -> optax.GradientTransformation:
        return optax.adam(self.trpo.critic_learning_rate)


def _line_search(
    start: FlatPolicy, proposed: FlatPolicy, acceptable: Callable[[FlatPolicy], Bool[Array, ""]]
) -> FlatPolicy:
    """The first acceptable policy on the way back from `proposed`, or else `start`."""
    near, far = eqx.filter((start, proposed), eqx.is_array)

    def shortened(times: Array) -> FlatPolicy:
        share = jnp.where(times < BACKTRACKS, SHRINK**times, 0)
        return eqx.combine(optax.incremental_update(far, near, share), start)

    def refused(times: Array) -> Bool[Array, ""]:
        return (times < BACKTRACKS) & ~acceptable(shortened(times))

    return shortened(jax.lax.while_loop(refused, lambda times: times + 1, jnp.array(0)))
