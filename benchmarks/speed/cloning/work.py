"""What every entrant is given, and how its clone is judged."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

HIDDEN, UPDATES, BATCH, LEARNING_RATE = (
    (256, 256),
    20_000,
    128,
    2e-3,
)
SHOWN, UNSEEN = Path("shown.npz"), Path("unseen.npz")


def episodes(path: Path) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The observations of each episode, and the action taken on each of them."""
    file = np.load(path)
    ends = np.cumsum(file["lengths"])[:-1]
    return np.split(file["observations"], ends), np.split(file["actions"], ends)


def error(act: Callable[[np.ndarray], np.ndarray]) -> float:
    observations, actions = map(np.concatenate, episodes(UNSEEN))
    return float(np.abs(np.clip(act(observations), -1, 1) - actions).mean())
