"""Time two ways of doing one job in the same run, and print their ratio."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from benchmarks.tables import line


def best_times(
    *jobs: Callable[[], Any],
    seconds: float = 1.5,
    least_rounds: int = 3,
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """Each job's shortest time. They take turns, so that a busy machine slows all alike."""
    for job in jobs:
        job()  # compile, and fill the caches
    best = [float("inf")] * len(jobs)
    rounds, began = 0, time.perf_counter()
    while rounds < least_rounds or time.perf_counter() - began < seconds:
        rounds += 1
        for index, job in enumerate(jobs):
            start = clock()
            job()
            best[index] = min(best[index], clock() - start)
    return best


def duration(seconds: float) -> str:
    """With three digits, in a unit that suits."""
    size, unit = next(pair for pair in ((1, "s"), (1e-3, "ms"), (0, "us")) if seconds >= pair[0])
    return f"{seconds / (size or 1e-6):.3g} {unit}"


def faster(work: str, ours_s: float, peer: str, peer_s: float, target: float) -> None:
    """Report a job in which we should be `target` times as fast as the peer."""
    ratio = peer_s / ours_s
    _row(work, ours_s, peer, peer_s, f"{ratio:.1f}x as fast", f"{target:g}x", ratio >= target)


def within(work: str, ours_s: float, floor: str, floor_s: float, target: float) -> None:
    """Report a job that should take at most `target` times as long as its unavoidable part."""
    ratio = ours_s / floor_s
    _row(work, ours_s, floor, floor_s, f"{ratio:.1f}x as long", f"{target:g}x", ratio <= target)


def _row(
    work: str, ours_s: float, peer: str, peer_s: float, ratio: str, target: str, met: bool
) -> None:
    against = f"{peer}: {duration(peer_s)}"
    line(work, duration(ours_s), against, ratio, target if met else f"{target}, missed")
