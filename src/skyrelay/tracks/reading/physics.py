"""What the motion in a table says about its units, and whether it makes sense at all."""

import numpy as np
import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.airports import atlas
from skyrelay.tracks.geodesy import KM_S_PER_KT, M_PER_FT, Floats, km_between, unit_vectors
from skyrelay.tracks.reading.headings import FACTORS

SAMPLE_BLOCKS, BLOCK_ROWS = 4, 2500
ENOUGH_STEPS = 8
HIGHEST_M = 16_000  # above any airliner in metres, and an ordinary height in feet
JET_KT = 400  # never kept up below 13,500 ft, where the limit is 250 to 320 kt indicated


def sample_steps(table: pl.DataFrame) -> pl.DataFrame:
    """A few blocks of rows, by aircraft and time, each with the step that leads to it."""
    names = [name for name in ("flight_id", "icao24", "registration", "callsign") if name in table]
    aircraft = pl.coalesce(*names, pl.lit("")).alias("aircraft")
    starts = range(0, table.height, max(BLOCK_ROWS, table.height // SAMPLE_BLOCKS + 1))
    rows = (
        pl.concat(table.slice(start, BLOCK_ROWS) for start in starts)
        .drop_nulls(["timestamp", "latitude", "longitude"])
        .with_columns(aircraft)
        .sort("aircraft", "timestamp", maintain_order=True)
    )
    place = unit_vectors(rows["latitude"].to_numpy(), rows["longitude"].to_numpy())
    joined = pl.col("aircraft") == pl.col("aircraft").shift()
    seconds = pl.when(joined).then(pl.col("timestamp").diff().dt.total_microseconds() / 1e6)
    km = pl.Series(km_between(place, np.roll(place, 1, axis=0)))
    return rows.with_columns(seconds=seconds, km=km).with_columns(
        kt=pl.when(pl.col("seconds") > 0).then(pl.col("km") / pl.col("seconds") / KM_S_PER_KT),
        climb=pl.col("altitude").diff(),
    )


def altitude_unit(steps: pl.DataFrame) -> str | None:
    """The unit that the altitudes must be in, or None if they do not show it."""
    moving = steps.filter(pl.col("kt") > 60, pl.col("altitude") > 0)
    altitude, kt = moving["altitude"].to_numpy(), moving["kt"].to_numpy()
    if not len(altitude):
        return None
    if np.mean(altitude > HIGHEST_M) > 0.05:
        return "ft"
    fast = (kt > JET_KT) & (kt < 2 * JET_KT)
    # Only long steps are trusted: over a second or two, a late fix doubles the speed.
    jet = fast.sum() >= ENOUGH_STEPS and fast.mean() > 0.3 and np.median(kt) > 0.75 * JET_KT
    cruise = np.median(altitude[fast]) if jet else np.nan
    if 100 < cruise < 550:
        return "fl"
    # Transponders report in steps of 25 ft, and aircraft level off at whole thousands.
    distinct = np.unique(altitude)
    if len(distinct) >= ENOUGH_STEPS and _on_grid(distinct, 25 * M_PER_FT, 0.51):
        return "m"
    if 4000 < cruise < 13_000:
        return "m"
    if cruise < 4000:
        raise InputError(
            f"it has aircraft at jet speed at an altitude of {cruise:g}, so the unit is unclear. "
            "Give it with --altitude-unit ft, m, fl or km."
        )
    if len(distinct) >= 3 and _on_grid(distinct, 25, 0.01):
        return "ft"
    level = moving.filter(pl.col("climb") == 0, pl.col("altitude") > 1000)["altitude"].to_numpy()
    if len(level) >= ENOUGH_STEPS and not _on_grid(level, 25, 0.01):
        return "m" if _on_grid(level, 1000 * M_PER_FT, 0.51) else None
    return "ft" if len(level) >= ENOUGH_STEPS and _on_grid(level, 1000, 0.01) else None


def rate_unit(steps: pl.DataFrame, column: str, true_rate: pl.Expr) -> str | None:
    """The unit in which a recorded speed or climb agrees with the one that the fixes show."""
    ratio = steps.select(true_rate / pl.col(column)).to_series().to_numpy()
    ratio = ratio[np.isfinite(ratio) & (ratio > 0)]
    if len(ratio) < ENOUGH_STEPS:
        return None
    misfit = {unit: abs(np.log(np.median(ratio) / f)) for unit, f in FACTORS[column].items()}
    # Miles and knots are too alike for noisy steps to tell apart, and the field uses knots.
    misfit.pop("mph", None)
    return min(misfit, key=misfit.__getitem__)


def check_clock(steps: pl.DataFrame) -> None:
    """Refuse a table in which aircraft are forever in two places at once."""
    moved = steps.filter(pl.col("km") > 0.03, pl.col("seconds").is_not_null())
    coarse = (moved["timestamp"].dt.second() == 0).all()
    torn = (moved["seconds"] == 0) & (moved["km"] > (0 if coarse else 5))
    if torn.sum() > max(0.3 * moved.height, 2):
        raise InputError(
            "many rows put one flight in two places at the same time. Either the times were "
            "rounded, as spreadsheets do (save them with their seconds), or several aircraft "
            "share the table (name the column that tells them apart with --column flight_id=NAME)."
        )


def check_axes(steps: pl.DataFrame) -> None:
    """Refuse coordinates that are not degrees, or that make sense only when exchanged."""
    latitude, longitude = steps["latitude"].to_numpy(), steps["longitude"].to_numpy()
    if not len(latitude):
        return
    fits = np.mean((np.abs(latitude) <= 90) & (np.abs(longitude) <= 360))
    fits_swapped = np.mean((np.abs(longitude) <= 90) & (np.abs(latitude) <= 360))
    if fits_swapped > fits + 0.1 or _steers_swapped(steps) or _lands_swapped(steps):
        raise InputError(
            "latitude and longitude look swapped. Exchange their headings, or name them with "
            "--column latitude=NAME --column longitude=NAME."
        )
    if fits < 0.5:
        raise InputError(
            f"coordinates such as {latitude[0]:g}, {longitude[0]:g} are out of range. "
            "Give latitude and longitude in decimal degrees."
        )


def _on_grid(values: Floats, spacing: float, tolerance: float) -> bool:
    return bool(np.mean(np.abs(values - spacing * np.round(values / spacing)) < tolerance) > 0.9)


def _steers_swapped(steps: pl.DataFrame) -> bool:
    """Whether the recorded track angle follows the motion only with the axes exchanged."""
    if "track" not in steps:
        return False

    def agreement(north: pl.Expr, east: pl.Expr) -> pl.Expr:
        course = pl.arctan2(east.diff() * north.radians().cos(), north.diff())
        return (course - pl.col("track").radians()).cos().filter(pl.col("kt") > 60).median()

    latitude, longitude = pl.col("latitude"), pl.col("longitude")
    as_given, swapped = agreement(latitude, longitude), agreement(longitude, latitude)
    enough = (pl.col("kt") > 60).sum() >= ENOUGH_STEPS
    return bool(steps.select(enough & (as_given < 0.9) & (swapped > 0.98)).item())


def _lands_swapped(steps: pl.DataFrame) -> bool:
    """Whether tracks begin and end low far from any airport, but at one when exchanged."""
    end = pl.col("seconds").is_null() | pl.col("seconds").shift(-1).is_null()
    ends = steps.filter(end, pl.col("altitude").fill_null(0) < 4000)
    if ends.is_empty():
        return False

    def km_to_airport(north: str, east: str) -> Floats:
        place = unit_vectors(ends[north].to_numpy(), ends[east].to_numpy())
        return km_between(place, atlas().place[atlas().nearest(place, 1)[:, 0]])

    as_given = km_to_airport("latitude", "longitude")
    swapped = km_to_airport("longitude", "latitude")
    return bool(np.mean((swapped < 8) & (as_given > 25)) > 0.5)
