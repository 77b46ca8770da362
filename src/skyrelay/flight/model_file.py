"""A model as one file: weights, recorded flights as Parquet, and facts as JSON."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from skyrelay.learn.saving import Arrays, FileKind

MODEL_FILE = FileKind("model", version=1, remedy="run `skyrelay train`")


def write(path: Path, weights: Arrays, history: pl.DataFrame, facts: dict[str, Any]) -> None:
    table = io.BytesIO()
    history.write_parquet(table)
    MODEL_FILE.write(path, weights | {"history": np.frombuffer(table.getvalue(), np.uint8)}, facts)


def read(path: Path) -> tuple[Arrays, pl.DataFrame, dict[str, Any]]:
    arrays, facts = MODEL_FILE.read(path)
    history = pl.read_parquet(arrays.pop("history").tobytes())
    return arrays, history, facts
