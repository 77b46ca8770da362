"""What `fit` returns: an actor with its spaces, ready to act, save and load."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import count
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import jax
import numpy as np
from jaxtyping import PyTree

from skyrelay.learn.actors import stepper
from skyrelay.learn.blueprints import ForeignPartError, blank, blueprint
from skyrelay.learn.distributions import likeliest, sampled
from skyrelay.learn.goals import has_goal
from skyrelay.learn.held_out import HeldOut
from skyrelay.learn.saving import FileKind, arrays_of, with_arrays
from skyrelay.learn.spaces import Spaces, as_arrays, describe, parts_of
from skyrelay.problems import InputError

if TYPE_CHECKING:
    import polars as pl

POLICY_FILE = FileKind("policy", version=1, remedy="fit one and save it")


@dataclass(frozen=True, eq=False)
class Policy:
    actor: Any = field(repr=False)
    spaces: Spaces = field(repr=False)
    held_out: HeldOut | None = None  # of a fit without an environment
    log: list[dict[str, Any]] = field(default_factory=list, repr=False)

    @property
    def curve(self) -> "pl.DataFrame":
        """The learning curve, with a row for every hundredth of each phase."""
        import polars as pl

        return pl.DataFrame(self.log, infer_schema_length=None)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Any, Any]:
        """The action for one observation or a batch, and the state to pass to the next call.

        The state is None unless the policy remembers something, as a relay policy does its subgoal.
        """
        rows, batch = self._rows(observation)
        begun = np.zeros(batch or 1, bool)
        if state is not None and any(len(x) != len(begun) for x in jax.tree.leaves(state)):
            raise InputError("`state` is from a batch of another size. Start again with None.")
        begun[:] = False if episode_start is None else episode_start
        seeds = np.array([0, next(self._calls) % 2**32], np.uint32)
        _, actions, state = self._steppers[not deterministic](rows, state, begun, seeds)
        actions = np.array(actions, np.int64 if actions.dtype.kind == "i" else None)
        return actions if batch else actions[0], state

    def save(self, path: str | PathLike[str]) -> None:
        parts = self.actor, self.spaces
        held_out = self.held_out and asdict(self.held_out)
        facts = {"blueprint": blueprint(parts), "held_out": held_out, "log": self.log}
        POLICY_FILE.write(Path(path), arrays_of(parts), facts)

    @classmethod
    def load(cls, path: str | PathLike[str], like: "Policy | None" = None) -> Self:
        """A policy with parts of your own classes needs another `like` it, however untrained."""
        arrays, facts = POLICY_FILE.read(Path(path))
        try:
            shapes = blank(facts["blueprint"], like and (like.actor, like.spaces))
            actor, spaces = with_arrays(shapes, arrays)
            return cls(
                actor, spaces, facts["held_out"] and HeldOut(**facts["held_out"]), facts["log"]
            )
        except ForeignPartError as name:
            raise InputError(
                f"{path}: the policy holds a {name}, which is not skyrelay's. Pass a policy of the "
                "same build, with the same settings in that part, as `like`."
            ) from None
        except (KeyError, TypeError, ValueError) as problem:
            if like:
                raise InputError(f"{path}: `like` is of another build: {problem}.") from None
            raise POLICY_FILE.damaged(Path(path)) from problem

    @cached_property
    def _steppers(self) -> list[Callable[..., Any]]:
        return [stepper(self.actor, self.spaces.actions, choose) for choose in (likeliest, sampled)]

    @cached_property
    def _calls(self) -> Iterator[int]:
        return count()

    @cached_property
    def _shapes(self) -> list[tuple[int, ...]]:
        return [part.shape for part in parts_of(self.spaces.layout)]

    def _rows(self, observation: Any) -> tuple[PyTree, int | None]:
        """The observation as a batch, and its size if it was one already."""
        if has_goal(observation) and not has_goal(self.spaces.layout):
            raise InputError("This policy takes no goal. To teach it one, fit it with `goals`.")
        try:
            values, structure = jax.tree.flatten(as_arrays(self.spaces.layout, observation))
        except (IndexError, KeyError, TypeError, ValueError):
            values = []
        shapes = [value.shape for value in values]
        if shapes == self._shapes:
            return jax.tree.unflatten(structure, [value[None] for value in values]), None
        if shapes and shapes[0] and shapes == [(shapes[0][0], *shape) for shape in self._shapes]:
            return jax.tree.unflatten(structure, values), shapes[0][0]
        raise InputError(
            f"The policy takes an observation with {describe(self.spaces.layout)}, or a batch of "
            f"them, and was given {shapes or type(observation).__name__}."
        )
