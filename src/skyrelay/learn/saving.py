"""Files of named arrays and JSON, in safetensors: nothing in them is ever run."""

import hashlib
import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import PyTree
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from skyrelay.atomic import replacing
from skyrelay.problems import InputError

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class FileKind:
    """A kind of file. Its header holds the kind, the format's version and a checksum."""

    name: str
    version: int
    remedy: str  # how to make such a file

    def write(self, path: Path, arrays: Arrays, facts: Any) -> None:
        arrays = arrays | {"facts": np.frombuffer(json.dumps(facts).encode(), np.uint8)}
        header = {"kind": self.name, "format": self.version, "sha256": digest(arrays)}
        with replacing(path) as draft:
            # A single entry, because safetensors writes several in no fixed order.
            draft.write_bytes(save(arrays, {"skyrelay": json.dumps(header)}))

    def read(self, path: Path) -> tuple[Arrays, Any]:
        if not path.is_file():
            raise InputError(f"{path}: no such {self.name}. To make one, {self.remedy}.")
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})["skyrelay"])
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            kind, version, checksum = header["kind"], int(header["format"]), header.get("sha256")
        except (SafetensorError, KeyError, TypeError, ValueError) as problem:
            raise self.damaged(path) from problem
        if kind != self.name:
            raise InputError(f"{path}: this is a {kind}, not a {self.name}.")
        if version > self.version:
            raise InputError(
                f"{path}: the {self.name} has format {version}, and this skyrelay reads up to "
                f"{self.version}. Upgrade skyrelay."
            )
        if checksum != digest(arrays):
            raise self.damaged(path)
        return arrays, json.loads(arrays.pop("facts").tobytes())

    def damaged(self, path: Path) -> InputError:
        return InputError(
            f"{path}: not a skyrelay {self.name}, or a damaged one. "
            f"Copy it again, or {self.remedy}."
        )


def digest(arrays: Arrays) -> str:
    checksum = hashlib.sha256()
    for name in sorted(arrays):
        checksum.update(name.encode())
        checksum.update(arrays[name].tobytes())
    return checksum.hexdigest()


def arrays_of(model: PyTree) -> Arrays:
    leaves = jax.tree.leaves_with_path(eqx.filter(model, eqx.is_array))
    return {jax.tree_util.keystr(path): np.asarray(leaf, order="C") for path, leaf in leaves}


def plain_values(model: PyTree) -> dict[str, str]:
    """The numbers, words and Nones in a pytree, by their places."""
    leaves = jax.tree.leaves_with_path(model, is_leaf=lambda x: x is None)
    plain = bool | int | float | str | range | None
    return {
        jax.tree_util.keystr(path, simple=True, separator="."): repr(x)
        for path, x in leaves
        if isinstance(x, plain)
    }


def functions_of(model: PyTree) -> dict[str, str]:
    """For each function in a pytree, a digest of its code and of the values that it names."""
    leaves = jax.tree.leaves_with_path(model)
    return {
        jax.tree_util.keystr(path, simple=True, separator="."): _fingerprint(inspect.unwrap(x))
        for path, x in leaves
        if callable(x) and inspect.isfunction(inspect.unwrap(x))
    }


def _fingerprint(function: Any) -> str:
    code, named = function.__code__, inspect.getclosurevars(function)
    values = code.co_names, code.co_consts, function.__defaults__, named.nonlocals, named.globals
    plain = json.dumps(plain_values(values)).encode()
    return digest(arrays_of(values) | {"code": np.frombuffer(code.co_code + plain, np.uint8)})


def with_arrays[Model](blank: Model, arrays: Mapping[str, np.ndarray]) -> Model:
    """Fill a model, or its `eqx.filter_eval_shape`. Raises ValueError if the arrays do not fit."""

    def fill(path: tuple, leaf: Any) -> object:
        if not (eqx.is_array(leaf) or isinstance(leaf, jax.ShapeDtypeStruct)):
            return leaf
        name = jax.tree_util.keystr(path)
        array = arrays.get(name)
        if array is None or (array.shape, array.dtype) != (leaf.shape, leaf.dtype):
            raise ValueError(f"no array of shape {leaf.shape} for {name}")
        return jax.device_put(array)

    return jax.tree.map_with_path(fill, blank)
