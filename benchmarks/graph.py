"""The nodes on a real graph: latency, CPU share, memory, and the time to the first verdict."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from typing import Any

import numpy as np
from emotion_perception.msg import People

from benchmarks import graph_relay
from benchmarks.graph_sensor import DEMO_FPS, Graph, open_graph, scene, send, stamp_ns
from benchmarks.measuring import duration, within
from benchmarks.tables import line, table
from emotion_perception.messages import stamp_from_message
from emotion_perception.nodes import topics
from emotion_perception.nodes.running.local_graph import stop_node

_LAYOUTS = (("segmenter", "classifier"), ("all_in_one",))
_LATENCY_S = 32
_LOAD_S = 8
_WARM_UP_S = 2


class Feed:
    """Publishes a scene, and times each verdict from just before its frame was published."""

    def __init__(self, graph: Graph, namespace: str = "") -> None:
        self.latencies_s: list[float] = []
        self._sent_s: dict[int, float] = {}
        self._graph = graph
        self._publishers = graph.sensor(namespace)
        graph.listen(People, f"{namespace}/{topics.PEOPLE}", self._on_people)

    def connect(self) -> None:
        """Wait until both topics are heard."""
        self._graph.wait(
            lambda: all(each.get_subscription_count() for each in self._publishers), "the nodes"
        )
        self._graph.spin(1)

    def step(self, frames: list[list[Any]], period_s: float = 1 / DEMO_FPS) -> None:
        """Publish the next frame, and listen for the rest of the period."""
        index, now_s = len(self._sent_s), time.perf_counter()
        self._sent_s[stamp_ns(index)] = now_s
        send(self._publishers, frames[index % len(frames)], stamp_ns(index))
        self._graph.spin(now_s + period_s - time.perf_counter())

    def _on_people(self, message: Any) -> None:
        if any(person.labels for person in message.people):
            sent_s = self._sent_s[stamp_from_message(message.header.stamp)]
            self.latencies_s.append(time.perf_counter() - sent_s)


def latency() -> None:
    """Our nodes and the relay get the same frames in turn, so a busy machine slows both alike."""
    frames = scene(graph_relay.PEOPLE)
    with open_graph() as graph:
        for name in _LAYOUTS[0]:
            graph.start(name)
        for hop in ("first_hop", "second_hop"):
            relay = subprocess.Popen([sys.executable, "-m", graph_relay.__name__, hop])
            graph.stack.callback(stop_node, relay)
        feeds = Feed(graph), Feed(graph, graph_relay.NAMESPACE)
        for feed in feeds:
            feed.connect()
        for seconds in (_WARM_UP_S, _LATENCY_S):
            for feed in feeds:
                feed.latencies_s.clear()
            for _ in range(seconds * DEMO_FPS):
                for feed in feeds:
                    feed.step(frames, 1 / DEMO_FPS / len(feeds))
        dropped = sum(int(graph.report(name)["dropped"]) for name in _LAYOUTS[0])
    if dropped or len(feeds[0].latencies_s) < 0.95 * len(feeds[1].latencies_s):
        raise SystemExit("The nodes dropped frames or gave too few verdicts: is the machine busy?")
    for name, percentile in (("median", 50), ("99th percentile", 99)):
        ours_s, relay_s = (float(np.percentile(f.latencies_s, percentile)) for f in feeds)
        within(f"Points to `people`, six people, {name}", ours_s, "rclpy relay", relay_s, 3)


def load() -> None:
    """Each process's share of a core and its resident memory, at 30 Hz with bodies and faces."""
    table("Process", "Idle", "One person", "Six people")
    for names in _LAYOUTS:
        cells: dict[str, list[str]] = {name: [] for name in names}
        with open_graph() as graph:
            for name in names:
                graph.start(name)
            feed = Feed(graph)
            feed.connect()
            for people in (0, 1, 6):
                frames = scene(people)
                for process in graph.processes.values():
                    process.cpu_percent()
                for _ in range(_LOAD_S * DEMO_FPS):
                    feed.step(frames) if people else graph.spin(1 / DEMO_FPS)
                for name, process in graph.processes.items():
                    megabytes = process.memory_info().rss / 1e6
                    cells[name].append(f"{process.cpu_percent():.1f}%, {megabytes:.0f} MB")
        for name, row in cells.items():
            line(f"`{name}`", *row)


def first_verdict() -> None:
    """From starting `all_in_one`, with a person already in view."""
    table("numba cache", "To the first verdict", "CPU time")
    frames = scene(1)
    with tempfile.TemporaryDirectory() as cache:
        for state in ("cold", "warm"):
            with open_graph() as graph:
                feed, began_s = Feed(graph), time.perf_counter()
                graph.start("all_in_one", env=os.environ | {"NUMBA_CACHE_DIR": cache})
                graph.wait(lambda feed=feed: feed.step(frames) or feed.latencies_s, "a verdict")
                wall_s = time.perf_counter() - began_s
                cpu_s = sum(graph.processes["all_in_one"].cpu_times()[:2])
            line(state, duration(wall_s), duration(cpu_s))


if __name__ == "__main__":
    latency()
    load()
    first_verdict()
