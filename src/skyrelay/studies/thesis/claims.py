"""The thesis's findings (chapters 4 and 5) as tests on the measured errors.

The thesis judges by eye and gives no thresholds. Here a route or an altitude is right if its error
is at most twice that of a training flight of the same route, flown again.
"""

import numpy as np

from skyrelay.report.findings import ERRORS, Figure
from skyrelay.report.study import Claim
from skyrelay.studies.thesis.agents import Agent
from skyrelay.studies.thesis.experiment import Outcome
from skyrelay.tracks.geodesy import km_between

RIGHT_WITHIN = 2.0
LEAST_GAIN = 0.05
THESIS_AGENTS = (Agent.TRPO_SHORT, Agent.TRPO_LONG, Agent.LOW_LEVEL, Agent.HIGH_LEVEL, Agent.RELAY)

FIGURES = {
    "arrived": Figure("Arrives", "%", 0),
    **{name: ERRORS[name] for name in ("position_km", "path_km", "altitude_ft", "eta_min")},
    "warped_km": Figure("Warped RMSE", "km", 1),
    "warped_ft": Figure("Warped RMSE", "ft", 0),
}


def judge(outcome: Outcome) -> list[Claim]:
    """Every claim, with what this run measured."""
    names = outcome.names

    def mean(agent: Agent, figure: str) -> float:
        return outcome.errors[agent][figure]["mean"]

    def shown(agent: Agent, figure: str) -> str:
        unit = FIGURES[figure].unit
        return FIGURES[figure].number(mean(agent, figure)) + (unit if unit == "%" else f" {unit}")

    def both(agent: Agent) -> str:
        return f"{shown(agent, 'path_km')} and {shown(agent, 'altitude_ft')}"

    def right(agent: Agent, figure: str) -> bool:
        return mean(agent, figure) <= RIGHT_WITHIN * mean(Agent.REPLAY, figure)

    def against_replay(agent: Agent, figure: str) -> str:
        return (
            f"{FIGURES[figure].label.lower()} error {shown(agent, figure)}, "
            f"against {shown(Agent.REPLAY, figure)} for a training flight"
        )

    def finds(agent: Agent, figure: str, claim: str, published: str) -> Claim:
        return Claim(claim, published, against_replay(agent, figure), right(agent, figure))

    def misses(agent: Agent, figure: str, claim: str, published: str) -> Claim:
        return Claim(claim, published, against_replay(agent, figure), not right(agent, figure))

    def fails(agent: Agent, published: str) -> Claim:
        return Claim(
            f"{names[agent]} finds neither the route nor the altitude",
            published,
            f"{shown(agent, 'arrived')} arrive; path error {shown(agent, 'path_km')}, "
            f"altitude error {shown(agent, 'altitude_ft')}",
            not (right(agent, "path_km") or right(agent, "altitude_ft")),
        )

    def beats(rival: Agent, claim: str, published: str) -> Claim:
        """Relay is clearly better in route or altitude, and clearly worse in neither."""
        ratios = [
            mean(Agent.RELAY, figure) / mean(rival, figure) for figure in ("path_km", "altitude_ft")
        ]
        return Claim(
            claim,
            published,
            f"path and altitude errors {both(Agent.RELAY)}, against {both(rival)} ({names[rival]})",
            min(ratios) < 1 - LEAST_GAIN and max(ratios) < 1 + LEAST_GAIN,
        )

    first_subgoal = _share_before_first_subgoal(outcome)
    rivals = [agent for agent in THESIS_AGENTS if agent != Agent.RELAY]
    ratio = mean(Agent.DEFAULT, "altitude_ft") / mean(Agent.RELAY, "altitude_ft")
    return [
        fails(Agent.TRPO_SHORT, "cannot predict the route or the altitude (4.2.1)"),
        fails(Agent.TRPO_LONG, "still no valid predictions (4.2.1)"),
        finds(Agent.LOW_LEVEL, "path_km", "Low-level cloning finds the route", "adequate (4.2.2)"),
        finds(
            Agent.LOW_LEVEL,
            "altitude_ft",
            "Low-level cloning finds the altitude",
            "adequate (4.2.2)",
        ),
        Claim(
            "High-level cloning sets subgoals only in the second half of the route",
            "all are from the middle of the route on (4.2.3)",
            f"the first lies {first_subgoal:.0%} of the way",
            first_subgoal >= 0.5,
        ),
        misses(
            Agent.HIGH_LEVEL,
            "altitude_ft",
            "High-level cloning misses the altitude",
            "not correct (4.2.3)",
        ),
        beats(Agent.TRPO_LONG, "Relay learning beats TRPO alone", "it overcomes exploration (5)"),
        beats(Agent.IMITATION, "Fine-tuning improves on relay imitation", "it succeeds (4.2.4)"),
        beats(
            min(rivals, key=lambda agent: mean(agent, "path_km")),
            "The relay agent is the best of the thesis's agents",
            "it improves on the cloned agents (5)",
        ),
        finds(Agent.RELAY, "path_km", "The relay agent finds the route", "close (4.2.5)"),
        misses(
            Agent.RELAY,
            "altitude_ft",
            "The relay agent misses the altitude",
            "not accurate (4.2.5)",
        ),
        Claim(
            "skyrelay's default has at most half the relay agent's altitude error",
            "not in the thesis: skyrelay's own target",
            f"{shown(Agent.DEFAULT, 'altitude_ft')} against {shown(Agent.RELAY, 'altitude_ft')}: "
            f"a ratio of {ratio:.2f}",
            ratio <= 0.5,
        ),
    ]


def _share_before_first_subgoal(outcome: Outcome) -> float:
    left = [
        km_between(pair.best.places[1], pair.flown.places[-1])
        / km_between(pair.flown.places[0], pair.flown.places[-1])
        for pair in outcome.pairs[Agent.HIGH_LEVEL]
    ]
    return 1 - float(np.mean(left))
