"""The `fit` that every method has: from what users have to a `Problem`, and on to a `Policy`."""

from abc import abstractmethod
from dataclasses import fields, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import equinox as eqx
import gymnasium as gym
import jax
import numpy as np

from skyrelay.learn.actors import Actor
from skyrelay.learn.collector import Collector
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.fit import Run
from skyrelay.learn.policy import Policy
from skyrelay.learn.problem import Problem
from skyrelay.learn.simulated import Simulated
from skyrelay.learn.simulator import Simulator
from skyrelay.learn.spaces import Spaces, describe, parts_of
from skyrelay.learn.stepped import Stepped
from skyrelay.problems import InputError


class Method(eqx.Module):
    """A method's settings are its fields."""

    def __check_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, int | float) and not value >= 0:
                raise InputError(f"The setting `{field.name}` cannot be {value}.")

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
        name, actor = type(self).__name__, None if start is None else start.actor
        spaces = _spaces(demos, envs, start)
        collectors = tuple(_collector(each, spaces) for each in envs)
        run = Run(seed, None if folder is None else Path(folder), checkpoint_s=checkpoint_s)
        tasks = [x if isinstance(x, Simulator) else x.spec and x.spec.id for x in envs]
        run.claim_folder((name, self, int(steps), int(seed), demos, tasks, spaces, actor))
        if evaluations and collectors:
            run.evaluations, run.evaluate = (
                evaluations,
                partial(_mean_return, collectors, evaluation_episodes),
            )
        shown = None if demos is None else demos.coded(spaces)
        problem = Problem(name, spaces, shown, collectors, int(steps), actor, run)
        policy = replace(self.solve(problem), log=run.curve.rows)
        if demos is None or envs or start:
            return policy
        limited = policy.spaces.actions.limited_to(demos.actions)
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


def _spaces(demos: Episodes | None, envs: list, start: Policy | None) -> Spaces:
    """The environment's. A policy that is started from keeps the meaning of its outputs."""
    if envs:
        spaces = Spaces.of(envs[0], None if demos is None else np.asarray(demos.actions))
    else:
        spaces = (start or demos).spaces  # type: ignore[union-attr]
    if start is None:
        return spaces
    shapes = [[part.shape for part in parts_of(x.layout)] for x in (start.spaces, spaces)]
    actions = start.spaces.actions.within(spaces.actions)
    if actions is None or shapes[0] != shapes[1]:
        raise InputError(
            f"The policy to start from takes {describe(start.spaces.layout)} and gives "
            f"{start.spaces.actions}; the environment gives {describe(spaces.layout)} and takes "
            f"{spaces.actions}. Pass the environment when you clone it."
        )
    return Spaces(spaces.layout, actions)


def _collector(env: Any, spaces: Spaces) -> Collector:
    return Simulated(env, spaces.actions) if isinstance(env, Simulator) else Stepped(env, spaces)


def _mean_return(collectors: tuple[Collector, ...], episodes: int, actor: Actor) -> float:
    key = jax.random.key(0)
    return float(np.mean([x.returns(actor, episodes, key) for x in collectors]))
