"""The questions that training asks: a recorded flight cut short, with some flights hidden."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skyrelay.flight import filed
from skyrelay.flight.aims import Aims
from skyrelay.flight.archive import LABELS, Archive, Ints
from skyrelay.flight.context import Context, Library
from skyrelay.flight.passages import LONGEST_ONWARD_S
from skyrelay.tracks.geodesy import Floats
from skyrelay.tracks.weather import Weather

# Shares of the questions. Flights without a destination add theirs to the second.
TAKE_OFF_SHARE, ONWARD_SHARE, REJOIN_SHARE = 0.25, 0.08, 0.1
# Users do not always know all that training does, so it sometimes forgets: the callsign and type,
# a filed plan, the weather. And where no plan was filed, it sometimes imagines one.
ANONYMOUS_SHARE, UNFILED_SHARE, CALM_SHARE, IMAGINED_SHARE = 0.05, 0.4, 0.1, 0.08
# A flight that leaves coverage teaches less of landing than one seen to its end.
UNFINISHED_WEIGHT = 0.25
SHORTEST_S, LONGEST_GAP_S = 300.0, 3600.0

Routes = Mapping[int, Floats]  # filed waypoints, by the flight's number


@dataclass(frozen=True)
class Questions:
    """Aims of one kind, whose answers are the rows after `row`, up to `end`."""

    aims: Aims
    flight: Ints
    row: Ints
    end: Ints
    known_until_s: Floats  # each may know what was recorded by then,
    known_from_s: Floats  # and the flights that began after this

    def in_hindsight(self, before_s: float) -> Self:
        """As a user would ask: with live traffic, or knowing only what came before a time."""
        stale = self.known_until_s < self.aims.now.time_s
        known_until_s = np.where(
            stale, np.minimum(before_s, self.aims.now.time_s), self.known_until_s
        )
        return replace(self, known_until_s=known_until_s, known_from_s=self.known_from_s + np.inf)

    def contexts(self, library: Library, weather: Weather | None) -> Context:
        archive = library.archive

        def visible(asked: Ints, flights: Ints) -> Ints:
            first, last = archive.first[flights], archive.last[flights]
            known = archive.by_time(flights, self.known_until_s[asked]).astype(int)
            known = np.where(archive.time_s[first] > self.known_from_s[asked], last, known)
            return np.where(flights == self.flight[asked], -1, np.minimum(known, last))

        return library.look_up(self.aims, visible, weather)


@dataclass(frozen=True)
class Examiner:
    """Draws questions about some of an archive's flights."""

    archive: Archive
    flights: Ints
    routes: Routes
    windy: bool
    rng: np.random.Generator

    def ask(self, count: int) -> list[Questions]:
        """A mix of all kinds that suits these flights."""
        bound = self.archive.bound[self.flights].mean()
        landings = round(count * (1 - ONWARD_SHARE - REJOIN_SHARE) * bound)
        rejoins = round(count * REJOIN_SHARE)
        counts = {
            self.landings: landings,
            self.onward: count - landings - rejoins,
            self.rejoins: rejoins,
        }
        return [draw(number) for draw, number in counts.items() if number]

    def landings(self, count: int) -> Questions:
        archive, rng = self.archive, self.rng
        weights = np.where(archive.finished, 1, UNFINISHED_WEIGHT * archive.bound)
        shares = rng.uniform(0, 0.97, count) * (rng.random(count) > TAKE_OFF_SHARE)
        flight, row = self._cut(weights, shares)
        aims = Aims.landings(archive, flight, row)
        routes, chance = aims.routes.copy(), rng.random(count)
        for i, number in enumerate(flight.tolist()):
            if number in self.routes:
                routes[i] = self.routes[number] if chance[i] > UNFILED_SHARE else None
            elif chance[i] < IMAGINED_SHARE and archive.finished[number]:
                routes[i] = filed.imagined(archive, number, rng)
        windy = (rng.random(count) > CALM_SHARE) & self.windy
        return self._hiding(
            replace(aims, routes=routes, windy=windy), flight, row, archive.last[flight]
        )

    def onward(self, count: int) -> Questions:
        archive = self.archive
        flight, row, end = self._stretches(count, LONGEST_ONWARD_S)
        aims = Aims.onward(archive, flight, row, archive.time_s[end] - archive.time_s[row])
        return self._hiding(aims, flight, row, end)

    def rejoins(self, count: int) -> Questions:
        archive = self.archive
        flight, row, end = self._stretches(count, LONGEST_GAP_S)
        end = np.minimum(end + 1, archive.last[flight])
        return self._hiding(Aims.rejoins(archive, flight, row, end), flight, row, end)

    def _stretches(self, count: int, longest_s: float) -> tuple[Ints, Ints, Ints]:
        archive = self.archive
        lasts_s = archive.time_s[archive.last] - archive.time_s[archive.first]
        flight, row = self._cut(np.minimum(lasts_s, longest_s), self.rng.uniform(0, 0.85, count))
        span_s = SHORTEST_S * (longest_s / SHORTEST_S) ** self.rng.uniform(0.3, 1, count)
        end = archive.by_time(flight, archive.time_s[row] + span_s).astype(int)
        return flight, row, np.clip(end, row + 1, archive.last[flight])

    def _cut(self, weights: Floats, shares: Floats) -> tuple[Ints, Ints]:
        """Random flights, each at the recorded row nearest to a share of its time."""
        archive, weights = self.archive, weights[self.flights]
        flight = self.rng.choice(self.flights, len(shares), p=weights / weights.sum())
        first, last = archive.first[flight], archive.last[flight]
        time_s = archive.time_s[first] + shares * (archive.time_s[last] - archive.time_s[first])
        return flight, np.clip(
            np.round(archive.by_time(flight, time_s)).astype(int), first + 1, last - 1
        )

    def _hiding(self, aims: Aims, flight: Ints, row: Ints, end: Ints) -> Questions:
        """Half are asked with live traffic; the others when the newest flight known is stale.

        Flights from well after the question stand in for more of the past.
        """
        archive, now, (anonymous, live, age) = (
            self.archive,
            aims.now,
            self.rng.random((3, len(aims))),
        )
        personal = np.isin(LABELS, ("callsign", "airline", "typecode"))
        labels = now.labels * ~((anonymous[:, None] < ANONYMOUS_SHARE) & personal)
        span_s = np.ptp(archive.time_s[archive.first])
        stale_s = span_s / 3 * age**1.5 * (live < 0.5)
        later_s = aims.nominal_s + np.maximum(stale_s, span_s / 30)
        aims = replace(aims, now=replace(now, labels=labels))
        return Questions(aims, flight, row, end, now.time_s - stale_s, now.time_s + later_s)
