"""`skyrelay train`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skyrelay.cli import inputs, options
from skyrelay.cli.console import notes, results
from skyrelay.flight.method_names import FlightMethod
from skyrelay.problems import InputError

if TYPE_CHECKING:
    import polars as pl

    from skyrelay.flight.findings import Findings
    from skyrelay.flight.predictor import Predictor
    from skyrelay.tracks.shelf import Shelf

# The closing summary scores at most this many of the held-out flights.
SUMMARY_FLIGHTS = 100


@inputs.reads_files
def train(
    files: inputs.Files,
    out: Annotated[Path, typer.Option(metavar="MODEL", description="The model file to write.")],
    reader: inputs.Reader,
    method: Annotated[
        FlightMethod,
        typer.Option(
            description="relay-imitation skips fine-tuning; the last three train a flat policy."
        ),
    ] = "relay",
    until: Annotated[
        str | None,
        typer.Option(metavar="TIME", description="Use only flights that ended before this."),
    ] = None,
    route: Annotated[
        str | None,
        typer.Option(metavar="LABEL", description="Use one route, as `clean` labels them."),
    ] = None,
    weather: options.Weather = None,
    plans: options.Plans = None,
    seed: options.Seed = 0,
) -> None:
    """Learn from recorded flights, and write a model."""
    from skyrelay.flight.predictor import Predictor

    inputs.check_output(out, [*files, *(weather or ()), *(plans or ())])
    points = reader.flights(files)
    points = _on_route(points, route) if route else points
    points = _ended_before(points, until) if until else points
    known: dict[str, Any] = {"weather": weather or None, "plans": reader.plans(plans)}
    predictor = Predictor.train(points, **known, method=method, seed=seed)
    predictor.save(out)
    results.print(_describe(predictor.findings))
    results.print(f"Wrote {out}. It holds the recorded flights: sharing it shares them.")
    _print_held_out(predictor, points, known, seed)


def _on_route(points: Shelf, route: str) -> Shelf:
    from skyrelay.tracks.routes import find_routes, with_routes

    found, flights = find_routes(points.batches()), Counter[str]()

    def chosen(batch: pl.DataFrame) -> pl.DataFrame:
        batch = with_routes(batch, found)
        flights.update(batch.unique("flight_id")["route"].drop_nulls())
        return batch.filter(route=route)

    on_it = points.map(chosen)
    if not len(on_it):
        commonest = ", ".join(name for name, _ in flights.most_common(8))
        raise InputError(f"No flight is on route {route!r}. The commonest are: {commonest}.")
    return on_it


def _ended_before(points: Shelf, until: str) -> Shelf:
    import polars as pl

    from skyrelay.tracks.times import utc

    ended = pl.col("timestamp").max().over("flight_id") < utc(until)
    earlier = points.map(lambda batch: batch.filter(ended))
    later = points.count() - earlier.count()
    notes.print(
        f"Left out the flights that had not ended by {utc(until):%Y-%m-%d %H:%M} UTC: {later:,}."
    )
    return earlier


def _describe(findings: Findings) -> str:
    held_out = len(findings.held_out)
    lines = [f"Learned from {findings.flights:,} flights, of which {held_out:,} served as a check."]
    lines += [f"  left out {count:>6,}  {reason}" for reason, count in findings.left_out.items()]
    if findings.with_plans:
        lines.append(f"{findings.with_plans:,} of them had a filed plan.")
    if findings.tuning_gain is not None and findings.tuning_doubt is not None:
        verdict = "kept" if findings.tuned else "not kept, for want of a clear gain"
        lines.append(
            f"Fine-tuning changed the held-out error by {-findings.tuning_gain:+.1%} "
            f"(standard error {findings.tuning_doubt:.1%}): {verdict}."
        )
    elif not findings.held_out:
        lines.append(
            "Too few flights to hold any out, so nothing was checked and there is no summary."
        )
    return "\n".join(lines)


def _print_held_out(predictor: Predictor, points: Shelf, known: dict[str, Any], seed: int) -> None:
    """Evaluate on held-out flights, with a model that does not have them as precedents."""
    import polars as pl

    from skyrelay.cli.scores import print_headline
    from skyrelay.flight.evaluation import evaluate

    held_out, flight = predictor.findings.held_out, pl.col("flight_id")
    if not held_out:
        return
    blind = replace(predictor, history=predictor.history.filter(~flight.is_in(held_out)))
    some = held_out[:: -(-len(held_out) // SUMMARY_FLIGHTS)]
    flights = points.scan().filter(flight.is_in(some)).collect()
    try:
        evaluation = evaluate(blind, flights, **known, seed=seed)
    except InputError as problem:  # the model is written, and is none the worse for this
        notes.print(f"No held-out summary. {problem}")
    else:
        results.print()
        print_headline(evaluation)
