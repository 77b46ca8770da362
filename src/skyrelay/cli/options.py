"""Arguments that are spelt the same on every command that takes them."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[
    Path, typer.Argument(metavar="MODEL", description="A file from `skyrelay train`.")
]
Seed = Annotated[
    int,
    typer.Option(
        ge=0, le=2**32 - 1, metavar="N", description="The same seed gives the same result."
    ),
]
Report = Annotated[
    Path | None,
    typer.Option(metavar="PAGE.html", description="Also write a page that works offline."),
]
Samples = Annotated[
    int, typer.Option(ge=0, metavar="N", description="Also draw this many alternatives.")
]
Traffic = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", description="What other aircraft did lately; may be repeated."),
]
Weather = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FILE", description="An ERA5 or GFS grid on pressure levels; may be repeated."
    ),
]
Plans = Annotated[
    list[str] | None, typer.Option(metavar="FILE", description="Filed waypoints; may be repeated.")
]
Horizon = Annotated[
    str | None,
    typer.Option(metavar="10min", description="Predict only this far ahead; needs no destination."),
]
