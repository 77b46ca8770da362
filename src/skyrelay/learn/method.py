"""The `fit` that every method has: from what users have to a `Problem`, and on to a `Policy`."""

from abc import abstractmethod
from dataclasses import fields, replace
from functools import partial
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import equinox as eqx
import gymnasium as gym
import jax
import numpy as np

from skyrelay.learn.actors import Actor, widened
from skyrelay.learn.collector import Collector
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.fit import Run
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.simulated import Simulated
from skyrelay.learn.simulator import Simulator, simulator_behind
from skyrelay.learn.spaces import Amounts, Choices, Spaces, describe, per_part
from skyrelay.learn.stepped import Stepped
from skyrelay.problems import InputError

# Settings that cannot be 0.
COUNTS = (
    "attempts",
    "batch",
    "batch_episodes",
    "capacity",
    "checked",
    "copies",
    "episodes",
    "modes",
    "n_steps",
    "steps",
    "tasks",
)


class Method(eqx.Module):
    """A method's settings are its fields."""

    def __check_init__(self) -> None:
        for field in fields(self):
            _check_setting(field.name, getattr(self, field.name))

    @abstractmethod
    def solve(self, problem: Problem) -> Policy: ...

    def fit(
        self,
        demos: Episodes | None = None,
        env: Any = None,
        *,
        steps: int = 100_000,
        seed: int = 0,
        start: Policy | None = None,
        folder: str | PathLike[str] | None = None,
        evaluations: int = 0,
        evaluation_episodes: int = 10,
        checkpoint_s: float = 30.0,
    ) -> Policy:
        """Learn from the demonstrations and, if the method does, from `steps` steps of `env`.

        `env` is a Gymnasium environment, single or vector, or a JAX `Simulator`. `start` is a
        policy to go on from. `folder` receives curves and checkpoints, and the same call resumes
        from them. The policy is evaluated `evaluations` times, in steps that are not counted.
        """
        envs = _environments(demos, env)
        if not steps >= 0:
            raise InputError(f"`steps` cannot be {steps}.")
        if not isinstance(start, Policy | None):
            raise InputError(f"`start` is a Policy, not {start!r}. Read a file with `Policy.load`.")
        name = type(self).__name__
        spaces, actor = _spaces(demos, envs, start)
        collectors = tuple(_collector(each, spaces) for each in envs)
        run = Run(seed, None if folder is None else Path(folder), checkpoint_s=checkpoint_s)
        tasks = [x if isinstance(x, Simulator) else _description(x) for x in envs]
        run.claim_folder(
            {name: self, "steps": int(steps), "seed": int(seed), "env": tasks}, (demos, actor)
        )
        if evaluations and collectors:
            run.evaluations, run.evaluate = (
                evaluations,
                partial(_mean_return, collectors, evaluation_episodes),
            )
        shown = None if demos is None else demos.coded(spaces)
        problem = Problem(name, spaces, shown, collectors, int(steps), actor, run)
        policy = replace(self.solve(problem), log=run.curve.rows)
        if demos is None or envs or not isinstance(spaces.actions, Amounts):
            return policy
        before: Any = start and start.spaces.actions
        limited = spaces.actions.limited_to(
            demos.actions, *((before.least, before.most) if before else ())
        )
        return replace(policy, spaces=replace(policy.spaces, actions=limited))


def _environments(demos: Any, env: Any) -> list:
    envs = [] if env is None else list(env) if isinstance(env, list | tuple) else [env]
    if not isinstance(demos, Episodes | None) or (demos is None and not envs):
        raise InputError(
            "Call `fit(demos, env)` with `Episodes`, an environment, or both. With no "
            "demonstrations, that is `fit(None, env)`."
        )
    for each in envs:
        if not isinstance(each, gym.Env | gym.vector.VectorEnv | Simulator):
            raise InputError(f"`env` is a Gymnasium environment or a Simulator, not {each!r}.")
    return envs


def _spaces(demos: Any, envs: list, start: Policy | None) -> tuple[Spaces, Actor | None]:
    """The environment's or the demonstrations', and the actor to start from, fitted to them."""
    shown = None if demos is None else np.asarray(demos.actions)
    spaces = Spaces.of(envs[0], shown) if envs else demos.spaces
    if start is None:
        return spaces, None
    old = start.spaces.actions
    if not envs:
        if isinstance(old, Amounts):
            old = old.limited_to(old.centre - old.half_width, old.centre + old.half_width)
        if shown is not None and old.misfit(shown):
            raise InputError(
                "These demonstrations hold actions that the policy to start from cannot give. "
                "Fit a new one on all of them."
            )
        return replace(start.spaces, actions=old), start.actor
    actions = old.within(spaces.actions)
    sizes = [per_part(lambda part: prod(part.shape), x.layout) for x in (start.spaces, spaces)]
    if actions is None or sizes[0] != sizes[1]:
        raise InputError(
            f"The policy to start from takes {describe(start.spaces.layout)} and gives {old}; the "
            f"environment gives {describe(spaces.layout)} and takes {spaces.actions}. Pass the "
            "environment when you clone it."
        )
    if isinstance(old, Choices) and isinstance(actions, Choices):
        return spaces, widened(start.actor, old, actions)
    return replace(spaces, actions=actions), start.actor


def _description(env: Any) -> tuple:
    """What can be told of which task a Gymnasium environment is."""
    return str(env), env.spec and (env.spec.kwargs, env.spec.max_episode_steps)


def _check_setting(name: str, value: Any) -> None:
    if isinstance(value, eqx.Module) and not any(map(eqx.is_array, jax.tree.leaves(value))):
        for field in fields(value):
            _check_setting(field.name, getattr(value, field.name))
    elif name.endswith("hidden") and not isinstance(value, tuple):
        raise InputError(f"The setting `{name}` is a tuple, such as (64, 64), not {value!r}.")
    elif isinstance(value, int | float) and not (value > 0 or (value == 0 and name not in COUNTS)):
        raise InputError(f"The setting `{name}` cannot be {value}.")


def _collector(env: Any, spaces: Spaces) -> Collector:
    simulator = simulator_behind(env)
    return Stepped(env, spaces) if simulator is None else Simulated(simulator, spaces.actions)


def _mean_return(collectors: tuple[Collector, ...], episodes: int, actor: Actor) -> float:
    key = jax.random.key(0)
    return float(np.mean([x.returns(actor, episodes, key) for x in collectors]))
