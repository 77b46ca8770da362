"""An evaluation in words and rounded numbers, the same on its page and in the terminal.

`figures` is `Evaluation.figures`.
"""

from dataclasses import dataclass
from typing import Any

from skyrelay.tracks.scorecard import GREAT_CIRCLE, MODEL, NEAREST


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


METHOD_NAMES = {MODEL: "Model", NEAREST: "Nearest flights", GREAT_CIRCLE: "Great circle"}
PHASE_NAMES = {"take_off": "Take-off", "climb": "Climb", "cruise": "Cruise", "descent": "Descent"}
ERRORS = {
    "position_km": Figure("Position", "km", 1),
    "along_km": Figure("Along track", "km", 1),
    "cross_km": Figure("Cross track", "km", 1),
    "path_km": Figure("Path", "km", 1),
    "altitude_ft": Figure("Altitude", "ft", 0),
    "eta_min": Figure("Landing time", "min", 1),
}
HEADLINE = ("position_km", "path_km", "altitude_ft", "eta_min")
DRAWS = {
    "eta_inside_80": Figure("Landings inside the 80% interval", "%", 0),
    "eta_crps_min": Figure("Landing time CRPS", "min", 1),
    "energy_km": Figure("Energy score", "km", 1),
    "draws_flyable": Figure("Flyable draws", "%", 1),
}


def verdict(figures: dict[str, Any]) -> str:
    """How the model's position error compares with each baseline's, and whether that is sure."""
    nearest, direct = (
        figures["gain_over"][name]["position_km"] for name in (NEAREST, GREAT_CIRCLE)
    )
    return (
        f"The model's position error is {_gain(nearest, 'that of the nearest recorded flights')} "
        f"and {_gain(direct, 'that of a great circle')}."
    )


def checks(figures: dict[str, Any]) -> str:
    """How many of the model's answers are sound as flights."""
    arrived, flyable = (figures["overall"][MODEL][name]["mean"] for name in ("arrived", "flyable"))
    return f"{arrived:.1%} of the model's answers arrive, and {flyable:.1%} are flyable."


def yardstick(figures: dict[str, Any], name: str) -> str:
    """What to hold one of `DRAWS` against. A single guess scores its own plain error."""
    plain = {"eta_crps_min": "eta_min", "energy_km": "position_km"}.get(name)
    if plain is None:
        return {"eta_inside_80": "80 if honest", "draws_flyable": "100 at best"}[name]
    return f"{ERRORS[plain].number(figures['overall'][MODEL][plain]['mean'])} for a single guess"


def _gain(gain: dict[str, Any], rival: str) -> str:
    if gain["mean"] is None:  # the baseline made no error at all
        return f"no lower than {rival}"
    sure = gain["low"] is not None and gain["low"] * gain["high"] > 0
    side = "below" if gain["mean"] > 0 else "above"
    return f"{abs(gain['mean']):.0%} {side} {rival}" + ("" if sure else " (which may be chance)")
