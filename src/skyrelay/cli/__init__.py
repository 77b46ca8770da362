"""The `skyrelay` command. Each command imports its work when called, so that help is quick."""

import atexit
import gc
import os
import sys
import warnings

import typer
from platformdirs import user_cache_dir

from skyrelay.cli.clean import clean
from skyrelay.cli.console import notes
from skyrelay.cli.demo import demo
from skyrelay.cli.evaluate import evaluate
from skyrelay.cli.fill import fill
from skyrelay.cli.predict import predict
from skyrelay.cli.reproduce import reproduce
from skyrelay.cli.train import train
from skyrelay.problems import DivergenceError, InputError

# What one run has compiled serves the next, unless the user has made other arrangements.
JAX_CACHE = {
    "JAX_COMPILATION_CACHE_DIR": user_cache_dir("skyrelay"),
    "JAX_COMPILATION_CACHE_MAX_SIZE": str(256 * 2**20),
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1",
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo)
app.command()(clean)
app.command()(train)
app.command()(predict)
app.command()(fill)
app.command()(evaluate)
app.add_typer(reproduce, name="reproduce")


@app.callback()
def skyrelay() -> None:
    """Learn from recorded flights, and predict the rest of a flight."""


def main() -> None:
    """Run the command line; a mistake in the input ends in one message, not a traceback."""
    warnings.showwarning = lambda message, *_, **__: notes.print(str(message))  # ty: ignore
    atexit.register(gc.freeze)  # or exiting would search all of JAX's objects for cycles
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        os.environ.update(JAX_CACHE | dict(os.environ))
    try:
        app()
    except (DivergenceError, InputError, OSError) as problem:
        notes.print(f"Error: {problem}")
        sys.exit(1)
