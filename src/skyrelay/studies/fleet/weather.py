"""Simulated weather: a jet stream over Europe that meanders, drifts and pulses from day to day."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from skyrelay.tracks.geodesy import Floats

DAY_S = 86_400
TROPOPAUSE_FT = 36_089  # of the International Standard Atmosphere
JET_LATITUDE, JET_HALF_WIDTH_DEG, JET_LEVEL_FT = 47.0, 6.0, 34_000
# Planetary waves 6 and 9, and how far east each moves in a day.
WAVELENGTHS_DEG, DRIFTS_DEG = np.array([60.0, 40.0]), np.array([6.0, 11.0])
SHORTEST_DAYS, LONGEST_DAYS = 2.5, 14.0  # the periods of passing weather systems
SWINGS, TERMS = 7, 6


@dataclass(frozen=True)
class JetStream:
    """Weather as a function of time and place. The wind follows the jet's meanders."""

    period_days: Floats  # (swing, term)
    phase: Floats

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        shape = (SWINGS, TERMS)
        return cls(
            SHORTEST_DAYS * (LONGEST_DAYS / SHORTEST_DAYS) ** rng.random(shape),
            rng.uniform(0, 2 * np.pi, shape),
        )

    def __call__(
        self, time_s: ArrayLike, latitude: ArrayLike, longitude: ArrayLike, altitude_ft: ArrayLike
    ) -> tuple[Floats, Floats, Floats]:
        """Eastward wind (m/s), northward wind (m/s) and temperature (K) at Unix times.

        Altitude is pressure altitude. The arguments broadcast against each other.
        """
        day, lat, lon, feet = (
            np.asarray(x, float) for x in (time_s, latitude, longitude, altitude_ft)
        )
        day = day / DAY_S
        strength, shift, long_wave, short_wave, flow_u, flow_v, warmth = self._swings(day)

        heights_deg = np.stack([4 + 1.5 * long_wave, 1.5 + 0.7 * short_wave], axis=-1)
        numbers = 2 * np.pi / WAVELENGTHS_DEG
        angles = numbers * (lon[..., None] - DRIFTS_DEG * day[..., None])
        axis = JET_LATITUDE + 4 * shift + np.sum(heights_deg * np.sin(angles), axis=-1)
        tilt = np.sum(heights_deg * numbers * np.cos(angles), axis=-1) / np.cos(np.radians(lat))
        poleward = (lat - axis) / JET_HALF_WIDTH_DEG

        core_m_s = 36 * np.exp(0.3 * strength)
        with_height = np.exp(-(((feet - JET_LEVEL_FT) / 20_000) ** 2))
        eastward = (4 + core_m_s / np.cosh(poleward) ** 2) * with_height / np.hypot(1, tilt)
        # Thermal wind: the poleward side is the colder below the jet's core, and the warmer above.
        contrast_k = core_m_s / 5 * np.tanh(poleward) * np.tanh((feet - JET_LEVEL_FT) / 8000)
        standard_k = 288.15 - 0.0019812 * np.minimum(feet, TROPOPAUSE_FT)
        return (
            eastward + 2 + 4 * flow_u,
            eastward * tilt + 4 * flow_v,
            standard_k + contrast_k + 2 * warmth,
        )

    def _swings(self, day: Floats) -> Floats:
        """Independent smooth signals of mean 0 and variance 1, along a new first axis."""
        terms = np.sin(2 * np.pi * day[..., None, None] / self.period_days + self.phase)
        return np.moveaxis(terms.sum(axis=-1) * np.sqrt(2 / TERMS), -1, 0)
