"""What a race is, and how an entrant reports. Peers import this, so it needs no library."""

import json
from dataclasses import dataclass

OURS = "skyrelay"


@dataclass(frozen=True)
class Entrant:
    """A program, run as `python -m speed.COMMAND SEED`, that does the work and calls `report`.

    All entrants of a race share a working folder.
    """

    name: str
    command: str
    environment: str = OURS  # or the name of a file in peers/
    target: float | None = None  # how many times as fast as this peer skyrelay is meant to be


@dataclass(frozen=True)
class Race:
    work: str
    quality: str  # what the entrants' second figure means
    ours: Entrant
    peers: tuple[Entrant, ...]
    preparation: str | None = None  # a command of ours, run once, that writes the inputs


def report(seconds: float, quality: float | None = None) -> None:
    """`seconds` is infinite for an entrant that never reached the goal."""
    print(json.dumps({"seconds": seconds, "quality": quality}))
