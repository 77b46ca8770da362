"""More rows than fit in memory as a table, kept packed and handed back in batches."""

from collections.abc import Callable, Iterator
from io import BytesIO

import polars as pl

BATCH_ROWS = 2_000_000
GROUP_ROWS = 50_000  # Parquet's unit of reading: a batch unpacks only the groups that it needs


class Shelf:
    """Rows in any order. Past one batch they are held as Parquet, in an eighth of the memory."""

    def __init__(self, key: str = "flight_id") -> None:
        self._key = key
        self._loose: list[pl.DataFrame] = []
        self._packed: list[bytes] = []
        self._counts: list[pl.DataFrame] = []
        self._loose_rows = self._packed_rows = 0

    def __len__(self) -> int:
        return self._loose_rows + self._packed_rows

    def count(self) -> int:
        """How many values the key takes."""
        keys = (table[self._key] for table in (*self._counts, *self._loose))
        return pl.concat(keys).n_unique()

    def add(self, table: pl.DataFrame) -> None:
        if self._loose_rows and self._loose_rows + table.height > BATCH_ROWS:
            self._pack()
        self._loose.append(table)
        self._loose_rows += table.height

    def scan(self) -> pl.LazyFrame:
        parts = *map(pl.scan_parquet, self._packed), *(table.lazy() for table in self._loose)
        return pl.concat(parts, how="diagonal")

    def whole(self) -> pl.DataFrame:
        return self.scan().collect() if self._packed else pl.concat(self._loose, how="diagonal")

    def batches(self) -> Iterator[pl.DataFrame]:
        """Rising ranges of the key, each with all its rows.

        A row without a key may belong with any other, so then there is only one batch.
        """
        if self._packed and self._loose:
            self._pack()
        if not self._packed or any(counts[self._key].has_nulls() for counts in self._counts):
            yield self.whole()
            return
        key = pl.col(self._key)
        counts = pl.concat(self._counts).group_by(key).sum().sort(key)
        batch = (pl.col("len").cast(pl.Int64).cum_sum() - 1) // BATCH_ROWS
        ranges = counts.group_by(batch, maintain_order=True).agg(low=key.min(), high=key.max())
        for _, low, high in ranges.iter_rows():
            yield self.scan().filter(key >= low, key <= high).collect()

    def map(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Shelf:
        changed = Shelf(self._key)
        for batch in self.batches():
            changed.add(change(batch))
        return changed

    def _pack(self) -> None:
        table, packed = pl.concat(self._loose, how="diagonal"), BytesIO()
        if not table[self._key].is_sorted():
            table = table.sort(self._key, maintain_order=True)
        table.write_parquet(packed, compression="lz4", row_group_size=GROUP_ROWS)
        self._packed.append(packed.getvalue())
        # Copied through Python: a column of text would hold on to all the text of its table.
        counts = table.group_by(self._key).len()
        self._counts.append(pl.DataFrame(counts.to_dict(as_series=False), counts.schema))
        self._packed_rows += table.height
        self._loose, self._loose_rows = [], 0
