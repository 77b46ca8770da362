"""What the networks see and say, and how they drive."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from skyrelay.driving.chauffeur import Thoughts
from skyrelay.driving.rasters import Picture
from skyrelay.driving.scenes import STEP_S, Scene
from skyrelay.driving.set_pieces import SET_PIECES
from skyrelay.driving.view import View
from skyrelay.learn.episodes import at
from skyrelay.report.plots import LINE, PALETTE, SOFT, blank_figure, picture
from skyrelay.report.study import Plate
from skyrelay.studies.chauffeurnet.claims import RUNGS
from skyrelay.studies.chauffeurnet.experiment import EXPERT, Outcome
from skyrelay.studies.chauffeurnet.films import film

NEAR_M = 12.0
FILMED_STEPS = {"parked": 50, "swerve": 25, "slow": 35, "ordinary": 75}


def plates(outcome: Outcome) -> Iterator[Plate]:
    driver, logs = outcome.drivers["M4"], outcome.trials[EXPERT, "ordinary"].drives.scene
    log, step = _busiest(logs)
    thoughts = driver.thoughts(at(logs, log), STEP_S * step)
    yield _inputs(thoughts, driver.network.view)
    yield _heatmaps(thoughts, driver.network.view)
    for piece, steps in FILMED_STEPS.items():
        yield _drives(outcome, piece, steps)


def _busiest(logs: Scene) -> tuple[int, int]:
    """The log and step with most to see: cars and a light just ahead of an ego that is moving."""
    ego = at(logs.ego, np.s_[..., None])
    ahead_m = ego.x_m + 1j * ego.y_m + NEAR_M * np.exp(1j * ego.heading_rad)
    cars, lines = (
        (np.abs(x.x_m + 1j * x.y_m - ahead_m) < NEAR_M).sum(axis=2)
        for x in (logs.cars, at(logs.stop_lines, np.s_[:, None]))
    )
    interest = cars + 2 * lines + logs.speed_m_s / 5
    return divmod(int(interest.argmax()), interest.shape[1])


def _inputs(thoughts: Thoughts, view: View) -> Plate:
    figure = blank_figure()
    figure.set_figheight(2.1)
    panels = zip(
        figure.subplots(1, len(view.channels)), view.channels, thoughts.raster, strict=True
    )
    for axes, name, channel in panels:
        axes.imshow(channel, cmap="gray", vmin=0, vmax=1)
        axes.set_title(name.capitalize(), size=9)
        axes.set(xticks=[], yticks=[])
    caption = (
        f"One held-out moment: {view.rows} by {view.columns} pixels of {view.pixel_m:g} m. The "
        "route is the lane, whatever is parked in it."
    )
    return Plate("What the network sees", caption, picture(figure))


def _heatmaps(thoughts: Thoughts, view: View) -> Plate:
    figure, channels = blank_figure(), dict(zip(view.channels, thoughts.raster, strict=True))
    ground = [(channels["road"], LINE), (channels["cars now"], SOFT), (channels["own box"], SOFT)]
    *panels, last = figure.subplots(1, view.waypoints + 1)
    for number, (axes, time_s) in enumerate(zip(panels, view.waypoint_s, strict=True)):
        chances = thoughts.waypoints[number]
        heat = thoughts.others[number], thoughts.boxes[number], chances / chances.max()
        colours = PALETTE[2], PALETTE[0], PALETTE[1]
        _paint(axes, f"In {time_s:.1f} s", [*ground, *zip(heat, colours, strict=True)])
    _paint(last, "Road mask", [(thoughts.road, SOFT)])
    caption = (
        "M4 at the same moment. Grey is the present. Orange is the waypoint's heatmap, blue the "
        "car's box, and green where it expects the other cars."
    )
    return Plate("What it says", caption, picture(figure))


def _paint(axes: Axes, title: str, layers: list[tuple[Picture, str]]) -> None:
    image = np.ones((*layers[0][0].shape, 3))
    for cover, colour in layers:
        image += np.asarray(cover)[..., None] * (np.array(to_rgb(colour)) - image)
    axes.imshow(image.clip(0, 1))
    axes.set(title=title, xticks=[], yticks=[])


def _drives(outcome: Outcome, piece: str, steps: int) -> Plate:
    trials = {name: outcome.trials[name, piece] for name in (*RUNGS, EXPERT)}
    differ = trials["M0"].outcomes != trials["M4"].outcomes
    number = int(differ.argmax())
    drives = {f"{name} {x.outcomes[number]}": at(x.drives, number) for name, x in trials.items()}
    which = "in which M0 and M4 end differently" if differ.any() else "(M0 and M4 end alike in all)"
    caption = f"The first variation {which}, at twice life's speed. The dots are the waypoints."
    recorded = trials[EXPERT].drives.standing.along_m.shape[1]
    return Plate(SET_PIECES[piece].title, caption, film(drives, min(steps, recorded)))
