"""Progress bars for long work."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from operator import length_hint

from rich import progress
from rich.console import Console


def track[Item](items: Iterable[Item], label: str, total: int = 0) -> Iterator[Item]:
    """The items, with a bar on stderr while they last, if that is a terminal."""
    total = length_hint(items, total)
    if total > 1 and (console := Console(stderr=True)).is_terminal:
        items = progress.track(items, label, total, console=console, transient=True)
    return iter(items)


@contextmanager
def working(label: str) -> Generator[None]:
    """A spinner on stderr, for work that has no countable steps."""
    with Console(stderr=True).status(label):
        yield


@contextmanager
def meter(label: str, total: int) -> Generator[Callable[[int, float | None], None]]:
    """A bar on stderr, if that is a terminal. It is told the work done and the latest return."""
    console = Console(stderr=True)
    with progress.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=total)

        def show(done: int, earned: float | None) -> None:
            words = None if earned is None else f"{label}, return {earned:.4g}"
            bar.update(task, completed=done, description=words)

        yield show


def note(message: str) -> None:
    Console(stderr=True).print(message, markup=False, highlight=False, soft_wrap=True)
