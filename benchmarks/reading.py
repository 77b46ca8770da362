"""How fast tracks are read and cleaned, beside traffic's `filter().resample()`, and at scale.

    SKYRELAY_DATA=folder python benchmarks/reading.py [--rows 1000000 10000000]

Both libraries read the same Parquet file, with imports and one warm-up run left out. Each size
is measured in a new process, so that its peak memory is its own.
"""

import argparse
import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from skyrelay import read_flights


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Wall and CPU time of one run."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def compare(case: Path, repeats: int) -> None:
    """Alternate the two libraries, so that a busy machine slows both, and keep the best of each."""
    import pandas as pd
    from traffic.core import Traffic

    rows = pl.read_parquet(case).height
    # Traffic.from_file would make the columns Arrow's, on which its filter is far slower.
    rivals = {
        "skyrelay": lambda: read_flights(case),
        "traffic": lambda: Traffic(pd.read_parquet(case)).filter().resample("5s").eval(),
    }
    runs = [{name: seconds(work) for name, work in rivals.items()} for _ in range(repeats + 1)][1:]
    best = {name: [min(run[name][kind] for run in runs) for kind in (0, 1)] for name in rivals}
    print(f"{rows:,} rows        rows/s wall    rows/s CPU")
    for name, (wall_s, cpu_s) in best.items():
        print(f"{name:<16}{rows / wall_s:>15,.0f}{rows / cpu_s:>14,.0f}")
    wall, cpu = (theirs / ours for ours, theirs in zip(*best.values(), strict=True))
    print(f"{'ratio':<16}{wall:>15.1f}{cpu:>14.1f}\n")


def enlarge(case: Path, rows: int, path: Path) -> int:
    """Write copies of the case under new ids, and return how many rows they have."""
    table = pl.read_parquet(case)
    copies = [
        table.lazy().with_columns(flight_id=pl.format(f"{copy}_{{}}", "flight_id"))
        for copy in range(max(1, round(rows / table.height)))
    ]
    enlarged = pl.concat(copies)
    (enlarged.sink_csv if path.suffix == ".csv" else enlarged.sink_parquet)(path)
    return len(copies) * table.height


def measure(case: Path, path: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds, and this process's peak memory in GB."""
    read_flights(case)
    wall_s, cpu_s = seconds(lambda: read_flights(path))
    unit = 1 if sys.platform == "darwin" else 1024
    return wall_s, cpu_s, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def scale(case: Path, sizes: list[int]) -> None:
    print("format          rows   wall s    CPU s  peak GB")
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        for suffix in "parquet", "csv":
            for size in sizes:
                path = Path(folder) / f"tracks.{suffix}"
                rows = fresh.submit(enlarge, case, size, path).result()
                wall_s, cpu_s, peak_gb = fresh.submit(measure, case, path).result()
                print(f"{suffix:<8}{rows:>12,}{wall_s:>9.1f}{cpu_s:>9.1f}{peak_gb:>9.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if "SKYRELAY_DATA" not in os.environ:
        print("Skipped: set SKYRELAY_DATA to the folder that holds flights/toulouse.")
        return
    case = Path(os.environ["SKYRELAY_DATA"]) / "flights/toulouse/train.parquet"
    # Scaling goes first: a new process starts with the peak memory of the one that spawned it.
    scale(case, arguments.rows)
    compare(case, arguments.repeats)


if __name__ == "__main__":
    main()
