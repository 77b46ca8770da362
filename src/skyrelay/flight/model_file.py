"""A model as one safetensors file: weights, recorded flights as Parquet, and facts as JSON."""

import hashlib
import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from skyrelay.atomic import replacing
from skyrelay.problems import InputError

FORMAT_VERSION = 1
Arrays = dict[str, np.ndarray]


def write(path: Path, weights: Arrays, history: pl.DataFrame, facts: dict[str, Any]) -> None:
    table = io.BytesIO()
    history.write_parquet(table)
    arrays = weights | {
        "history": np.frombuffer(table.getvalue(), np.uint8),
        "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8),
    }
    # A single entry, because safetensors writes several in no fixed order.
    header = {"skyrelay": json.dumps({"format": FORMAT_VERSION, "sha256": _digest(arrays)})}
    with replacing(path) as draft:
        draft.write_bytes(save(arrays, header))


def read(path: Path) -> tuple[Arrays, pl.DataFrame, dict[str, Any]]:
    if not path.is_file():
        raise InputError(f"{path}: no such model. Make one with `skyrelay train`.")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["skyrelay"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version, digest = int(header["format"]), header.get("sha256")
    except (SafetensorError, KeyError, TypeError, ValueError) as problem:
        raise damaged(path) from problem
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the model has format {version}, and this skyrelay reads up to "
            f"{FORMAT_VERSION}. Upgrade skyrelay."
        )
    if digest != _digest(arrays):
        raise damaged(path)
    history = pl.read_parquet(arrays.pop("history").tobytes())
    return arrays, history, json.loads(arrays.pop("facts").tobytes())


def damaged(path: Path) -> InputError:
    return InputError(
        f"{path}: not a skyrelay model, or a damaged one. Copy it again, or run `skyrelay train`."
    )


def _digest(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()
