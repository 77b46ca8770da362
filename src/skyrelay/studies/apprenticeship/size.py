"""How much the study does."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    side: int = 128  # of the grid
    grid_steps: int = 400  # of an episode in it
    episodes: tuple[int, ...] = (1, 3, 10, 30, 100, 300, 1000)  # of demonstration
    few: int = 100  # apprentices get up to so many, and then the most, to converge on
    plans: int = 20  # for each apprentice
    plans_to_converge: int = 50
    drives: int = 40  # demonstrated in each style
    test_drives: int = 200
    fits: int = 8  # at most, for each style
    steps: int = 400_000  # shared among those fits


QUICK = Size(16, 60, (3, 30), 3, 4, 8, drives=1, test_drives=50, fits=1, steps=5000)
