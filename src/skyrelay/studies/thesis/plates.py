"""The thesis's figures, drawn from this run, under the thesis's numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from skyrelay.report.plots import INK, PALETTE, SOFT, blank_figure, draw_land, picture
from skyrelay.report.study import Plate
from skyrelay.studies.thesis.agents import Agent
from skyrelay.studies.thesis.data import TEST, TRAIN, Selection, route_counts
from skyrelay.studies.thesis.experiment import Outcome
from skyrelay.tracks.geodesy import Floats, degrees
from skyrelay.tracks.track import Track, tracks_by

SHOWN = 5  # flights, as in the thesis
NAMED_ROUTES = 6
RECORDED = {"color": SOFT, "linewidth": 0.6, "alpha": 0.6}
AGENT_FIGURES = {
    Agent.TRPO_SHORT: "Figures 27 and 28",
    Agent.TRPO_LONG: "Figures 29 and 30",
    Agent.LOW_LEVEL: "Figures 31 and 32",
    Agent.HIGH_LEVEL: "Figures 33 and 34; each dot is a subgoal",
    Agent.RELAY: "Figures 35 and 36",
    Agent.WIDE_WINDOW: "A control, not in the thesis",
    Agent.DEFAULT: "Not in the thesis",
}

Stroke = tuple[Track, dict[str, Any]]  # a track, and matplotlib's style for it


def plates(selection: Selection, outcome: Outcome) -> Iterator[Plate]:
    """The data, five flights of each agent, and one flight beside its predictions."""
    for split, numbers in ((TRAIN, "9, 10, 12 and 19"), (TEST, "20, 21 and 22")):
        caption = f"Figures {numbers}: the routes, their shares, and altitude on the chosen one."
        yield Plate(f"{split} flights", caption, picture(_overview(selection, split)))

    recorded = [pair.flown for pair in outcome.pairs[Agent.REPLAY]]
    for agent, numbers in AGENT_FIGURES.items():
        dots = {"marker": "o", "markersize": 3} if agent == Agent.HIGH_LEVEL else {}
        predicted = [
            (pair.best, {"color": PALETTE[0], **dots}) for pair in outcome.pairs[agent][:SHOWN]
        ]
        figure = _three_views([*((track, RECORDED) for track in recorded), *predicted])
        caption = f"{numbers}. Up to {SHOWN} predictions in blue, the test flights in grey."
        yield Plate(outcome.names[agent], caption, picture(figure))

    compared = [
        (outcome.pairs[agent][0].best, {"color": colour, "label": outcome.names[agent]})
        for agent, colour in ((Agent.RELAY, PALETTE[1]), (Agent.DEFAULT, PALETTE[0]))
    ]
    figure = _three_views([(recorded[0], {"color": INK, "label": "The test flight"}), *compared])
    figure.axes[1].legend(loc="lower left")
    yield Plate(
        "One flight and its predictions", "Figure 37: the first test flight.", picture(figure)
    )


def _three_views(strokes: Sequence[Stroke]) -> Figure:
    figure = blank_figure()
    grid = figure.add_gridspec(1, 3, width_ratios=(3, 4, 4), wspace=0.06)
    space = figure.add_subplot(grid[0], projection="3d")
    ground, profile = figure.add_subplot(grid[1]), figure.add_subplot(grid[2])
    for track, style in strokes:
        place = _longitude_latitude(track)
        space.plot(*place, track.altitude_ft / 1000, **style)
        ground.plot(*place, **style)
        profile.plot(_minutes(track), track.altitude_ft, **style)
    space.set(xlabel="Longitude, °", ylabel="Latitude, °", zlabel="Altitude, 1,000 ft")
    space.locator_params(nbins=3, integer=True)
    space.view_init(elev=22, azim=-75)
    draw_land(ground)
    profile.set(xlabel="Minutes from take-off", ylabel="Altitude, ft")
    return figure


def _overview(selection: Selection, split: str) -> Figure:
    points = selection.points.filter(split=split)
    routes = route_counts(selection.points)["route"]
    named = dict.fromkeys([selection.route, *routes[:NAMED_ROUTES]])
    colours = dict(zip(named, PALETTE, strict=False))
    label = pl.when(pl.col("route").is_in(list(named))).then("route").otherwise(pl.lit("others"))
    groups = points.with_columns(route=label).partition_by("route", as_dict=True)

    figure = blank_figure()
    ground, shares, profile = figure.subplots(1, 3, width_ratios=(3, 2, 3))
    flights = points["flight_id"].n_unique()
    for route, colour in reversed((colours | {"others": SOFT}).items()):
        if (route,) not in groups:
            continue
        tracks = list(tracks_by(groups[route,]).values())
        for track in tracks:
            ground.plot(*_longitude_latitude(track), color=colour, linewidth=0.6)
            if route == selection.route:
                profile.plot(_minutes(track), track.altitude_ft, color=colour, lw=0.6, alpha=0.4)
        bar = shares.barh(route, len(tracks), color=colour)
        shares.bar_label(bar, [f"{len(tracks)} ({len(tracks) / flights:.0%})"], padding=3)
    draw_land(ground)
    shares.set(xlabel="Flights", ylabel="Route", xmargin=0.4)
    shares.grid(False)
    profile.set(xlabel="Minutes from take-off", ylabel="Altitude, ft")
    return figure


def _longitude_latitude(track: Track) -> tuple[Floats, Floats]:
    latitude, longitude = degrees(track.places)
    return np.unwrap(longitude, period=360), latitude


def _minutes(track: Track) -> Floats:
    return (track.time_s - track.time_s[0]) / 60
