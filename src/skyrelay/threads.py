"""Sharing work among threads. NumPy, polars and JAX let go of the interpreter while they work."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl

MOST_THREADS = 4


def in_turn[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Like `map`. Work runs only a few items ahead, so a slow reader bounds the memory."""
    count = min(pl.thread_pool_size(), MOST_THREADS, len(items))
    if count < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(count) as threads:
        begun: deque[Future[Result]] = deque()
        for item in items:
            begun.append(threads.submit(work, item))
            if len(begun) > count:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
