"""What the motion in a table says about its units, and whether it makes sense at all."""

import numpy as np
import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.airports import atlas
from skyrelay.tracks.geodesy import KM_S_PER_KT, M_PER_FT, Floats, km_between, unit_vectors
from skyrelay.tracks.reading.headings import FACTORS
from skyrelay.tracks.table import run_starts

SAMPLE_BLOCKS, BLOCK_ROWS = 4, 2500
ENOUGH_STEPS = 8
HIGHEST_M = 16_000  # above any airliner in metres, and an ordinary height in feet
JET_KT = 400  # never kept up below 13,500 ft, where the limit is 250 to 320 kt indicated


def sample_blocks(rows: int) -> list[slice]:
    starts = range(0, rows, max(BLOCK_ROWS, rows // SAMPLE_BLOCKS))[:SAMPLE_BLOCKS]
    return [slice(start, start + BLOCK_ROWS) for start in starts]


def sample_steps(table: pl.DataFrame) -> pl.DataFrame:
    """A few blocks of rows, by aircraft and time, each with the step that leads to it."""
    names = [name for name in ("flight_id", "icao24", "registration", "callsign") if name in table]
    aircraft = pl.coalesce(*names, pl.lit("")).alias("aircraft")
    rows = (
        pl.concat(table[block] for block in sample_blocks(table.height))
        .drop_nulls(["timestamp", "latitude", "longitude"])
        .with_columns(aircraft)
        .sort("aircraft", "timestamp", maintain_order=True)
    )
    place = unit_vectors(rows["latitude"].to_numpy(), rows["longitude"].to_numpy())
    km = km_between(place, np.roll(place, 1, axis=0))
    seconds = np.diff(rows["timestamp"].to_physical().to_numpy(), prepend=0) / 1e6
    seconds[run_starts(rows["aircraft"])] = np.nan
    steps = {
        "seconds": seconds,
        "km": km,
        "kt": km / np.where(seconds > 0, seconds, np.nan) / KM_S_PER_KT,
        "climb": np.diff(rows["altitude"].to_numpy(), prepend=np.nan),
    }
    return rows.hstack([pl.Series(name, x, nan_to_null=True) for name, x in steps.items()])


def altitude_unit(steps: pl.DataFrame) -> str | None:
    """The unit that the altitudes must be in, or None if they do not show it."""
    altitude, kt, climb = (steps[name].to_numpy() for name in ("altitude", "kt", "climb"))
    moving = (kt > 60) & (altitude > 0)
    altitude, kt, climb = altitude[moving], kt[moving], climb[moving]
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
    level = altitude[(climb == 0) & (altitude > 1000)]
    if len(level) >= ENOUGH_STEPS and not _on_grid(level, 25, 0.01):
        return "m" if _on_grid(level, 1000 * M_PER_FT, 0.51) else None
    return "ft" if len(level) >= ENOUGH_STEPS and _on_grid(level, 1000, 0.01) else None


def rate_unit(steps: pl.DataFrame, column: str, true_rate: pl.Expr) -> str | None:
    """The unit in which a recorded speed or climb agrees with the one that the fixes show."""
    ratio = steps.select(true_rate / pl.col(column)).to_series().to_numpy()
    ratio = ratio[np.isfinite(ratio) & (ratio > 0)]
    if len(ratio) < ENOUGH_STEPS:
        return None
    usual = np.median(ratio)
    misfit = {unit: abs(np.log(usual / f)) for unit, f in FACTORS[column].items()}
    # Miles and knots are too alike for noisy steps to tell apart, and the field uses knots.
    misfit.pop("mph", None)
    return min(misfit, key=misfit.__getitem__)


def check_clock(steps: pl.DataFrame) -> None:
    """Refuse a table in which aircraft are forever in two places at once."""
    km, seconds = steps["km"].to_numpy(), steps["seconds"].to_numpy()
    moved = (km > 0.03) & ~np.isnan(seconds)
    coarse = not steps["timestamp"].dt.second().to_numpy()[moved].any()
    torn = moved & (seconds == 0) & (km > (0 if coarse else 5))
    if torn.sum() > max(0.3 * moved.sum(), 2):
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
    moving = steps["kt"].to_numpy() > 60 if "track" in steps else np.zeros(0, bool)
    if moving.sum() < ENOUGH_STEPS:
        return False
    latitude, longitude, track = (
        np.radians(steps[x].to_numpy()) for x in ("latitude", "longitude", "track")
    )

    def agreement(north: Floats, east: Floats) -> float:
        course = np.arctan2(np.diff(east, prepend=0) * np.cos(north), np.diff(north, prepend=0))
        cosines = np.cos(course - track)[moving & ~np.isnan(track)]
        return float(np.median(cosines)) if len(cosines) else np.nan

    return agreement(latitude, longitude) < 0.9 and agreement(longitude, latitude) > 0.98


def _lands_swapped(steps: pl.DataFrame) -> bool:
    """Whether tracks begin and end low far from any airport, but at one when exchanged."""
    begins = steps["seconds"].is_null().to_numpy()
    ends = (begins | np.append(begins[1:], True)) & ~(steps["altitude"].to_numpy() >= 4000)
    if not ends.any():
        return False
    given = np.stack([steps[name].to_numpy()[ends] for name in ("latitude", "longitude")])
    place = unit_vectors(given.ravel(), given[::-1].ravel())
    away_km = km_between(place, atlas().place[atlas().nearest(place, 1)[:, 0]])
    as_given, swapped = away_km.reshape(2, -1)
    return bool(np.mean((swapped < 8) & (as_given > 25)) > 0.5)
