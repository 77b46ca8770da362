"""An evaluation in words and rounded numbers, the same on its page and in the terminal.

`figures` is `Evaluation.figures`.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from skyrelay.tracks.scorecard import (
    FILED,
    GREAT_CIRCLE,
    MODEL,
    NEAREST,
    PHASES,
    STRAIGHT,
    Evaluation,
    band_edges_min,
)


@dataclass(frozen=True)
class Figure:
    """How a figure is shown. A share has the unit `%`."""

    label: str
    unit: str
    decimals: int

    def number(self, value: float) -> str:
        return f"{value * (100 if self.unit == '%' else 1):,.{self.decimals}f}"

    def margin(self, estimate: dict[str, Any]) -> str:
        """The longer side of the confidence interval; nothing if there is none."""
        if estimate["high"] is None:
            return ""
        low, mean, high = estimate["low"], estimate["mean"], estimate["high"]
        return f"±{self.number(max(high - mean, mean - low))}"


METHOD_NAMES = {
    MODEL: "Model",
    NEAREST: "Nearest flights",
    GREAT_CIRCLE: "Great circle",
    FILED: "Filed plan",
    STRAIGHT: "Straight line",
}
RIVALS = {
    NEAREST: "the nearest recorded flights",
    GREAT_CIRCLE: "a great circle",
    STRAIGHT: "a straight line",
}
PHASE_NAMES = {phase: phase.replace("_", "-").capitalize() for phase in PHASES}
PLAN_NAMES = {"filed": "With a plan", "none": "Without one"}
# The upper edges of the bands that tables show, besides a horizon; charts and JSON have them all.
SHOWN_AHEAD_MIN = (2, 5, 15, 30, 60, 120, 240, 480)
ERRORS = {
    "position_km": Figure("Position", "km", 1),
    "along_km": Figure("Along track", "km", 1),
    "cross_km": Figure("Cross track", "km", 1),
    "path_km": Figure("Path", "km", 1),
    "altitude_ft": Figure("Altitude", "ft", 0),
    "eta_min": Figure("Landing time", "min", 1),
}
HEADLINE_TO_LANDING = ("position_km", "path_km", "altitude_ft", "eta_min")
HEADLINE_TO_HORIZON = ("position_km", "along_km", "cross_km", "altitude_ft")
DRAWS = {
    "eta_inside_80": Figure("Landings inside the 80% interval", "%", 0),
    "eta_crps_min": Figure("Landing time CRPS", "min", 1),
    "energy_km": Figure("Energy score", "km", 1),
    "draws_flyable": Figure("Flyable draws", "%", 1),
}


def methods(figures: dict[str, Any]) -> dict[str, str]:
    """The names of the model and of the baselines that it was compared with."""
    return {method: METHOD_NAMES[method] for method in figures["overall"]}


def measured(figures: dict[str, Any], among: dict[str, Figure]) -> dict[str, Figure]:
    """Those of `ERRORS` or `DRAWS` that the evaluation has."""
    return {name: figure for name, figure in among.items() if name in figures["overall"][MODEL]}


def headline(figures: dict[str, Any]) -> dict[str, Figure]:
    """The four errors that say the most."""
    names = HEADLINE_TO_HORIZON if figures["horizon_min"] else HEADLINE_TO_LANDING
    return {name: ERRORS[name] for name in names}


def look_aheads(evaluation: Evaluation) -> dict[str, Any]:
    """The figures of a few bands of look-ahead, by name."""
    edges_min = band_edges_min(evaluation.horizon)
    bands = evaluation.figures["by_look_ahead_min"]
    return {
        f"{begin}-{end} min": bands[end]
        for begin, end in pairwise(edges_min)
        if end in bands and end in (*SHOWN_AHEAD_MIN, edges_min[-1])
    }


def asked(figures: dict[str, Any]) -> str:
    """What the queries were."""
    if figures["horizon_min"]:
        return f"up to {figures['horizon_min']:.3g} min ahead, with no destination"
    return "to the landing"


def verdict(figures: dict[str, Any]) -> str:
    """How the model's position error compares with each baseline's, and whether that is sure."""
    gains = {method: gain["position_km"] for method, gain in figures["gain_over"].items()}
    parts = [_gain(gains[method], rival) for method, rival in RIVALS.items() if method in gains]
    words = f"The model's position error is {' and '.join(parts)}."
    if filed := gains.get(FILED):
        words += (
            f" Where there was a plan ({filed['flights']:,} of {figures['flights']:,} flights), "
            f"it is {_gain(filed, 'flying the plan as filed')}."
        )
    return words


def checks(figures: dict[str, Any]) -> str:
    """How many of the model's answers are sound as flights."""
    ours = figures["overall"][MODEL]
    flyable = f"{ours['flyable']['mean']:.1%}"
    if "arrived" not in ours:
        return f"{flyable} of the model's answers are flyable."
    return (
        f"{ours['arrived']['mean']:.1%} of the model's answers arrive, and {flyable} are flyable."
    )


def yardstick(figures: dict[str, Any], name: str) -> str:
    """What to hold one of `DRAWS` against. A single guess scores its own plain error."""
    plain = {"eta_crps_min": "eta_min", "energy_km": "position_km"}.get(name)
    if plain is None:
        return {"eta_inside_80": "80 if honest", "draws_flyable": "100 at best"}[name]
    return f"{ERRORS[plain].number(figures['overall'][MODEL][plain]['mean'])} for a single guess"


def _gain(gain: dict[str, Any], rival: str) -> str:
    if gain["mean"] is None:  # the baseline made no error at all
        return f"no lower than that of {rival}"
    sure = gain["low"] is not None and gain["low"] * gain["high"] > 0
    side = "below" if gain["mean"] > 0 else "above"
    doubt = "" if sure else " (which may be chance)"
    return f"{abs(gain['mean']):.0%} {side} that of {rival}{doubt}"
