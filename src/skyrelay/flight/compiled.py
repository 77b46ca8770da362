"""Compiled functions of a policy: cheap to call, and quick to have again in a new process.

JAX's cache on disk spares compiling a function, but not tracing it. So where that cache is on,
the traced program is kept beside it, as StableHLO.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Lock
from types import FunctionType
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, PyTree

from skyrelay.flight.follower import FlightPolicy
from skyrelay.learn.saving import FileKind
from skyrelay.problems import InputError

Function = Callable[..., tuple[Array, ...]]  # of a policy and of pytrees of arrays

PROGRAM = FileKind("traced program", version=1, remedy="predict again")
MOST_KEPT = 64  # programs; each change of source or of JAX leaves some behind

_programs: dict[str, Callable[..., Any]] = {}
_compiling = Lock()


class Compiled:
    """A policy taken apart once: doing so for each call would take longer than the call."""

    def __init__(self, policy: FlightPolicy) -> None:
        arrays, self._rest = eqx.partition(policy, eqx.is_array)
        self._weights, self._structure = jax.tree.flatten(arrays)
        facts = self._structure, jax.tree.leaves(self._rest), _shapes(self._weights)
        self._design = re.sub(r" at 0x\w+", "", repr(facts))

    def __call__(self, function: FunctionType, *inputs: PyTree) -> list[np.ndarray]:
        leaves, structure = jax.tree.flatten(inputs)

        def flat(weights: list[Array], leaves: list[Array]) -> tuple[Array, ...]:
            policy = eqx.combine(jax.tree.unflatten(self._structure, weights), self._rest)
            return function(policy, *jax.tree.unflatten(structure, leaves))

        name = f"{function.__module__}.{function.__name__} {_shapes(leaves)} {self._design}"
        with _compiling:
            if name not in _programs:
                arguments = self._weights, leaves
                traced = jax.jit(_traced(flat, name, arguments))
                _programs[name] = traced.lower(*arguments).compile()
        return [np.asarray(x) for x in _programs[name](self._weights, leaves)]


def _shapes(arrays: list[Array]) -> list[tuple[str, tuple[int, ...]]]:
    return [(x.dtype.char, x.shape) for x in arrays]


def _traced(function: Function, name: str, arguments: tuple[Any, ...]) -> Function:
    """A file that is missing or damaged, or cannot be written, only costs time."""
    if not (folder := _folder()):
        return function
    path = folder / hashlib.sha256(f"{name} {_version()}".encode()).hexdigest()
    with suppress(InputError):
        return jax.export.deserialize(bytearray(PROGRAM.read(path)[0]["program"])).call
    exported = jax.export.export(jax.jit(function))(*arguments)
    with suppress(OSError):
        PROGRAM.write(path, {"program": np.frombuffer(exported.serialize(), np.uint8)}, None)
        for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-MOST_KEPT]:
            old.unlink()
    return exported.call


def _folder() -> Path | None:
    cache_folder = jax.config.values["jax_compilation_cache_dir"]
    return Path(cache_folder, "skyrelay-programs") if cache_folder else None


@cache
def _version() -> str:
    """Everything else that a traced program depends on."""
    package = Path(__file__).parents[1]
    files = sorted(file for part in ("flight", "learn") for file in package.glob(f"{part}/*.py"))
    source = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    return f"{source} {jax.__version__} {eqx.__version__} {jax.default_backend()}"
