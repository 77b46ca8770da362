"""Each agent's prediction of the test flights, from their first two points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
from jaxtyping import Array, Bool, Float

from skyrelay.flight.history import COLUMNS
from skyrelay.flight.predictor import Predictor
from skyrelay.learn.episodes import Episodes
from skyrelay.studies.thesis.agents import Trained
from skyrelay.studies.thesis.airspace import STEP_S, Airspace, ZScores
from skyrelay.tracks.track import Track, tracks_by

SEEN_POINTS = 2


@dataclass(frozen=True)
class Arena:
    """The thesis's simulator, fitted to the training flights."""

    scores: ZScores
    airspace: Airspace
    demos: Episodes

    @classmethod
    def of(cls, train: Sequence[Track]) -> Self:
        scores = ZScores.of(train)
        airspace = Airspace.around(train, scores)
        return cls(scores, airspace, airspace.demonstrations(train, scores))

    def fly(self, agent: Trained, starts: Sequence[Track]) -> list[Track]:
        """Fly on from the end of each start, until arrival or the time limit.

        An episode ends at the radius of arrival. So that this costs an agent nothing, it is given
        the rest of the way, in the time that the training flights usually take for it.
        """
        begin = jnp.array([self.scores.states(start)[-1] for start in starts])
        paths, arrivals = map(np.array, _fly(agent, self.airspace, begin))
        last_stretch_s, tracks = self._last_stretch_s(), []
        for start, states, arrived in zip(starts, paths, arrivals, strict=True):
            time_s = start.time_s[-1] + STEP_S * agent.steps_apart * np.arange(1, len(states) + 1)
            track = self.scores.track(states, time_s)
            if arrived.any():
                track = track[: arrived.argmax() + 1]
                landing_s = track.time_s[-1:] + last_stretch_s
                track = track.then(self.scores.track(self.airspace.destination[None], landing_s))
            tracks.append(track)
        return tracks

    def _last_stretch_s(self) -> float:
        within = _within(self.airspace, self.demos.observations["observation"])
        flights = np.split(np.array(within), np.array(self.demos.first[1:]))
        return STEP_S * float(np.median([flight[:-1].sum() for flight in flights]))


@eqx.filter_jit
def _fly(
    agent: Trained, airspace: Airspace, starts: Float[Array, "flight observation"]
) -> tuple[Float[Array, "flight step observation"], Bool[Array, "flight step"]]:
    paths = jax.vmap(agent.path)(starts)
    return paths, jax.vmap(lambda path: _within(airspace, path))(paths)


def _within(airspace: Airspace, states: Float[Array, "step observation"]) -> Bool[Array, " step"]:
    return jax.vmap(lambda state: airspace.goals.reached(state, airspace.destination))(states)


def default_answers(predictor: Predictor, test: pl.DataFrame) -> dict[str, Track]:
    """What skyrelay's own predictor says of each flight. It is not told the route."""
    seen = test.group_by("flight_id", maintain_order=True).head(SEEN_POINTS)
    return tracks_by(predictor.predict(seen.select(COLUMNS)))


def replays(train: Sequence[Track], starts: Sequence[Track], seed: int) -> list[Track]:
    """For each start, a training flight drawn at random and moved to its time."""
    drawn = np.random.default_rng(seed).integers(len(train), size=len(starts)).tolist()
    return [
        replace(flight, time_s=flight.time_s - flight.time_s[SEEN_POINTS - 1] + start.time_s[-1])
        for flight, start in zip((train[number] for number in drawn), starts, strict=True)
    ]
