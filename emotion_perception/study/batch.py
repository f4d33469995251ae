"""Run many jobs: here, on all cores when that pays, or on a Dask cluster."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from emotion_perception.errors import EmotionPerceptionError, SettingError

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_S = 10.0
_WORTH_WORKERS_S = 3.0
"""Workers take about a second to start, so less work than this is done without them."""


@dataclass(frozen=True)
class Batch:
    """Where jobs run. Results are the same, and in the same order, wherever that is."""

    jobs: int = 0
    """How many processes. 0 uses every core, once the work proves long enough."""
    scheduler: str = ""
    """The address of a Dask scheduler, whose workers see the same files."""

    def map(self, function: Callable[[T], R], items: Sequence[T], what: str) -> Iterator[R]:
        """Yield each item's result, and show progress on a terminal."""
        from tqdm import tqdm

        results = self._run(function, items)
        yield from tqdm(results, what, len(items), leave=False, disable=None, delay=1)

    def attempt(
        self, function: Callable[[T], R], items: Sequence[T], what: str
    ) -> Iterator[R | EmotionPerceptionError]:
        """Like `map`, but a bad item gives its error, and costs none of the others."""
        return self.map(partial(_attempt, function), items, what)

    def _run(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        done = 0
        if not self.scheduler and (self.jobs <= 1 or len(items) == 1):
            spent_s = 0.0
            for done, item in enumerate(items, 1):
                began_s = time.perf_counter()
                result = function(item)
                spent_s += time.perf_counter() - began_s
                yield result
                left = len(items) - done
                if not self.jobs and left > 1 and _pays(spent_s, done, left):
                    break
        if done < len(items):
            yield from self._spread(function, items[done:])

    def _spread(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        import joblib

        with ExitStack() as stack:
            if self.scheduler:
                stack.enter_context(_connect(self.scheduler))
                stack.enter_context(joblib.parallel_config(backend="dask"))
            # joblib's Dask backend cannot yield results as they come.
            parallel = joblib.Parallel(
                self.jobs or -1, return_as="list" if self.scheduler else "generator"
            )
            yield from parallel(joblib.delayed(function)(item) for item in items)


def _pays(spent_s: float, done: int, left: int) -> bool:
    # The first second goes mostly to imports, and says little about the rest.
    return spent_s > 1 and spent_s / done * left > _WORTH_WORKERS_S


def _attempt(function: Callable[[T], R], item: T) -> R | EmotionPerceptionError:
    try:
        return function(item)
    except EmotionPerceptionError as error:
        return error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SettingError('a scheduler needs Dask: pip install ".[all]"') from None
    try:
        return Client(address, timeout=_CONNECT_S)
    except (OSError, ValueError) as error:
        raise SettingError(f"cannot reach the Dask scheduler at {address}: {error}") from None
