"""Printing an evaluation. This loads polars, so commands import it when they are called."""

from collections.abc import Iterable
from typing import Any

from rich import box
from rich.table import Table

from skyrelay.cli.console import results
from skyrelay.report import findings
from skyrelay.tracks.scorecard import AHEAD_MIN, MODEL, Evaluation

STARTS = {"take_off": "Take-off", "en_route": "En route"}
MOST_ROUTES = 5
# The upper edges of the bands that are printed; the page and the JSON have them all.
SHOWN_AHEAD_MIN = (5, 15, 30, 60, 120, 240, 480)
BREAKDOWN = ("position_km", "along_km", "cross_km", "altitude_ft", "eta_min")


def print_headline(evaluation: Evaluation) -> None:
    """The main errors at take-off and en route, beside the baselines', and what they amount to."""
    figures = evaluation.figures
    starts = {STARTS[start]: group for start, group in figures["by_start"].items()}
    results.print(_table("Asked at", starts, findings.HEADLINE))
    results.print(
        f"\nMean errors ± 95% confidence, over {figures['queries']:,} queries "
        f"on {figures['flights']:,} held-out flights."
    )
    results.print(findings.verdict(figures))
    results.print(findings.checks(figures))
    if evaluation.has_draws:
        for name, figure in findings.DRAWS.items():
            measured = _estimate(figure, figures["overall"][MODEL][name])
            yardstick = findings.yardstick(figures, name)
            results.print(f"{figure.label}, {figure.unit}: {measured} ({yardstick})")


def print_breakdowns(evaluation: Evaluation) -> None:
    """The errors by look-ahead, by phase and for the commonest routes."""
    figures = evaluation.figures
    begins = dict(zip(AHEAD_MIN[1:], AHEAD_MIN, strict=False))
    bands = {
        f"{begins[end]}-{end} min": group
        for end, group in figures["by_look_ahead_min"].items()
        if end in SHOWN_AHEAD_MIN
    }
    phases = {findings.PHASE_NAMES[phase]: group for phase, group in figures["by_phase"].items()}
    routes = dict(list(figures["by_route"].items())[:MOST_ROUTES])
    for title, groups in {"Look-ahead": bands, "Phase": phases, "Route": routes}.items():
        results.print(_table(title, groups, BREAKDOWN))
        results.print()


def _table(title: str, groups: dict[str, Any], names: Iterable[str]) -> Table:
    figures = {name: findings.ERRORS[name] for name in names}
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(f"{title}\n(flights)", no_wrap=True, max_width=24)
    for figure in figures.values():
        table.add_column(f"{figure.label.split()[0]}\n{figure.unit}", justify="right")
    for group, methods in groups.items():
        flights = methods[MODEL]["position_km"]["flights"]
        table.add_row(f"{group} ({flights:,})", style="bold")
        for method, label in findings.METHOD_NAMES.items():
            cells = (_estimate(each, methods[method].get(name)) for name, each in figures.items())
            table.add_row(f" {label}", *cells, style=None if method == MODEL else "dim")
    return table


def _estimate(figure: findings.Figure, estimate: dict[str, Any] | None) -> str:
    if estimate is None:
        return ""
    return f"{figure.number(estimate['mean'])} {figure.margin(estimate)}".strip()
