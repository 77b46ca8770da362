"""The questions that training asks: a recorded flight cut short, with some flights hidden."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skyrelay.flight.archive import LABELS, Archive, Ints
from skyrelay.flight.context import Context, Library
from skyrelay.flight.moments import Moments
from skyrelay.tracks.geodesy import Floats

TAKE_OFF_SHARE = 0.25
# Users do not always know the callsign or the type, so training sometimes forgets them.
ANONYMOUS_SHARE = 0.05
# A flight that leaves coverage teaches less than one seen to its end, and is asked less often.
UNFINISHED_WEIGHT = 0.25


@dataclass(frozen=True)
class Questions:
    """Each may know what was recorded until `known_until_s`, and flights begun after `known_from_s`."""

    flight: Ints
    row: Ints
    now: Moments
    known_until_s: Floats
    known_from_s: Floats

    @classmethod
    def draw(cls, archive: Archive, flights: Ints, count: int, rng: np.random.Generator) -> Self:
        """Half are asked with live traffic; the others when the newest flight known is stale.

        Flights from well after the question stand in for more of the past.
        """
        weights = np.where(archive.finished[flights], 1, UNFINISHED_WEIGHT)
        flight = rng.choice(flights, count, p=weights / weights.sum())
        first, last = archive.first[flight], archive.last[flight]
        share = rng.uniform(0, 0.97, count) * (rng.random(count) > TAKE_OFF_SHARE)
        time_s = archive.time_s[first] + share * (archive.time_s[last] - archive.time_s[first])
        row = np.clip(np.round(archive.by_time(flight, time_s)).astype(int), first + 1, last - 1)
        now = Moments.of(archive, flight, row)
        personal = np.isin(LABELS, ("callsign", "airline", "typecode"))
        forgotten = (rng.random((count, 1)) < ANONYMOUS_SHARE) & personal
        now = replace(now, labels=now.labels * ~forgotten)

        span_s = np.ptp(archive.time_s[archive.first])
        stale_s = span_s / 3 * rng.random(count) ** 1.5 * (rng.random(count) < 0.5)
        later_s = now.nominal_s + np.maximum(stale_s, span_s / 30)
        return cls(flight, row, now, now.time_s - stale_s, now.time_s + later_s)

    @classmethod
    def in_hindsight(
        cls, archive: Archive, flights: Ints, count: int, rng: np.random.Generator
    ) -> Self:
        """As a user would ask of these flights: with live traffic, or knowing only what came before them."""
        asked = cls.draw(archive, flights, count, rng)
        before_s = archive.time_s[archive.first[flights]].min()
        known_until_s = np.where(asked.known_until_s < asked.now.time_s, before_s, asked.now.time_s)
        return replace(asked, known_until_s=known_until_s, known_from_s=np.full(count, np.inf))

    def contexts(self, library: Library) -> Context:
        archive = library.archive

        def visible(asked: Ints, flights: Ints) -> Ints:
            first, last = archive.first[flights], archive.last[flights]
            known = np.minimum(
                archive.by_time(flights, self.known_until_s[asked]).astype(int), last
            )
            known = np.where(archive.time_s[first] > self.known_from_s[asked], last, known)
            return np.where(flights == self.flight[asked], -1, known)

        return library.look_up(self.now, visible)
