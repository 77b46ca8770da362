"""Time and memory of the commands on a simulated year of a busy region, and on a tenth of it.

    python benchmarks/scale.py [--flights 10000 100000]

A tenth as many flights are predicted, from the middle of their tracks, with 32 draws each. Each
command is a new process with no compiled code to hand. It needs about 8 GB of disk.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from region import ROWS, traffic

from skyrelay.tracks.export import write_tables

SKYRELAY = Path(sys.executable).with_name("skyrelay")
COMMANDS = {
    "clean.parquet": "clean year.parquet",
    "model": "train year.parquet",
    "future.parquet": "predict model in_the_air.parquet --samples 32",
}


def write_inputs(flights: int, folder: Path) -> None:
    write_tables(traffic(flights, range(365), seed=0), folder / "year.parquet")
    early = pl.int_range(pl.len()) % ROWS < ROWS // 2
    later = traffic(flights // 10, range(365, 400), seed=1)
    write_tables((table.filter(early) for table in later), folder / "in_the_air.parquet")


def measure(arguments: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in GB."""
    start, variables = time.perf_counter(), os.environ | {"JAX_COMPILATION_CACHE_DIR": ""}
    process = subprocess.Popen([SKYRELAY, *arguments], cwd=folder, env=variables, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"skyrelay {' '.join(arguments)} failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=int, nargs="+", default=[10_000, 100_000])
    print("| flights | command | seconds | peak, GB | output, MB |\n|---|---|---|---|---|")
    for flights in parser.parse_args().flights:
        with TemporaryDirectory() as name:
            write_inputs(flights, folder := Path(name))
            for out, command in COMMANDS.items():
                seconds, peak_gb = measure([*command.split(), "--out", out], folder)
                figures = (
                    f"{seconds:.0f} | {peak_gb:.1f} | {(folder / out).stat().st_size / 1e6:,.0f}"
                )
                print(f"| {flights:,} | `{command.split()[0]}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
