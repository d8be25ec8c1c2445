"""Threads that keep decoding and encoding going during compute. Their queues are short, so memory stays flat."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 6)  # for work in OpenCV and NumPy; more would only wait for Python's lock


def mapped(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int = 1, setup: Callable[[], None] | None = None
) -> Iterator[Result]:
    """Like `map`, in order, with the next few results computed in the background. Each thread first calls `setup`."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads, initializer=setup) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def prefetched(items: Iterable[Item]) -> Iterator[Item]:
    """Advances an iterator in the background. Its items must not be None."""
    iterator = iter(items)
    for item in mapped(lambda _: next(iterator, None), iter(int, 1)):
        if item is None:
            return
        yield item


@contextmanager
def background(threads: int = 1) -> Iterator[Callable[..., None]]:
    """Gives `later(function, *arguments)`. One thread keeps the order. All calls end, or raise, by the block's end."""
    pending: deque[Future[Any]] = deque()
    with ThreadPoolExecutor(threads) as pool:

        def later(function: Callable[..., Any], *arguments: Any) -> None:
            pending.append(pool.submit(function, *arguments))
            if len(pending) > 8 * threads:
                pending.popleft().result()

        yield later
        for future in pending:
            future.result()
