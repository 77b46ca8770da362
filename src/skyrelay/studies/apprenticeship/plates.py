"""Pictures of what the apprentices learned."""

import numpy as np
import polars as pl
from matplotlib.colors import PowerNorm

from skyrelay.report.plots import INK, LINE, PALETTE, SOFT, blank_figure, picture
from skyrelay.report.study import Plate, estimate
from skyrelay.studies.apprenticeship.driving import FEATURES, Lesson
from skyrelay.studies.apprenticeship.grid import Grid
from skyrelay.worlds import grids, highway
from skyrelay.worlds.cars import LANE_M, LENGTH_M, WIDTH_M

DRAWN_EPISODES = 10


def on_the_grid(grid: Grid) -> Plate:
    episodes = max(x for x in grid.size.episodes if x <= DRAWN_EPISODES)
    policy, figure = grid.apprentice("max-margin", episodes), blank_figure()
    truth, learned, *others = figure.subplots(1, 5)
    rewards = {"True reward": grids.macrocell_weights(grid.seed)}
    rewards["Learned reward"] = np.asarray(policy.reward_weights)
    for axes, (name, weights) in zip((truth, learned), rewards.items(), strict=True):
        most = np.abs(weights).max()
        axes.imshow(weights.reshape(grids.ACROSS, -1), cmap="RdBu", vmin=-most, vmax=most)
        axes.set(title=name, xticks=[], yticks=[])
    visits = {
        "Expert": grid.visits(grid.expert),
        "Apprentice": grid.mixed_visits(policy),
        "Mimic": grid.visits(grid.mimics(episodes)["mimic"]),
    }
    for axes, (name, shares) in zip(others, visits.items(), strict=True):
        cells = len(shares) * shares.reshape(grid.size.side, -1)
        axes.imshow(cells, cmap="Blues", norm=PowerNorm(0.5, 0, 10))
        axes.set(title=name, xticks=[], yticks=[])
    caption = (
        f"The first seed, with {episodes} demonstrations: rewards, blue where positive, and where "
        "each policy spends its time. Many rewards explain one behaviour."
    )
    return Plate("On the grid", caption, picture(figure))


def habits(shares: dict[str, np.ndarray]) -> Plate:
    """From each style's shares of time by teacher or apprentice, seed and feature."""
    figure, rows = blank_figure(), np.arange(len(FEATURES))
    panels = figure.subplots(1, len(shares), sharex=True, sharey=True)
    for axes, (style, both) in zip(panels, shares.items(), strict=True):
        pens = ("Teacher", SOFT, -0.2), ("Apprentice", PALETTE[0], 0.2)
        for seeds, (name, colour, shift) in zip(100 * both, pens, strict=True):
            found = [estimate(pl.Series(column)) for column in seeds.T]
            margins = [(x["high"] or x["mean"]) - x["mean"] for x in found]
            axes.barh(
                rows + shift, seeds.mean(axis=0), 0.38, xerr=margins, color=colour, label=name
            )
        axes.set(title=style.capitalize(), xlabel="Time, %", xlim=(0, 100))
    panels[0].set(yticks=rows, yticklabels=FEATURES, ylim=(len(rows) - 0.4, -0.6))
    panels[0].legend(frameon=False, loc="lower right")
    caption = "Each driver and its apprentice in new traffic, with 95% intervals over the seeds."
    return Plate("Five driving styles", caption, picture(figure))


def drives(lessons: list[Lesson]) -> Plate:
    figure = blank_figure()
    figure.set_figheight(1.5 * len(lessons))
    for axes, lesson in zip(figure.subplots(len(lessons), sharex=True), lessons, strict=True):
        views = lesson.apprentice[0]
        gained_m = (
            np.arange(len(views)) * highway.STEP_S * (highway.SPEED_M_S - highway.TRAFFIC_M_S)
        )
        # A car is drawn where it was at the step before the apprentice drew level with it.
        step, lane = np.nonzero((views[:-1, 2:] > 0) & (views[1:, 2:] <= 0))
        corners = gained_m[step] + views[step, 2 + lane] - LENGTH_M / 2
        axes.axhspan(-1.5 * LANE_M, 1.5 * LANE_M, color=LINE, lw=0)
        axes.hlines([-LANE_M / 2, LANE_M / 2], 0, gained_m[-1], "white", "dashed")
        axes.barh(LANE_M * (lane - 1), LENGTH_M, WIDTH_M, corners, color=INK, zorder=2)
        axes.plot(gained_m, lesson.teacher[0, :, 0], color=SOFT, lw=3)
        axes.plot(gained_m, views[:, 0], color=PALETTE[0], lw=1.5)
        axes.set(yticks=[], xlim=(0, gained_m[-1]), ylim=(-2.5 * LANE_M, 2.5 * LANE_M))
        axes.set_title(lesson.style.capitalize(), loc="left", fontsize=10)
    axes.set(xlabel="Gained on the traffic, m")
    caption = "The first new drive of the first seed: the teacher in grey, the apprentice in blue."
    return Plate("On the highway", caption, picture(figure))
