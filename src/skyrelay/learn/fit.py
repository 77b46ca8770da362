"""The one training loop. It owns progress, curves, evaluation, checkpoints and resuming."""

import math
import time
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from skyrelay.atomic import replacing
from skyrelay.learn.curves import Curve, Row, summary
from skyrelay.learn.saving import FileKind, arrays_of, digest, with_arrays
from skyrelay.problems import DivergenceError, InputError
from skyrelay.progress import meter

State = TypeVar("State")
Figures = dict[str, Array]
CHECKPOINT_FILE = FileKind("checkpoint", version=1, remedy="delete it to train afresh")
ROWS = 100  # of the curve, in each phase


class Learner(eqx.Module, Generic[State]):
    """A method at work. It compiles its own steps, and may donate the state to them."""

    unit: ClassVar[str] = "steps"

    @abstractmethod
    def init(self, key: PRNGKeyArray) -> State: ...

    @abstractmethod
    def step(self, state: State, key: PRNGKeyArray) -> tuple[State, Figures]:
        """One round of learning, and how it went. The figure `work` counts against the budget."""

    @abstractmethod
    def result(self, state: State) -> Any:
        """What has been learned so far."""


@dataclass
class Run:
    """One fit, which may have several phases, such as cloning and then fine-tuning."""

    seed: int = 0
    folder: Path | None = None  # for curves and checkpoints
    checkpoint_s: float = 30.0
    evaluate: Callable[[Any], float] | None = None
    evaluations: int = 0  # in each phase that steps the environment, and 1 after any other
    curve: Curve = field(init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int | np.integer) or not 0 <= self.seed < 2**32:
            raise InputError(
                f"The seed is a whole number from 0 to {2**32 - 1}, not {self.seed!r}."
            )
        self.curve = Curve(self.folder)

    def claim_folder(self, given: Any) -> None:
        """Only a fit that is given the same numbers may resume what is in the folder."""
        if self.folder is None:
            return
        plain = [x for x in jax.tree.leaves(given) if isinstance(x, int | float | str)]
        identity = digest(arrays_of(given) | {repr(plain): np.zeros(0)})
        path = self.folder / "fit.sha256"
        if any(self.folder.glob("*.checkpoint")) and not (
            path.exists() and path.read_text() == identity
        ):
            raise InputError(
                f"{self.folder} belongs to a fit with other settings, data, steps or seed. Repeat "
                "that call to resume it, or give this fit a folder of its own."
            )
        with replacing(path) as draft:
            draft.write_text(identity)

    def fit(self, learner: Learner, budget: int, phase: str) -> Any:
        """Step the learner until its work comes to the budget, and give its result."""
        state, rounds, work = self._resume(learner, phase)
        evaluations = self.evaluations if learner.unit == "steps" else min(self.evaluations, 1)
        saved_at, logged, pending = time.monotonic(), work, []
        with meter(phase, budget) as show, self.curve.phase(phase, work):
            while work < budget:
                state, on_device = learner.step(state, self._key(rounds))
                figures = {name: float(x) for name, x in jax.device_get(on_device).items()}
                rounds, work = rounds + 1, work + int(figures.pop("work"))
                self._check(figures, phase, f"{work:,} {learner.unit}")
                pending.append(figures)
                if not _passes(logged, work, budget, ROWS):
                    continue
                row: Row = {"phase": phase, learner.unit: work} | summary(pending)
                if self.evaluate and _passes(logged, work, budget, evaluations):
                    row["evaluation"] = self.evaluate(learner.result(state))
                self.curve.add(row, work)
                show(work, row.get("return"))
                logged, pending = work, []
                if work >= budget or time.monotonic() - saved_at >= self.checkpoint_s:
                    self._keep(learner, state, phase, rounds, work)
                    saved_at = time.monotonic()
        return learner.result(state)

    def _key(self, number: int) -> PRNGKeyArray:
        return _folded(np.array([self.seed, number], np.uint32))

    def _checkpoint(self, phase: str) -> Path | None:
        return self.folder and self.folder / f"{phase.lower().replace(' ', '-')}.checkpoint"

    def _resume(self, learner: Learner[State], phase: str) -> tuple[State, int, int]:
        state = _owned(learner.init(self._key(2**32 - 1)))
        if not ((path := self._checkpoint(phase)) and path.exists()):
            return state, 0, 0
        arrays, facts = CHECKPOINT_FILE.read(path)
        self.curve.rows += facts["rows"]
        try:
            return _owned(with_arrays(state, arrays)), facts["rounds"], facts["work"]
        except ValueError as problem:
            raise CHECKPOINT_FILE.damaged(path) from problem

    def _keep(self, learner: Learner, state: Any, phase: str, rounds: int, work: int) -> None:
        """A last update can spoil the weights without showing in its own figures."""
        spoilt = any(np.isnan(x).any() for x in arrays_of(learner.result(state)).values())
        self._check({"weight": math.nan if spoilt else 0}, phase, f"{work:,} {learner.unit}")
        if path := self._checkpoint(phase):
            rows = [row for row in self.curve.rows if row["phase"] == phase]
            facts = {"rounds": rounds, "work": work, "rows": rows}
            CHECKPOINT_FILE.write(path, arrays_of(state), facts)

    def _check(self, figures: dict[str, float], phase: str, when: str) -> None:
        bad = {name: value for name, value in figures.items() if not math.isfinite(value)}
        if not bad:
            return
        given = [name[1:] for name in ("_observation", "_reward") if name in bad]
        cause = (
            f"the environment's {given[0]} is not finite"
            if given
            else f"its {next(iter(bad)).replace('_', ' ')} is not finite. Take smaller steps, and "
            "look for extreme values in the demonstrations and rewards"
        )
        path = self._checkpoint(phase)
        kept = f" The last good checkpoint is {path}." if path and path.exists() else ""
        raise DivergenceError(f"{phase} stopped after {when}: {cause}.{kept}")


def _passes(before: int, after: int, budget: int, marks: int) -> bool:
    """Whether one of some evenly spaced marks, the last at the budget, lies in this stretch."""
    return min(after, budget) * marks // budget > before * marks // budget


@jax.jit
def _folded(seeds: np.ndarray) -> PRNGKeyArray:
    return jax.random.fold_in(jax.random.key(seeds[0]), seeds[1])


def _owned(state: State) -> State:
    """With arrays that nothing else refers to, as donating them needs, and of settled types."""
    arrays, rest = eqx.partition(state, eqx.is_array)
    return eqx.combine(_copied(arrays), rest)


@jax.jit
def _copied(arrays: Any) -> Any:
    return jax.tree.map(lambda x: jnp.array(x, dtype=x.dtype), arrays)
