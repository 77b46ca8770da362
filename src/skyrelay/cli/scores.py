"""Printing an evaluation. This loads polars, so commands import it when they are called."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.table import Table

from skyrelay.cli.console import results
from skyrelay.report import findings
from skyrelay.tracks.scorecard import MODEL, Evaluation

STARTS = {"take_off": "Take-off", "en_route": "En route"}
MOST_ROUTES = 5
BREAKDOWN = {name: figure for name, figure in findings.ERRORS.items() if name != "path_km"}


def print_headline(evaluation: Evaluation) -> None:
    """The main errors beside the baselines', and what they amount to."""
    figures = evaluation.figures
    if evaluation.horizon:
        title, groups = "Look-ahead", findings.look_aheads(evaluation)
    else:
        title, groups = "Asked at", _named(figures["by_start"], STARTS)
    results.print(_table(title, groups, findings.headline(figures)))
    results.print(
        f"\nMean errors ± 95% confidence, over {figures['queries']:,} queries "
        f"on {figures['flights']:,} held-out flights, {findings.asked(figures)}."
    )
    results.print(findings.verdict(figures))
    results.print(findings.checks(figures))
    for name, figure in findings.measured(figures, findings.DRAWS).items():
        measured = _estimate(figure, figures["overall"][MODEL][name])
        yardstick = findings.yardstick(figures, name)
        results.print(f"{figure.label}, {figure.unit}: {measured} ({yardstick})")


def print_breakdowns(evaluation: Evaluation) -> None:
    """The errors in the groups that the headline leaves out."""
    figures = evaluation.figures
    tables = {
        "Look-ahead": {} if evaluation.horizon else findings.look_aheads(evaluation),
        "Phase": _named(figures["by_phase"], findings.PHASE_NAMES),
        "Route": dict(list(figures["by_route"].items())[:MOST_ROUTES]),
        "Plan": _named(figures["by_plan"], findings.PLAN_NAMES),
    }
    for title, groups in tables.items():
        if groups:
            results.print(_table(title, groups, findings.measured(figures, BREAKDOWN)))
            results.print()


def _named(groups: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return {names[key]: group for key, group in groups.items()}


def _table(title: str, groups: dict[str, Any], figures: dict[str, findings.Figure]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(f"{title}\n(flights)", no_wrap=True, max_width=24)
    for figure in figures.values():
        table.add_column(f"{figure.label.split()[0]}\n{figure.unit}", justify="right")
    for group, methods in groups.items():
        flights = methods[MODEL]["position_km"]["flights"]
        table.add_row(f"{group} ({flights:,})", style="bold")
        for method, errors in methods.items():
            cells = (_estimate(figure, errors.get(name)) for name, figure in figures.items())
            label = findings.METHOD_NAMES[method]
            table.add_row(f" {label}", *cells, style=None if method == MODEL else "dim")
    return table


def _estimate(figure: findings.Figure, estimate: dict[str, Any] | None) -> str:
    if estimate is None:
        return ""
    return f"{figure.number(estimate['mean'])} {figure.margin(estimate)}".strip()
