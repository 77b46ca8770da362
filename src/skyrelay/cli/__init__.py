"""The `skyrelay` command. Each command imports its work when called, so that help is quick."""

import sys
import warnings

import typer

from skyrelay.cli.clean import clean
from skyrelay.cli.console import notes
from skyrelay.cli.demo import demo
from skyrelay.cli.evaluate import evaluate
from skyrelay.cli.fill import fill
from skyrelay.cli.predict import predict
from skyrelay.cli.reproduce import reproduce
from skyrelay.cli.train import train
from skyrelay.problems import DivergenceError, InputError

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
    warnings.showwarning = lambda message, *_, **__: notes.print(str(message))
    try:
        app()
    except (DivergenceError, InputError, OSError) as problem:
        notes.print(f"Error: {problem}")
        sys.exit(1)
