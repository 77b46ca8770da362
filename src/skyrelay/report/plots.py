"""Still pictures for pages, drawn with matplotlib in the pages' colours."""

import gzip
import json
from base64 import b64encode
from functools import cache
from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from skyrelay.report.page import STATIC
from skyrelay.tracks.geodesy import Floats

# The light theme of page.css.
INK, SOFT, LINE = "#131c2b", "#8b96a8", "#e3e8ef"
SEA, LAND, COAST, BORDER = "#d9e5f2", "#f7f6f1", "#a9bcd1", "#d8d6cd"
PALETTE = ("#2459f0", "#e8730c", "#0d9e6e", "#d6336c", "#8b50d4", "#0ba5c4", "#b59600")


def blank_figure() -> Figure:
    """A figure as wide as the page."""
    return Figure(figsize=(15, 4), layout="constrained")


def draw_land(axes: Axes) -> None:
    """Turn axes of longitude and latitude into a map around what they already show."""
    land, borders = _world()
    for turn in (-360, 0, 360):  # tracks may run on past the antimeridian
        coasts, lines = ([np.add(line, (turn, 0)) for line in kind] for kind in (land, borders))
        axes.add_collection(PolyCollection(coasts, fc=LAND, ec=COAST, lw=0.5), autolim=False)
        axes.add_collection(LineCollection(lines, color=BORDER, lw=0.6, zorder=1), autolim=False)
    axes.set_aspect(1 / np.cos(np.radians(np.mean(axes.get_ylim()))), adjustable="datalim")
    axes.set(facecolor=SEA, xlabel="Longitude, °", ylabel="Latitude, °")


def picture(figure: Figure) -> str:
    """The figure as a data URL."""
    for axes in figure.axes:
        axes.spines[:].set_color(LINE)
        axes.tick_params(color=LINE, labelsize=9, grid_color=LINE)
    image = BytesIO()
    figure.savefig(image, format="png", dpi=120)
    return f"data:image/png;base64,{b64encode(image.getvalue()).decode()}"


@cache
def _world() -> list[list[Floats]]:
    world = json.loads(gzip.decompress((STATIC / "world.json.gz").read_bytes()))
    return [
        [
            np.reshape(steps, (-1, 2)).cumsum(axis=0) / world["stepsPerDegree"]
            for steps in world[kind]
        ]
        for kind in ("land", "borders")
    ]
