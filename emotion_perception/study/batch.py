"""Run many jobs: here, on all cores when that pays, or on a Dask cluster."""

from __future__ import annotations

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from logging.handlers import BufferingHandler
from typing import Any, TypeVar

from emotion_perception.errors import EmotionPerceptionError, InputError, SettingError
from emotion_perception.outputs import exiting_on_signals

logger = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_S = 10.0
_WATCH_S = 0.5
_IMPORTS_S = 1.5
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
        yield from tqdm(results, what, len(items), leave=False, disable=None)

    def each_good(
        self, function: Callable[[T], R], items: Sequence[T], what: str
    ) -> Iterator[tuple[T, R]]:
        """Yield each item with its result. A bad one is logged as an error, and passed over.

        If all are bad this raises, so that no output is replaced by an empty one.
        """
        bad = 0
        results = self.map(partial(_attempt, function), items, what)
        for item, result in zip(items, results, strict=True):
            if isinstance(result, EmotionPerceptionError):
                bad += 1
                if len(items) == 1:
                    raise result
                logger.error("%s", result)
            else:
                yield item, result
        if items and bad == len(items):
            raise InputError(f"none of the {bad} inputs could be used")

    def _run(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        done = 0
        if not self.scheduler and (self.jobs <= 1 or len(items) == 1):
            totals_s: list[float] = []
            for done, item in enumerate(items, 1):
                began_s = time.perf_counter()
                result = function(item)
                totals_s.append(time.perf_counter() - began_s + (totals_s[-1] if totals_s else 0))
                yield result
                left = len(items) - done
                if not self.jobs and left > 1 and _pays(totals_s, left):
                    break
        if done < len(items):
            yield from self._spread(function, items[done:])

    def _spread(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        import joblib

        jobs = self.jobs or (-1 if self.scheduler else joblib.cpu_count())
        jobs = jobs if self.scheduler else min(jobs, len(items))
        with ExitStack() as stack:
            if self.scheduler:
                stack.enter_context(_connect(self.scheduler))
                stack.enter_context(joblib.parallel_config(backend="dask"))
            # joblib's Dask backend cannot yield results as they come.
            parallel = joblib.Parallel(
                jobs,
                return_as="list" if self.scheduler else "generator",
            )
            is_child = not self.scheduler
            job = joblib.delayed(partial(_with_warnings, _this_process(), is_child, function))
            try:
                for result, warnings in parallel(map(job, items)):
                    for level, text in warnings:
                        logger.log(level, "%s", text)
                    yield result
            except Exception as error:
                # Dask, which is optional, has its own class for this.
                if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
                    raise EmotionPerceptionError(
                        "a worker process was killed, as when memory runs out: try fewer --jobs"
                    ) from None
                raise


@cache
def _end_with(parent: int) -> None:
    """Make this worker end when its parent has, which cannot tell it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_S)
        os.kill(os.getpid(), signal.SIGTERM)  # A job cleans up first.
        time.sleep(2 * _WATCH_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _pays(totals_s: list[float], left: int) -> bool:
    """Decide from the time that had been spent after each item so far."""
    # The first item's time goes mostly to imports. Later ones count once they are more than noise.
    count = len(totals_s)
    if count == 1:
        return (totals_s[0] - _IMPORTS_S) * left > _WORTH_WORKERS_S
    spent_s = totals_s[-1] - totals_s[0]
    return spent_s > 0.1 and spent_s / (count - 1) * left > _WORTH_WORKERS_S


def _this_process() -> tuple[str, int]:
    return os.uname().nodename, os.getpid()


def _with_warnings(
    caller: tuple[str, int], is_child: bool, function: Callable[[T], R], item: T
) -> tuple[R, list[tuple[int, str]]]:
    """Bring a worker's warnings home, since it may be on another machine."""
    if _this_process() == caller:
        return function(item), []
    if is_child:
        _end_with(caller[1])
    ours, handler = logging.getLogger("emotion_perception"), BufferingHandler(sys.maxsize)
    thread = threading.get_ident()
    handler.addFilter(lambda record: record.thread == thread)
    ours.addHandler(handler)
    try:
        with exiting_on_signals():
            result = function(item)
        return result, [(each.levelno, each.getMessage()) for each in handler.buffer]
    finally:
        ours.removeHandler(handler)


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
