"""How far a predicted flight is from the one that was flown.

Only recorded points are scored: the prediction is interpolated to them, never they to it.
docs/evaluation.md defines each figure.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

from skyrelay.tracks.geodesy import EARTH_KM, KM_S_PER_KT, Floats, km_between, lengths
from skyrelay.tracks.track import Track, tracks_by

# A prediction has arrived if it ends this near the end of the recording.
ARRIVED_KM, ARRIVED_FT = 25.0, 4000.0

# What an airliner can do. The slack forgives the rounding of recorded positions.
SLOWEST_KT, FASTEST_KT, STEEPEST_FT_MIN, SHARPEST_DEG_S = 50.0, 780.0, 7000.0, 4.5
SLACK_KM, SLACK_FT, TURN_STEP_S = 0.01, 10.0, 20.0

# The energy score compares every draw with every other, so it is taken at few points.
ENERGY_POINTS = 20


@dataclass(frozen=True)
class Comparison:
    """An answer beside what was then recorded. All three start at the last point seen."""

    flown: Track
    best: Track
    draws: Sequence[Track] = ()

    @property
    def truth(self) -> Track:
        """The recorded points that had to be predicted."""
        return self.flown[1:]

    @cached_property
    def point_errors(self) -> dict[str, Floats]:
        """The size of each kind of error at every true point."""
        truth, guess = self.truth, self.best.at(self.truth.time_s)
        left = _unit(np.cross(truth.places, np.gradient(self.flown.places, axis=0)[1:]))
        ahead = np.cross(left, truth.places)
        forward, upward = np.vecdot(guess.places, ahead), np.vecdot(guess.places, truth.places)
        return {
            "position_km": km_between(guess.places, truth.places),
            "path_km": km_to_path(truth.places, self.best.places),
            "along_km": EARTH_KM * np.abs(np.arctan2(forward, upward)),
            "cross_km": EARTH_KM * np.abs(np.arcsin(np.vecdot(guess.places, left))),
            "altitude_ft": np.abs(guess.altitude_ft - truth.altitude_ft),
        }

    def scores(self) -> dict[str, float]:
        """The figures of the best estimate, and of the draws if there are at least two."""
        miss_km = km_between(self.best.places[-1], self.flown.places[-1])
        miss_ft = abs(self.best.altitude_ft[-1] - self.flown.altitude_ft[-1])
        return {
            **{name: float(errors.mean()) for name, errors in self.point_errors.items()},
            "eta_min": abs(self._late_min(self.best)),
            "arrived": bool(miss_km < ARRIVED_KM and miss_ft < ARRIVED_FT),
            "flyable": is_flyable(self.best),
            **(self._draw_scores() if len(self.draws) > 1 else {}),
        }

    def errors_ahead(self, edges_min: Floats) -> dict[str, Floats]:
        """Mean errors in each band of look-ahead that holds a point, named by its upper edge.

        The landing time's error stands in the band of the landing, and is NaN in the others.
        """
        ahead_min = (self.truth.time_s - self.flown.time_s[0]) / 60
        edge = np.minimum(np.searchsorted(edges_min, ahead_min), len(edges_min) - 1)
        edges, band, counts = np.unique(edge, return_inverse=True, return_counts=True)
        return {
            "ahead_min": edges_min[edges],
            **{name: np.bincount(band, each) / counts for name, each in self.point_errors.items()},
            "eta_min": np.where(edges == edge[-1], abs(self._late_min(self.best)), np.nan),
        }

    def _late_min(self, answer: Track) -> float:
        """Timed at the height where the recording ends, so flying on to the runway is free."""
        arrival_s = answer.descends_through_s(self.flown.altitude_ft[-1])
        return float(arrival_s - self.flown.time_s[-1]) / 60

    def _draw_scores(self) -> dict[str, float]:
        late_min = np.sort([self._late_min(draw) for draw in self.draws])
        # On average the i-th of n draws has i / (n + 1) of their distribution below it.
        below = np.arange(1, len(late_min) + 1) / (len(late_min) + 1)
        earliest, latest = np.interp([0.1, 0.9], below, late_min)
        some = self.truth[:: max(1, len(self.truth) // ENERGY_POINTS)]
        cloud = np.stack([draw.at(some.time_s).places for draw in self.draws])
        return {
            "eta_inside_80": bool(earliest <= 0 <= latest),
            "eta_quantile": float(np.interp(0, late_min, below, left=0, right=1)),
            "eta_crps_min": energy_score(np.abs(late_min), np.abs(late_min[:, None] - late_min)),
            "energy_km": energy_score(
                km_between(cloud, some.places), km_between(cloud[:, None], cloud)
            ),
            "draws_flyable": float(np.mean([is_flyable(draw) for draw in self.draws])),
        }


def score_flights(seen: pl.DataFrame, predicted: pl.DataFrame, truth: pl.DataFrame) -> pl.DataFrame:
    """One row of figures for each flight in `predicted`.

    All three are flight tables: the points that the predictor was shown, its answer (with or
    without a `sample` column), and the points recorded afterwards.
    """
    rows = [{"flight_id": name, **pair.scores()} for name, pair in compare(seen, predicted, truth)]
    return pl.DataFrame(rows)


def compare(
    seen: pl.DataFrame, predicted: pl.DataFrame, truth: pl.DataFrame
) -> Iterator[tuple[str, Comparison]]:
    """Each flight's answer beside its truth, from the tables that `score_flights` takes."""
    past, future = tracks_by(seen), tracks_by(truth)
    if "sample" not in predicted.columns:
        predicted = predicted.with_columns(sample=0)
    for (name,), answers in predicted.group_by("flight_id", maintain_order=True):
        now = past[name][-1:]
        best, *draws = (now.then(answer) for answer in tracks_by(answers, "sample").values())
        yield name, Comparison(now.then(future[name]), best, draws)


def km_to_path(places: Floats, path: Floats) -> Floats:
    """The distance from each place to the nearest point of a chain of great-circle legs."""
    starts, ends = path[:-1], path[1:]
    poles = _unit(np.cross(starts, ends))
    abeam = (places @ np.cross(poles, starts).T > 0) & (places @ np.cross(ends, poles).T > 0)
    sine_to_leg = np.min(np.abs(places @ poles.T), axis=1, where=abeam, initial=1)
    corner = path[np.argmax(places @ path.T, axis=1)]
    return np.minimum(EARTH_KM * np.arcsin(sine_to_leg), km_between(places, corner))


def is_flyable(track: Track) -> bool:
    """Whether every step keeps to an airliner's speed, climb and turn."""
    gaps_s = np.diff(track.time_s)
    too_fast = track.legs_km() > FASTEST_KT * KM_S_PER_KT * gaps_s + SLACK_KM
    too_steep = np.abs(np.diff(track.altitude_ft)) > STEEPEST_FT_MIN / 60 * gaps_s + SLACK_FT
    if len(track) < 2 or too_fast.any() or too_steep.any():
        return False
    even = track.at(np.arange(track.time_s[0], track.time_s[-1], TURN_STEP_S))
    too_slow = even.legs_km() <= SLOWEST_KT * KM_S_PER_KT * TURN_STEP_S
    headings = _unit(np.diff(even.places, axis=0))
    cosines = np.vecdot(headings[:-1], headings[1:])
    too_sharp = cosines <= np.cos(np.radians(SHARPEST_DEG_S * TURN_STEP_S))
    return len(even) < 3 or not (too_slow.any() or too_sharp.any())


def energy_score(to_truth: Floats, between_draws: Floats) -> float:
    """The fair energy score, which in one dimension is the CRPS (Ferro 2014).

    The first axis of `to_truth`, and the first two of `between_draws`, run over the draws.
    """
    draws = len(to_truth)
    return float(to_truth.mean() - between_draws.mean() * draws / (draws - 1) / 2)


def warped_rmse(predicted: Track, truth: Track) -> tuple[float, float]:
    """The RMSE of position (km) and of altitude (ft) after dynamic time warping.

    Points are paired by their distance in three dimensions, so the figure measures the shape of
    a flight and forgives its timing.
    """
    km_per_ft = 0.0003048
    ours, theirs = (
        np.column_stack([track.places * EARTH_KM, track.altitude_ft * km_per_ft])
        for track in (predicted, truth)
    )
    rows, columns = _cheapest_warp(np.asarray(cdist(ours, theirs), np.float64))
    off_km = km_between(predicted.places[rows], truth.places[columns])
    off_ft = predicted.altitude_ft[rows] - truth.altitude_ft[columns]
    return float(np.sqrt(np.mean(off_km**2))), float(np.sqrt(np.mean(off_ft**2)))


def _cheapest_warp(costs: Floats) -> tuple[list[int], list[int]]:
    """The cells on the cheapest path between opposite corners that never steps back."""
    total = np.full(np.add(costs.shape, 1), np.inf)
    total[0, 0] = 0
    for row, cost in enumerate(costs):
        # A path enters a row from above and then runs along it, which a running minimum solves.
        entry, run = np.minimum(total[row, :-1], total[row, 1:]), np.cumsum(cost)
        total[row + 1, 1:] = run + np.minimum.accumulate(entry - run + cost)
    path = [costs.shape]
    while path[-1] != (1, 1):
        row, column = path[-1]
        before = (row - 1, column - 1), (row - 1, column), (row, column - 1)
        path.append(min(before, key=lambda cell: total[cell]))
    return [row - 1 for row, _ in path], [column - 1 for _, column in path]


def _unit(vectors: Floats) -> Floats:
    """A vector of no length stays zero."""
    return vectors / np.maximum(lengths(vectors)[..., None], 1e-15)
