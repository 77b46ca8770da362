"""Train each rung of the ladder on the same logs, and put it through the same trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
import polars as pl

from skyrelay.driving.chauffeur import Chauffeur
from skyrelay.driving.network import Network
from skyrelay.driving.open_loop import waypoint_errors_m
from skyrelay.driving.perturbation import Perturbation
from skyrelay.driving.scenes import Scene
from skyrelay.driving.set_pieces import SET_PIECES
from skyrelay.driving.streets import Start
from skyrelay.driving.training import ChauffeurNet
from skyrelay.driving.view import View
from skyrelay.driving.world import Drive, Driving
from skyrelay.progress import note
from skyrelay.worlds.cars import WIDTH_M

EXPERT = "expert"
# Of the streets. A training seed changes the networks, and not what they are shown or tested on.
TRAINING_SEED, HELD_OUT_SEED, TRIAL_SEED = 0, 1000, 1001


@dataclass(frozen=True)
class Size:
    settings: ChauffeurNet = field(default_factory=ChauffeurNet)
    logs: int = 2500
    steps: int = 75  # of a log, and of a drive
    variations: int = 50  # of each set piece, and of held-out logs
    angles_deg: tuple[float, ...] = (10, 20, 30, 40, 50, 60, 70)  # of the swerve, for its chart
    depths_m: tuple[float, ...] = (0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6)  # of the parked car, likewise

    @property
    def world(self) -> Driving:
        return Driving(view=self.settings.view, max_steps=self.steps)


QUICK = Size(
    ChauffeurNet(
        view=View(16, 8, 2, pixel_m=2.0, waypoints=2, stride=4, frames=2, poses=4),
        width=8,
        updates=100,
        learning_rate=0.01,
        batch=8,
    ),
    logs=6,
    steps=30,
    variations=6,
    angles_deg=(10, 50),
    depths_m=(0, 1),
)


class Trial(NamedTuple):
    """One driver in every variation of one set piece."""

    drives: Drive
    outcomes: np.ndarray


@dataclass
class Outcome:
    rows: list[dict] = field(default_factory=list)  # driver, measure, value, and x for a chart
    endings: list[dict] = field(default_factory=list)  # driver, piece, outcome
    # Of the first seed:
    drivers: dict[str, Chauffeur] = field(default_factory=dict)
    trials: dict[tuple[str, str], Trial] = field(default_factory=dict)

    @property
    def scores(self) -> pl.DataFrame:
        return pl.DataFrame(self.rows, infer_schema_length=None)

    def values(self, driver: str, measure: str) -> np.ndarray:
        return self.scores.filter(driver=driver, measure=measure)["value"].to_numpy()

    def mean(self, driver: str, measure: str) -> float:
        return float(self.values(driver, measure).mean())

    def share(self, driver: str, piece: str, outcome: str) -> float:
        endings = pl.DataFrame(self.endings).filter(driver=driver, piece=piece)
        return float((endings["outcome"] == outcome).to_numpy().mean())


def run(size: Size, seeds: Sequence[int], folder: Path | None = None) -> Outcome:
    """Given a folder, each fit keeps its checkpoints and its driver there, and resumes."""
    logs = size.world.logs(size.logs, TRAINING_SEED)
    held_out = size.world.logs(size.variations, HELD_OUT_SEED)
    outcome = Outcome()
    _drive(outcome, size, EXPERT, None)
    for seed in seeds:
        for rung, settings in size.settings.ladder().items():
            note(f"Training {rung}, seed {seed}.")
            place = folder and folder / f"{rung}-seed-{seed}"
            driver = settings.fit(logs, seed=seed, folder=place)
            if place:
                driver.save(place.with_suffix(".skyrelay"))
            outcome.drivers.setdefault(rung, driver)
            _drive(outcome, size, rung, driver.network)
            _replay(outcome, rung, driver, held_out)
    return outcome


def starts_of(piece: str, size: Size) -> Start:
    seed = TRIAL_SEED + list(SET_PIECES).index(piece)
    return SET_PIECES[piece].starts(size.variations, seed)


def _drive(outcome: Outcome, size: Size, name: str, network: Network | None) -> None:
    def tried(piece: str, starts: Start, measure: str, x: float | None = None) -> Trial:
        drives = jax.device_get(size.world.drives(starts, network))
        words = SET_PIECES[piece].outcomes(starts, drives)
        row = {"driver": name, "measure": measure, "x": x}
        outcome.rows += [row | {"value": float(x == SET_PIECES[piece].success)} for x in words]
        return Trial(drives, words)

    for piece in SET_PIECES:
        trial = tried(piece, starts_of(piece, size), piece)
        outcome.trials.setdefault((name, piece), trial)
        outcome.endings += [
            {"driver": name, "piece": piece, "outcome": str(x)} for x in trial.outcomes
        ]
        speed_m_s = float(trial.drives.scene.speed_m_s.mean())
        outcome.rows.append({"driver": name, "measure": f"{piece} speed", "value": speed_m_s})
    swerve, parked = starts_of("swerve", size), starts_of("parked", size)
    for angle_deg in size.angles_deg:
        angle_rad = np.sign(swerve.angle_rad) * np.float32(np.radians(angle_deg))
        tried("swerve", swerve._replace(angle_rad=angle_rad), "by angle", float(angle_deg))
    for depth_m in size.depths_m:
        left_m = np.full_like(parked.traffic.left_m, depth_m - WIDTH_M)
        moved = parked._replace(traffic=parked.traffic._replace(left_m=left_m))
        tried("parked", moved, "by depth", float(depth_m))


def _replay(outcome: Outcome, rung: str, driver: Chauffeur, logs: list[Scene]) -> None:
    for measure, perturbation in ("clean", None), ("perturbed", Perturbation()):
        errors_m = waypoint_errors_m(driver, logs, perturbation)
        row = {"driver": rung, "measure": measure}
        times_s = driver.network.view.waypoint_s
        outcome.rows += [
            row | {"x": round(float(x), 3), "value": float(error_m)}
            for x, error_m in zip(times_s, errors_m.mean(axis=0), strict=True)
        ]
