"""The end of Gupta et al.'s Algorithm 1: tune a copy for each goal, then distil them into one."""

from dataclasses import replace

import equinox as eqx
import jax

from skyrelay.learn.distributions import sampled
from skyrelay.learn.method import Method
from skyrelay.learn.policy import Policy
from skyrelay.learn.pool import Pool
from skyrelay.learn.problem import Problem
from skyrelay.methods.relay import Relay
from skyrelay.problems import InputError

MOST_SHOWN = 0.25  # of a goal's steps, for the episodes to distil from


class DistilledRelay(Method):
    """`env` is a list with an environment for each goal. They share the steps."""

    relay: Relay = Relay()
    episodes: int = 50  # of each tuned copy, to distil from

    def solve(self, problem: Problem) -> Policy:
        relay, collectors, run = self.relay, problem.collectors, problem.run
        if not collectors:
            raise InputError("DistilledRelay needs a list of environments, one for each goal.")
        policy, lessons = relay.begin(problem)
        parts, share = [], problem.steps // len(collectors)
        for number, collector in enumerate(collectors, 1):
            usual = int(min(lessons.demos.lengths.mean(), collector.max_steps))
            shown = collector.at_once(min(max(int(MOST_SHOWN * share / usual), 1), self.episodes))
            steps = max(share - shown * usual, 1)
            tuned = relay.fine_tune(policy.actor, lessons, collector, steps, run, f"Goal {number}")
            key = jax.random.fold_in(jax.random.key(run.seed), number)
            parts.append(collector.episodes(tuned, shown, 1, sampled, key)[0])

        count, longest = sum(len(x.reward) for x in parts), max(x.max_steps for x in collectors)
        pool = Pool.of(lessons.demos.subset([0]), count, longest, problem.spaces.layout)
        for part in parts:
            pool = eqx.filter_jit(Pool.with_episodes)(pool, part)
        own = replace(pool.episodes.subset(range(1, pool.slots + 1)), goals=pool.wanted)
        actor = relay.imitate(policy.actor, replace(lessons, demos=own), run, "Distilling")
        return replace(policy, actor=actor)
