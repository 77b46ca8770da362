"""`skyrelay demo`."""

from pathlib import Path
from typing import Annotated

import typer

from skyrelay.cli import inputs

Folder = Annotated[Path, typer.Option(metavar="DIR", description="For the model and the pages.")]


def demo(out: Folder = Path("skyrelay-demo")) -> None:
    """Train on real flights that come with skyrelay, judge the model, and draw its predictions."""
    from skyrelay.cli import walkthrough

    inputs.check_output(out / walkthrough.MODEL, [])
    walkthrough.run(out)
