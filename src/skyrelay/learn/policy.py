"""What `fit` returns: an actor with its spaces, ready to act, save and load."""

import warnings
from collections import deque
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
FORGETFUL = (
    "This policy remembers something through an episode, and `predict` was not given its state "
    "back, so a simpler stand-in acts. Pass `state` on, and `episode_start=True` at a first step."
)


@dataclass(frozen=True, eq=False)
class Policy:
    actor: Any = field(repr=False)
    spaces: Spaces = field(repr=False)
    held_out: HeldOut | None = None  # of a fit without an environment
    log: list[dict[str, Any]] = field(default_factory=list, repr=False)
    reward_weights: np.ndarray | None = field(default=None, repr=False)  # if a reward was inferred

    @property
    def curve(self) -> pl.DataFrame:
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
        A mixed policy or a timetable that is twice in a row given neither `state` nor
        `episode_start` warns, and answers by its stand-in, which remembers nothing.
        """
        rows, batch = self._rows(observation)
        begun = np.zeros(batch or 1, bool)
        if state is not None and any(len(x) != len(begun) for x in jax.tree.leaves(state)):
            raise InputError("`state` is from a batch of another size. Start again with None.")
        begun[:] = False if episode_start is None else episode_start
        seeds = np.array([0, next(self._calls) % 2**32], np.uint32)
        dropped = self._dropped(state is None and not begun.all())
        _, actions, state = self._steppers[not deterministic](rows, state, begun, seeds)
        if dropped:
            actions = self._stand_in._steppers[not deterministic](rows, None, begun, seeds)[1]
        actions = np.array(actions, np.int64 if actions.dtype.kind == "i" else None)
        return actions if batch else actions[0], state

    def save(self, path: str | PathLike[str]) -> None:
        parts = self.actor, self.spaces
        held_out = self.held_out and asdict(self.held_out)
        facts = {"blueprint": blueprint(parts), "held_out": held_out, "log": self.log}
        if self.reward_weights is not None:
            facts["reward_weights"] = self.reward_weights.tolist()
        POLICY_FILE.write(Path(path), arrays_of(parts), facts)

    @classmethod
    def load(cls, path: str | PathLike[str], like: Policy | None = None) -> Self:
        """A policy with parts of your own classes needs another `like` it, however untrained."""
        arrays, facts = POLICY_FILE.read(Path(path))
        try:
            shapes = blank(facts["blueprint"], like and (like.actor, like.spaces))
            actor, spaces = with_arrays(shapes, arrays)
            held_out = facts["held_out"] and HeldOut(**facts["held_out"])
            weights = np.array(facts["reward_weights"]) if "reward_weights" in facts else None
            return cls(actor, spaces, held_out, facts["log"], weights)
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
    def _untold(self) -> deque[bool]:
        """Whether each of the last two calls left open where in an episode it was."""
        return deque([False], maxlen=2)

    def _dropped(self, untold: bool) -> bool:
        self._untold.append(untold)
        return all(self._untold) and hasattr(self.actor, "stand_in")

    @cached_property
    def _stand_in(self) -> Policy:
        warnings.warn(FORGETFUL, stacklevel=4)
        return Policy(self.actor.stand_in, self.spaces)

    @cached_property
    def _shapes(self) -> list[tuple[int, ...]]:
        return [part.shape for part in parts_of(self.spaces.layout)]

    def _rows(self, observation: Any) -> tuple[PyTree, int | None]:
        """The observation as a batch, and its size if it was one already."""
        if has_goal(observation) and not has_goal(self.spaces.layout):
            raise InputError("This policy takes no goal. To teach it one, fit it with `goals`.")
        try:
            values, structure = jax.tree.flatten(as_arrays(self.spaces.layout, observation))
        except IndexError, KeyError, TypeError, ValueError:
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
