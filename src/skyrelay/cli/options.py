"""Arguments that are spelt the same on every command that takes them."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `skyrelay train`.")]
Seed = Annotated[
    int,
    typer.Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same result."),
]
Report = Annotated[
    Path | None, typer.Option(metavar="PAGE.html", help="Also write a page that works offline.")
]
Samples = Annotated[int, typer.Option(min=0, metavar="N", help="Also draw this many alternatives.")]
Traffic = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="What other aircraft did lately; may be repeated."),
]
Weather = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="An ERA5 or GFS grid on pressure levels; may be repeated."),
]
Plans = Annotated[
    list[str] | None, typer.Option(metavar="FILE", help="Filed waypoints; may be repeated.")
]
Horizon = Annotated[
    str | None,
    typer.Option(metavar="10min", help="Predict only this far ahead; needs no destination."),
]
