"""The one training loop. It owns progress, curves, evaluation, checkpoints and resuming."""

import json
import math
import time
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from skyrelay.atomic import replacing
from skyrelay.learn.compiling import AT_ONCE, compiled
from skyrelay.learn.curves import Curve, Row, summary
from skyrelay.learn.devices import is_first_process
from skyrelay.learn.saving import (
    FileKind,
    arrays_of,
    digest,
    functions_of,
    plain_values,
    with_arrays,
)
from skyrelay.problems import DivergenceError, InputError
from skyrelay.progress import meter, note

Figures = dict[str, Array]
CHECKPOINT_FILE = FileKind("checkpoint", version=1, remedy="delete it to train afresh")
ROWS = 100  # of the curve, in each phase
ADVICE = "Take smaller steps, and look for extreme values in the demonstrations and rewards"


class Learner[State](eqx.Module):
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
class _Done:
    """How far a phase has got."""

    rounds: int = 0
    work: int = 0
    logged: int = 0  # the work at the curve's last row
    unlogged: list[dict[str, float]] = field(default_factory=list)  # the figures since

    def count(self, figures: dict[str, float]) -> None:
        self.rounds += 1
        self.work += int(figures.pop("work"))
        self.unlogged.append(figures)

    def passes(self, budget: int, marks: int) -> bool:
        """Whether one of some evenly spaced marks, the last at the budget, is newly behind."""
        return min(self.work, budget) * marks // budget > self.logged * marks // budget


@dataclass
class Run:
    """One fit, which may have several phases, such as cloning and then fine-tuning."""

    seed: int = 0
    folder: Path | None = None  # for curves and checkpoints; of several processes, one writes
    checkpoint_s: float = 30.0
    evaluate: Callable[[Any], float] | None = None
    evaluations: int = 0  # in each phase that steps the environment, and 1 after any other
    curve: Curve = field(init=False)

    def __post_init__(self) -> None:
        check_seed(self.seed)
        self.curve = Curve(self.folder if is_first_process() else None)

    def claim_folder(self, settings: Any, data: Any) -> None:
        """Only the same fit may resume what is in the folder. A newer version's settings pass."""
        if self.folder is None:
            return
        now = plain_values(settings) | functions_of(settings)
        now["data"] = digest(arrays_of((settings, data)))
        path = self.folder / "fit.json"
        if any(self.folder.glob("*.checkpoint")):
            then = json.loads(path.read_bytes())
            if changed := [name for name in then if then[name] != now.get(name)]:
                raise InputError(
                    f"{self.folder} belongs to a fit with other arguments ({changed[0]}). Repeat "
                    "that call to resume it, or give this fit a folder of its own."
                )
        if is_first_process():
            with replacing(path) as draft:
                draft.write_text(json.dumps(now, indent=1))

    def fit(self, learner: Learner, budget: int, phase: str) -> Any:
        """Step the learner until its work comes to the budget, and give its result."""
        state, done = self._resume(learner, phase)
        evaluations = self.evaluations if learner.unit == "steps" else min(self.evaluations, 1)
        saved_at = time.monotonic()
        with meter(phase, budget) as show, self.curve.phase(phase, done.work):
            while done.work < budget:
                try:
                    state, figures = learner.step(state, self._key(done.rounds))
                except DivergenceError as problem:
                    raise self._stopped(learner, phase, done, str(problem)) from None
                done.count({name: float(x) for name, x in jax.device_get(figures).items()})
                if cause := _fault(done.unlogged[-1]):
                    raise self._stopped(learner, phase, done, cause)
                if done.passes(budget, ROWS):
                    row: Row = {"phase": phase, learner.unit: done.work} | summary(done.unlogged)
                    if self.evaluate and done.passes(budget, evaluations):
                        row["evaluation"] = self.evaluate(learner.result(state))
                    self.curve.add(row, done.work)
                    show(done.work, row.get("return"))
                    done.logged, done.unlogged = done.work, []
                due = self.folder and time.monotonic() - saved_at >= self.checkpoint_s
                if due or done.work >= budget:
                    self._keep(learner, state, phase, done)
                    saved_at = time.monotonic()
        return learner.result(state)

    def _key(self, number: int) -> PRNGKeyArray:
        return _folded(np.array([self.seed, number], np.uint32))

    def _checkpoint(self, phase: str) -> Path | None:
        return self.folder and self.folder / f"{phase.lower().replace(' ', '-')}.checkpoint"

    def _resume[State](self, learner: Learner[State], phase: str) -> tuple[State, _Done]:
        state = _owned(learner.init(self._key(2**32 - 1)))
        if not ((path := self._checkpoint(phase)) and path.exists()):
            return state, _Done()
        arrays, facts = CHECKPOINT_FILE.read(path)
        self.curve.rows += facts.pop("rows")
        note(f"{phase} resumes from {path}, after {facts['work']:,} {learner.unit}.")
        # A simulator that was stepped through Gymnasium left no cursor, and starts new episodes.
        cursor = arrays_of(getattr(state, "cursor", None))
        arrays = {f".cursor{name}": x for name, x in cursor.items()} | arrays
        try:
            return _owned(with_arrays(state, arrays)), _Done(**facts)
        except ValueError as problem:
            raise CHECKPOINT_FILE.damaged(path) from problem

    def _keep(self, learner: Learner, state: Any, phase: str, done: _Done) -> None:
        """A last update can spoil the weights without showing in its own figures."""
        if any(np.isnan(x).any() for x in arrays_of(learner.result(state)).values()):
            raise self._stopped(learner, phase, done, f"a weight is not finite. {ADVICE}")
        if (path := self._checkpoint(phase)) and is_first_process():
            rows = [row for row in self.curve.rows if row["phase"] == phase]
            CHECKPOINT_FILE.write(path, arrays_of(state), asdict(done) | {"rows": rows})

    def _stopped(self, learner: Learner, phase: str, done: _Done, cause: str) -> DivergenceError:
        path = self._checkpoint(phase)
        kept = f" The last good checkpoint is {path}." if path and path.exists() else ""
        return DivergenceError(
            f"{phase} stopped after {done.work:,} {learner.unit}: {cause}.{kept}"
        )


def check_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise InputError(f"The seed is a whole number from 0 to {2**32 - 1}, not {seed!r}.")


def _fault(figures: dict[str, float]) -> str | None:
    bad = [name for name, value in figures.items() if not math.isfinite(value)]
    for name in "observation", "reward":
        if f"_{name}" in bad:
            return f"the environment's {name} is not finite"
    return f"its {bad[0].replace('_', ' ')} is not finite. {ADVICE}" if bad else None


@compiled(AT_ONCE)
def _folded(seeds: np.ndarray) -> PRNGKeyArray:
    return jax.random.fold_in(jax.random.key(seeds[0]), seeds[1])


def _owned[State](state: State) -> State:
    """With arrays that nothing else refers to, as donating them needs, and of settled types."""
    arrays, rest = eqx.partition(state, eqx.is_array)
    return eqx.combine(_copied(arrays), rest)


@compiled(AT_ONCE)
def _copied(arrays: Any) -> Any:
    return jax.tree.map(lambda x: jnp.array(x, dtype=x.dtype), arrays)
