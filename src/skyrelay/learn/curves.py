"""Learning curves, kept in memory and, given a folder, as CSV and for TensorBoard."""

import csv
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

from skyrelay.atomic import replacing

Row = dict[str, Any]


def summary(rounds: list[dict[str, float]]) -> Row:
    """The mean of each figure over some rounds, and the mean return of episodes that ended."""
    names = dict.fromkeys(name for figures in rounds for name in figures if name[0] != "_")
    row = {name: fmean(x[name] for x in rounds if name in x) for name in names}
    if row.pop("episodes", 0):
        row["return"] = sum(x["_earned"] for x in rounds) / sum(x["episodes"] for x in rounds)
    return row


class Curve:
    def __init__(self, folder: Path | None) -> None:
        self.folder, self._board = folder, None
        self.rows: list[Row] = []

    @contextmanager
    def phase(self, name: str, work: int) -> Generator[None]:
        """TensorBoard is told to forget what a killed run logged after its last checkpoint."""
        if self.folder is None:
            yield
            return
        from tensorboardX import SummaryWriter

        logs = self.folder / "tensorboard" / name
        with SummaryWriter(str(logs), purge_step=work + 1, flush_secs=10) as self._board:
            yield

    def add(self, row: Row, work: int) -> None:
        self.rows.append(row)
        if self.folder is None or self._board is None:
            return
        for name, value in row.items():
            if isinstance(value, float):
                self._board.add_scalar(name, value, work)
        with replacing(self.folder / "curve.csv") as draft, draft.open("w", newline="") as file:
            table = csv.DictWriter(file, list(dict.fromkeys(x for row in self.rows for x in row)))
            table.writeheader()
            table.writerows(self.rows)
