"""What every soak watches: memory, and that each start has its end."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from emotion_perception.msg import Event

from benchmarks.graph_sensor import Graph
from emotion_perception.nodes import topics

SAMPLES = 24
_GROWTH_MB = 2.0
_STARTS = {"left": "entered", "emotion_ended": "emotion_started", "facing_ended": "facing_started"}


def check(passed: bool, text: str) -> bool:
    """Print one finding."""
    print(f"{'ok    ' if passed else 'FAILED'} {text}", flush=True)
    return passed


class MemoryWatch:
    """Samples the memory of a graph's processes."""

    def __init__(self, graph: Graph) -> None:
        self._processes = dict(graph.processes)
        self._sizes_mb: dict[str, list[float]] = {name: [] for name in self._processes}
        self._began_s = time.monotonic()

    def sample(self) -> None:
        for name, process in self._processes.items():
            # Without mapped files, which the kernel takes back at will: that could hide a leak.
            memory = process.memory_info()
            self._sizes_mb[name].append((memory.rss - memory.shared) / 1e6)
        sizes = ", ".join(f"{name} {mb[-1]:.1f} MB" for name, mb in self._sizes_mb.items())
        print(f"At {time.monotonic() - self._began_s:.0f} s: {sizes}", flush=True)

    def check(self, settled: int = 1, level: Callable[[list[float]], float] = max) -> bool:
        """Whether no later run of `settled` samples lies more than 2 MB above the first."""
        results = []
        for name, sizes_mb in self._sizes_mb.items():
            runs = (sizes_mb[start : start + settled] for start in range(0, len(sizes_mb), settled))
            first_mb, *later_mb = map(level, runs)
            text = f"{name}: {first_mb:.1f} MB at first, and at most {max(later_mb):.1f} MB later"
            results.append(check(max(later_mb) - first_mb <= _GROWTH_MB, text))
        return all(results)


class EventLedger:
    """Pairs each end on `emotion/events` with its start."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._open: set[tuple[str, str, str]] = set()
        self._counts: Counter[str] = Counter()
        self._faults = 0
        graph.listen(Event, topics.EVENTS, self._on_event)
        graph.wait(lambda: graph.node.count_publishers(topics.EVENTS), "the events' publisher")
        graph.spin(2)  # For the classifier to learn of us too.

    def check(self) -> bool:
        """Call it once the input has ended."""
        self._graph.spin(10, lambda: not self._open)
        starts = ", ".join(f"{self._counts[kind]} {kind}" for kind in _STARTS.values())
        text = f"{starts}; {len(self._open)} never ended, {self._faults} were out of turn"
        return check(bool(self._counts) and not self._open and not self._faults, text)

    def _on_event(self, event: Any) -> None:
        self._counts[event.event] += 1
        is_end = event.event in _STARTS
        episode = event.person_id, _STARTS.get(event.event, event.event), event.label
        self._faults += is_end != (episode in self._open)
        (self._open.discard if is_end else self._open.add)(episode)
