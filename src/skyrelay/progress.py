"""Progress bars for long work."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich import progress
from rich.console import Console

Item = TypeVar("Item")


def track(items: Sequence[Item], label: str) -> Iterable[Item]:
    """The items, with a bar on stderr while they last, if that is a terminal."""
    console = Console(stderr=True)
    hidden = len(items) < 2 or not console.is_terminal
    return progress.track(items, label, console=console, transient=True, disable=hidden)


@contextmanager
def working(label: str) -> Iterator[None]:
    """A spinner on stderr, for work that has no countable steps."""
    with Console(stderr=True).status(label):
        yield
