"""Run races, and print a Markdown table of how many times as fast as each peer skyrelay was.

Entrants take turns, each in a new process, so that a busy spell slows all of them. A ratio is
taken within each turn, and the table has the median and the range over the turns.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from functools import cache
from importlib import import_module
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from speed.environments import HERE, python_of
from speed.race import OURS, Entrant, Race

GROUPS = ("cloning", "trpo", "sac", "dqn", "flights")
HEADINGS = (
    *("work", "peer", "seconds: ours, theirs", "ratio (range)", "target"),
    *("ratio with imports", "quality: ours, theirs"),
)


class Result(NamedTuple):
    seconds: float
    quality: float | None
    process_s: float


def run(command: str, environment: str, folder: str) -> str:
    # JAX's cache on disk is for the races that ask for it: all others pay for compiling.
    variables = os.environ | {"PYTHONPATH": str(HERE.parent), "JAX_COMPILATION_CACHE_DIR": ""}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # or imports would be timed with their parsing
    arguments = [python_of(environment), "-m", *f"speed.{command}".split()]
    done = subprocess.run(arguments, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout


@cache
def prepare(command: str, folder: str) -> None:
    run(command, OURS, folder)


def timed(entrant: Entrant, seed: int, folder: str) -> Result:
    start = time.perf_counter()
    printed = run(f"{entrant.command} {seed}", entrant.environment, folder)
    result = Result(**json.loads(printed.splitlines()[-1]), process_s=time.perf_counter() - start)
    print(f"{entrant.command} {seed}: {result}", file=sys.stderr)
    return result


def rows(race: Race, turns: int, folder: str) -> list[list[str]]:
    entrants = (race.ours, *race.peers)
    for entrant in entrants:
        python_of(entrant.environment)
    if race.preparation:
        prepare(race.preparation, folder)
    results = [[timed(entrant, seed, folder) for entrant in entrants] for seed in range(turns)]
    ours, *peers = zip(*results, strict=True)
    return [row(race, peer, ours, theirs) for peer, theirs in zip(race.peers, peers, strict=True)]


def row(
    race: Race, peer: Entrant, ours: tuple[Result, ...], theirs: tuple[Result, ...]
) -> list[str]:
    turns = list(zip(ours, theirs, strict=True))
    ratios = [their.seconds / our.seconds for our, their in turns]
    missed = peer.target and not median(ratios) >= peer.target
    qualities = [[x.quality for x in side if x.quality is not None] for side in (ours, theirs)]
    quality = ", ".join(f"{median(side):.3g}" if side else "none" for side in qualities)
    return [
        race.work,
        peer.name,
        ", ".join(f"{median(x.seconds for x in side):.3g}" for side in (ours, theirs)),
        f"**{median(ratios):.3g}** ({min(ratios):.3g} to {max(ratios):.3g})",
        f"{peer.target:.3g}{', missed' if missed else ''}" if peer.target else "",
        f"{median(their.process_s / our.process_s for our, their in turns):.3g}",
        f"{race.quality}: {quality}" if race.quality else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m speed", description=__doc__)
    parser.add_argument("groups", nargs="*", default=GROUPS, help=", ".join(GROUPS))
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--only", default="", help="races whose work has these words")
    options = parser.parse_args()
    print("|", " | ".join(HEADINGS), "|\n" + "|---" * len(HEADINGS) + "|")
    for group in options.groups:
        with TemporaryDirectory() as folder:
            for race in import_module(f"speed.{group}").RACES:
                for cells in rows(race, options.turns, folder) if options.only in race.work else []:
                    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
