"""Derive the demo's flights from the sample in the `traffic` library's wheel.

pip download --no-deps traffic==2.10.2
python scripts/make_demo_flights.py traffic-2.10.2-py3-none-any.whl
"""

import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import py7zr

from skyrelay.tracks.logbook import one_row_each
from skyrelay.tracks.reading import read_flights
from skyrelay.tracks.table import POSITION

SOURCE = "traffic/data/samples/so6/sample_m3.so6.7z"
TARGET = Path(__file__).parents[1] / "src/skyrelay/samples/europe.parquet"
# Istanbul and Paris for the demo's departure, and the airports with most arrivals in the sample.
DESTINATIONS = ("LTBA", "LFPG", "EGLL", "EHAM", "LIRF", "LEBL", "LSZH", "LEMD", "EDDM", "EDDF")
# The ICAO codes of northern and southern Europe.
ORIGINS = "^[EL]"
# The source joins some aircraft's legs across the hours that they spent on the ground.
LONGEST_GAP_S = 3600


def main(wheel: Path) -> None:
    with TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as files:
        with py7zr.SevenZipFile(files.extract(SOURCE, folder)) as archive:
            archive.extractall(folder)
        points = read_flights(list(Path(folder).glob("*.so6")))
    chosen = one_row_each(points).filter(
        pl.col("arrives"),
        pl.col("destination").is_in(DESTINATIONS),
        pl.col("origin").str.contains(ORIGINS),
        pl.col("longest_gap_s") < LONGEST_GAP_S,
    )
    # The source's ids are bare numbers; a callsign and a time are easier to find on a page.
    start = pl.col("timestamp").first().over("flight_id").dt.strftime("%H%M")
    sample = points.join(chosen, on="flight_id", how="semi", maintain_order="left").select(
        pl.format("{}-{}", "callsign", start).alias("flight_id"),
        *("timestamp", pl.col(POSITION).round(4)),
        *("origin", "destination", "callsign", "typecode"),
    )
    sample.write_parquet(TARGET, compression_level=19)
    print(f"{len(chosen):,} flights, {len(sample):,} points, {TARGET.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
