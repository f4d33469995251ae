"""Work on the next image in another thread while this one is being used."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import TypeVar

T = TypeVar("T")


def prefetched(items: Iterator[T]) -> Iterator[T]:
    """Yield the same items, or raise the same error, working one ahead. No item may be None."""
    # The context tells the cache of points whose warnings these are.
    advance = partial(copy_context().run, next, items, None)
    with ThreadPoolExecutor(1, "prefetch") as thread:
        ahead = thread.submit(advance)
        while (item := ahead.result()) is not None:
            ahead = thread.submit(advance)
            yield item
