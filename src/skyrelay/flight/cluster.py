"""Predicting many files at once, on a Dask cluster."""

import warnings
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from skyrelay.flight.forecast import Forecast
from skyrelay.flight.predictor import Predictor
from skyrelay.problems import InputError
from skyrelay.tracks.reading.files import find_files, report_skipped

if TYPE_CHECKING:
    from distributed import Client

Place = str | PathLike[str]
FILE_OPTIONS = {"traffic", "weather", "plans"}


def predict_files(
    client: Client, model: Place, files: Place | list[Place], out: Place, **options: Any
) -> pl.DataFrame:
    """Predict each file as a task of its own, and return the summary of all their flights.

    Each file's points go to a Parquet file in the new or empty folder `out`. Workers must see the
    same paths as this process. The options are those of `Predictor.forecast`.
    """
    folder, model = Path(out).resolve(), Path(model).resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{out}: something is there already. Name a new or an empty folder.")
    Predictor.load(model)  # a wrong model is one mistake, and not one for each file
    paths = find_files(files if isinstance(files, list) else [files])
    options |= {name: _absolute(options[name]) for name in FILE_OPTIONS & options.keys()}
    tasks = [
        client.submit(
            _predict,
            model,
            path.resolve(),
            folder / f"{number:05}-{path.stem}.parquet",
            options,
            pure=False,
        )
        for number, path in enumerate(paths)
    ]
    summaries, skipped = [], []
    for path, task in zip(paths, tasks, strict=True):
        try:
            summary, notes = task.result()
        except (InputError, OSError) as problem:
            skipped.append(f"{path}: {str(problem).removeprefix(f'{path.resolve()}: ')}")
        else:
            summaries.append(summary.with_columns(file=pl.lit(str(path))))
            for note in notes:
                warnings.warn(f"{path}: {note}", stacklevel=2)
    report_skipped(skipped, bool(summaries), f"{files}: no files to read. Check the path.")
    return pl.concat(summaries)


def _absolute(source: Any) -> Any:
    """Workers have working folders of their own."""
    if isinstance(source, list | tuple):
        return list(map(_absolute, source))
    return Path(source).expanduser().absolute() if isinstance(source, str | PathLike) else source


def _predict(
    model: Path, file: Path, out: Path, options: dict[str, Any]
) -> tuple[pl.DataFrame, list[str]]:
    predictor = _loaded(model, model.stat().st_mtime_ns)
    forecast = Forecast.written(predictor.forecasts(file, **options), out)
    return forecast.summary, forecast.notes


@lru_cache(maxsize=1)
def _loaded(model: Path, changed_ns: int) -> Predictor:
    """A worker loads the model once, and again when its file changes."""
    return Predictor.load(model)
