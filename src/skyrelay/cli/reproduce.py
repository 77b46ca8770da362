"""`skyrelay reproduce`: one command for each published experiment."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skyrelay.cli import inputs
from skyrelay.cli.console import notes, results
from skyrelay.problems import InputError

if TYPE_CHECKING:
    from skyrelay.report.study import Study

reproduce = typer.Typer(
    no_args_is_help=True,
    description="Run a published experiment, and say which of its claims hold.",
)

Quick = Annotated[
    bool,
    typer.Option(
        "--quick", description="The same code at the size of a test, too small to judge by."
    ),
]
Report = Annotated[
    Path | None, typer.Option(metavar="PAGE.html", description="Write a page with the figures.")
]
Json = Annotated[bool, typer.Option("--json", description="Print the claims and results as JSON.")]
Seed = Annotated[int, typer.Option(ge=0, le=2**32 - 1, metavar="N", description="Of the training.")]
Seeds = Annotated[
    int, typer.Option(ge=1, metavar="N", description="How many, counted from --seed.")
]


@reproduce.command()
@inputs.reads_files
def thesis(
    reader: inputs.Reader,
    data: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TRAIN", description="Flights to train on, in place of the simulated fleet."
        ),
    ] = None,
    test: Annotated[
        list[str] | None, typer.Option("--test", metavar="TEST", description="Flights to test on.")
    ] = None,
    route: Annotated[
        str | None,
        typer.Option(metavar="N", description="A route's label; by default the commonest."),
    ] = None,
    save_fleet: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, description="Keep the simulated fleet as CSV files."
        ),
    ] = None,
    quick: Quick = False,
    report: Report = None,
    json: Json = False,
    seed: Seed = 0,
) -> None:
    """Lappa 2024: TRPO, cloning and relay learning predict flights from Paris to Istanbul."""
    if bool(data) != bool(test):
        raise InputError("--data and --test go together: give training flights and test flights.")
    if data and save_fleet:
        raise InputError("--data takes the place of the simulated fleet: drop it or --save-fleet.")
    if report:
        inputs.check_output(report, [*(data or ()), *(test or ())])

    from skyrelay.studies import thesis as study
    from skyrelay.studies.fleet import simulate_fleet
    from skyrelay.studies.thesis.data import Recordings
    from skyrelay.studies.thesis.experiment import QUICK, Size

    if data and test:
        source = f"{', '.join(data)} and {', '.join(test)}"
        recordings = Recordings(reader.flights(data).whole(), reader.flights(test).whole(), source)
    else:
        fleet = simulate_fleet()
        recordings = Recordings.simulated(fleet)
        if save_fleet:
            notes.print(f"Wrote {', '.join(map(str, fleet.save(save_fleet)))}")
    found = study.reproduce(recordings, route, QUICK if quick else Size(), seed)
    _present(found.as_quick() if quick else found, report, json)


def _register(name: str, usual_seeds: int, about: str) -> None:
    """A study's module has `Size`, `QUICK` and `reproduce(size, seeds)`."""

    @reproduce.command(name, description=about)
    def command(
        quick: Quick = False,
        report: Report = None,
        json: Json = False,
        seed: Seed = 0,
        seeds: Seeds = usual_seeds,
    ) -> None:
        if report:
            inputs.check_output(report, [])
        study = import_module(f"skyrelay.studies.{name.replace('-', '_')}")
        if quick:
            _present(study.reproduce(study.QUICK, [seed]).as_quick(), report, json)
        else:
            _present(study.reproduce(study.Size(), range(seed, seed + seeds)), report, json)


_register("relay-maze", 3, "Gupta et al. 2019: relay learning and its rivals in OGBench's mazes.")
_register("apprenticeship", 5, "Abbeel and Ng 2004: rewards from demonstrations, grid and highway.")
_register("dqfd", 5, "Hester et al. 2018: Q-learning with imperfect demonstrations, and without.")
_register("value-prior", 5, "Syed and Schapire 2007: a prior on a mentor's value, in a maze.")
_register("shail", 10, "Judah et al. 2014: cloning with a shaping reward, CartPole and highway.")
_register("sqil", 5, "Reddy et al. 2019: SQIL, GAIL and cloning from starts that were not shown.")
_register("chauffeurnet", 1, "Bansal et al. 2018: five driving models through three set pieces.")


def _present(study: Study, report: Path | None, json: bool) -> None:
    from skyrelay.report.study import write_study

    for note in study.notes:
        notes.print(note)
    if json:
        results.print_json(data=study.as_json(), highlight=False)
    else:
        _print(study)
    if report:
        with notes.status("Drawing"):
            write_study(report, study)
        notes.print(f"Wrote {report}")


def _print(study: Study) -> None:
    from rich import box
    from rich.table import Table

    table = Table("", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    table.columns[0].no_wrap = True
    for figure in study.columns.values():
        table.add_column(f"{figure.label.split()[0]}\n{figure.unit}", justify="right", no_wrap=True)
    for row, name in study.names.items():
        found = study.results[row]
        means = (
            x.number(found[key]["mean"]) if key in found else "" for key, x in study.columns.items()
        )
        table.add_row(name, *means)
    results.print(f"{study.title}\n{study.data}\n")
    results.print(table)
    results.print(f"\n{study.method}\n")
    for claim in study.claims:
        results.print(f"{'holds' if claim.holds else 'FAILS'}  {claim.claim}")
        results.print(f"       {claim.measured}", style="dim")
    results.print(f"\n{study.verdict}")
