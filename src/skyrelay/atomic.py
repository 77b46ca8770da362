"""Writing a file so that it appears whole or not at all."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: Path) -> Generator[Path]:
    """Yield a draft to write; it takes the place of `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".skyrelay-") as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.replace(path)
