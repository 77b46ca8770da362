"""Whole processes, from start to exit."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp

from speed.flights.warm import report_warm

SKYRELAY = str(Path(sys.executable).with_name("skyrelay"))
PREDICT = SKYRELAY, "predict", "model", "1.csv", "--out", "future.parquet"
COMMANDS = {
    "jax": (sys.executable, "-c", "import jax"),
    "help": (SKYRELAY, "--help"),
    "predict": PREDICT,
    "first": PREDICT,
}
name = sys.argv[1]


def run() -> None:
    cache = mkdtemp(dir=".") if name == "first" else "cache"
    variables = os.environ | {"XDG_CACHE_HOME": str(Path(cache).resolve())}
    variables.pop("JAX_COMPILATION_CACHE_DIR", None)
    subprocess.run(COMMANDS[name], check=True, env=variables)


report_warm(run, 1 if name == "first" else 5)
