"""What each command takes on few and on many simulated flights, as a process and from Python.

    python benchmarks/commands.py

Each figure is of a second run, so compiled code is to hand and Python has done its imports.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from region import ROWS, traffic

from skyrelay import Predictor, evaluate, read_flights
from skyrelay.flight.training import Effort

SKYRELAY = Path(sys.executable).with_name("skyrelay")
SIZES = 10, 1000


def write_inputs(flights: int) -> None:
    points, row = pl.concat(traffic(flights, range(61, 71), 1)), pl.int_range(pl.len()) % ROWS
    points.write_csv("tracks.csv")
    points.filter(row < ROWS // 2).write_csv("halves.csv")
    points.filter(~row.is_between(200, 260)).write_csv("holes.csv")
    Path("files").mkdir()
    for number, flight in enumerate(points.iter_slices(ROWS)):
        flight.write_csv(f"files/{number}.csv")


def second_run_s(work: Callable[[], object]) -> float:
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    # Training for longer would change the weights, and not the work of the other commands.
    effort = Effort(questions=2000, updates=600, iterations=0)
    model = Predictor.train(pl.concat(traffic(2000, range(60), 0)), effort=effort)
    works = {
        "clean tracks.csv": lambda: read_flights("tracks.csv"),
        "clean files/": lambda: read_flights("files/"),
        "predict model halves.csv": lambda: model.predict("halves.csv"),
        "predict model halves.csv --traffic tracks.csv": lambda: model.predict(
            "halves.csv", traffic="tracks.csv"
        ),
        "fill model holes.csv": lambda: model.fill("holes.csv"),
        "evaluate model tracks.csv": lambda: evaluate(model, "tracks.csv"),
    }
    print("| flights | command | process, s | Python, s |\n|---|---|---|---|")
    for flights in SIZES:
        with TemporaryDirectory() as folder, chdir(folder):
            write_inputs(flights)
            model.save("model")
            for command, call in works.items():
                words = [SKYRELAY, *command.split(), "--out", "out.parquet"]
                process = partial(subprocess.run, words, check=True, capture_output=True)
                figures = " | ".join(f"{second_run_s(work):.2g}" for work in (process, call))
                print(f"| {flights:,} | `{command}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
