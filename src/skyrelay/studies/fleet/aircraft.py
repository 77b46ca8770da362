"""Point-mass airliners that follow a path through moving air."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from skyrelay.studies.fleet.airways import ISTANBUL, PARIS
from skyrelay.studies.fleet.weather import TROPOPAUSE_FT
from skyrelay.tracks.geodesy import Floats, degrees, km_between

STEP_S = 20
SOUND_KT = 661.48  # at sea level in the standard atmosphere
GLIDE_FT_KM, GLIDE_KM = 172, 18  # the 3° final approach

Weather = Callable[[ArrayLike, ArrayLike, ArrayLike, ArrayLike], tuple[Floats, Floats, Floats]]


class AircraftType(NamedTuple):
    """Round figures of the kind that performance tables give."""

    typecode: str
    share: float
    mach: float
    climb_ft_min: float  # at sea level
    level_ft: float  # the usual first cruising level


TYPES = (
    AircraftType("A319", 0.12, 0.775, 3100, 37_000),
    AircraftType("A320", 0.28, 0.78, 2800, 35_000),
    AircraftType("A321", 0.25, 0.78, 2500, 33_000),
    AircraftType("B738", 0.20, 0.785, 3000, 37_000),
    AircraftType("A333", 0.10, 0.81, 2700, 39_000),
    AircraftType("B77W", 0.05, 0.835, 3200, 35_000),
)


class Handling(NamedTuple):
    """How one flight is flown. Weight, cost index and clearances are in no recorded column."""

    mach: float
    airspeed_kt: float  # calibrated, in the climb and descent above 10,000 ft
    climb_ft_min: float
    first_level_ft: float
    last_level_ft: float
    step_climb_km: float
    descent_ft_km: float
    shelf_ft: float  # the descent is held at this level for `shelf_km`
    shelf_km: float

    @classmethod
    def draw(cls, kind: AircraftType, rng: np.random.Generator) -> Self:
        haste, weight = rng.normal(size=2)
        # Eastbound flights take odd levels; heavy ones, and those that meet traffic, stay lower.
        first_ft = kind.level_ft + 2000 * np.round(rng.normal(-0.15 - 0.4 * weight, 0.5))
        first_ft = np.clip(first_ft, 29_000, 39_000)
        return cls(
            mach=kind.mach + 0.009 * haste,
            airspeed_kt=290 + 12 * haste,
            climb_ft_min=kind.climb_ft_min * np.exp(-0.1 * weight),
            first_level_ft=first_ft,
            last_level_ft=first_ft + 2000 * (rng.random() < 0.45),
            step_climb_km=rng.uniform(500, 1600),
            descent_ft_km=rng.normal(160, 12),
            shelf_ft=1000 * int(rng.integers(9, 28)),
            shelf_km=rng.exponential(15),
        )


def fly(
    paths: Floats, handlings: Sequence[Handling], take_off_s: Floats, weather: Weather
) -> list[Floats]:
    """Fly all flights at once. Each gives rows of time, latitude, longitude and altitude."""
    how = Handling._make(np.array(handlings).T)
    length_km = km_between(paths[:, :-1], paths[:, 1:]).sum(axis=1)
    flown_km, altitude_ft = np.zeros(len(paths)), np.full(len(paths), PARIS.elevation_ft)
    rows: list[Floats] = []
    counts = np.ones(len(paths), int)
    while True:
        time_s = take_off_s + STEP_S * len(rows)
        latitude, longitude, course = _along(paths, flown_km / length_km)
        rows.append(np.column_stack([time_s, latitude, longitude, altitude_ft]))
        if not (airborne := flown_km < length_km).any():
            return [track[:n] for track, n in zip(np.stack(rows, axis=1), counts, strict=True)]
        counts += airborne

        u, v, temperature_k = weather(time_s, latitude, longitude, altitude_ft)
        mach = _mach(how, altitude_ft, flown_km, length_km - flown_km)
        true_m_s = mach * np.sqrt(1.4 * 287.05 * temperature_k)
        tailwind = u * np.sin(course) + v * np.cos(course)
        crosswind = u * np.cos(course) - v * np.sin(course)
        ground_m_s = np.sqrt(true_m_s**2 - crosswind**2) + tailwind
        flown_km = np.minimum(flown_km + ground_m_s * STEP_S / 1000, length_km)

        climb_ft = how.climb_ft_min * (1 - altitude_ft / 48_000) * STEP_S / 60
        level_ft = np.where(flown_km < how.step_climb_km, how.first_level_ft, how.last_level_ft)
        ceiling_ft = np.minimum(level_ft, _descent_ft(how, length_km - flown_km))
        altitude_ft = np.minimum(altitude_ft + climb_ft, ceiling_ft)


def _along(paths: Floats, share: Floats) -> tuple[Floats, Floats, Floats]:
    """Latitude, longitude and course (radians from north) at a share of each path."""
    mark = share * (paths.shape[1] - 1)
    flight, point = np.arange(len(paths)), np.minimum(mark.astype(int), paths.shape[1] - 2)
    here, stride = paths[flight, point], paths[flight, point + 1] - paths[flight, point]
    course = np.arctan2(np.cross(here, stride)[:, 2], stride[:, 2])
    return *degrees(here + (mark - point)[:, None] * stride), course


def _mach(how: Handling, altitude_ft: Floats, flown_km: Floats, to_go_km: Floats) -> Floats:
    """The scheduled airspeed as a Mach number, until that meets the cruising one."""
    airspeed_kt = np.minimum.reduce(
        [
            250 + (how.airspeed_kt - 250) * np.clip(altitude_ft / 2000 - 5, 0, 1),
            155 + 6 * flown_km,
            135 + 2.2 * to_go_km,
        ]
    )
    pressure = (1 - 6.8756e-6 * np.minimum(altitude_ft, TROPOPAUSE_FT)) ** 5.2559 * np.exp(
        -np.maximum(altitude_ft - TROPOPAUSE_FT, 0) / 20_806
    )  # as a share of that at sea level
    impact = (1 + 0.2 * (airspeed_kt / SOUND_KT) ** 2) ** 3.5 - 1
    return np.minimum(np.sqrt(5 * ((impact / pressure + 1) ** (2 / 7) - 1)), how.mach)


def _descent_ft(how: Handling, to_go_km: Floats) -> Floats:
    """The highest altitude from which a flight still meets the runway."""
    slope_ft = (
        ISTANBUL.elevation_ft
        + GLIDE_FT_KM * np.minimum(to_go_km, GLIDE_KM)
        + how.descent_ft_km * np.maximum(to_go_km - GLIDE_KM - 8, 0)  # 8 km level, to slow down
    )
    return slope_ft - np.clip(slope_ft - how.shelf_ft, 0, how.descent_ft_km * how.shelf_km)
