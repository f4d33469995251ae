"""A day of points at full speed, with malformed messages and nodes that are killed."""

from __future__ import annotations

import array
import copy
import math
import random
import time
from collections import Counter
from typing import Any

from emotion_perception.msg import Emotion, Segments

from benchmarks.graph_sensor import Graph, open_graph, scene, send, stamp_ns
from benchmarks.soak.checks import SAMPLES, EventLedger, MemoryWatch, check
from emotion_perception.messages import stamp_from_message
from emotion_perception.nodes import topics
from emotion_perception.points.frames import NS_PER_S

NODES = ("segmenter", "classifier")
FATES = ("handled", "dropped", "skipped")
COUNTS = (*FATES, "skipped_people")

_BAD_SHARE = 0.01
_FAULTS = (
    ("positions", array.array("f", [0.5] * 9)),
    ("positions", array.array("f", [0.5] * 76)),
    ("confidences", array.array("f", [1.0])),
    ("layout", "kinect_v9"),
    ("space", "inches"),
    ("id", "x" * 1000),
)
_ID_S = 2
_AHEAD_FRAMES = 100
"""The sensor stays this close to the verdicts, which is well within the queues' depth."""


class Sensor:
    """Someone with a body and a face, whose id keeps changing. Some messages are malformed."""

    def __init__(self, graph: Graph, fps: int) -> None:
        self.frames = 0
        self.sent: Counter[str] = Counter()
        """Messages from anyone, by the node that hears them, like `bad`."""
        self.bad: Counter[str] = Counter()
        self.verdicts = 0
        self.unsound = 0
        self.fused_ns = 0
        """The stamp of the latest verdict that needed both nodes."""
        self.present: set[str] = set()
        self._graph, self._fps = graph, fps
        self._scene = scene(1, fps)
        self._random = random.Random(0)
        self._answered_ns = 0
        self._publishers = graph.sensor()
        graph.listen(Emotion, topics.EMOTION, self._on_emotion)
        graph.node.create_subscription(
            Segments, topics.SEGMENTS, self._on_segments, topics.DEPTH, raw=True
        )

    @property
    def stamp_ns(self) -> int:
        """Of the next frame."""
        return stamp_ns(self.frames, self._fps)

    def step(self) -> None:
        """Publish the next frame."""
        messages = list(self._scene[self.frames % len(self._scene)])
        for index, node in enumerate(NODES):
            messages[index].people[0].id = str(self.frames // (_ID_S * self._fps))
            if self._random.random() < _BAD_SHARE:
                messages[index] = copy.deepcopy(messages[index])
                setattr(messages[index].people[0], *self._random.choice(_FAULTS))
                self.bad[node] += 1
        send(self._publishers, messages, self.stamp_ns)
        self.sent.update(NODES)
        self.frames += 1

    def run(self, frames: int) -> None:
        """Publish as fast as verdicts come back."""
        ahead_ns = _AHEAD_FRAMES * NS_PER_S // self._fps
        for _ in range(frames):
            lead_ns = self.stamp_ns - self._answered_ns
            if lead_ns > 2 * ahead_ns:
                raise SystemExit(f"FAILED verdicts have stopped, at frame {self.frames}")
            if lead_ns > ahead_ns:
                # Not for ever: a node that was held up has dropped the frames under way.
                self._graph.spin(1, lambda: self.stamp_ns - self._answered_ns < ahead_ns / 2)
            self.step()

    def run_until_fused(self) -> None:
        """Publish at a sensor's pace, whoever listens, until both nodes work together."""
        since_ns = self.stamp_ns

        def resumed() -> bool:
            self.step()
            return self._graph.spin(1 / 30, lambda: self.fused_ns > since_ns + 5 * NS_PER_S)

        self._graph.wait(resumed, "a fused verdict")

    def _on_segments(self, _: bytes) -> None:
        self.sent["classifier"] += 1

    def _on_emotion(self, emotion: Any) -> None:
        self.verdicts += 1
        self.unsound += not math.isclose(sum(emotion.probabilities), 1, abs_tol=1e-3)
        self._answered_ns = stamp_from_message(emotion.header.stamp)
        if emotion.source == "fused":
            self.fused_ns = self._answered_ns
        (self.present.add if emotion.tracked else self.present.discard)(emotion.person_id)


def tallies(graph: Graph) -> dict[str, Counter[str]]:
    """What became of each node's messages, once they are through and the streams have ended."""
    graph.wait(lambda: all(graph.report(n)["people"] == "0" for n in NODES), "an empty view")
    graph.spin(1)
    reports = {name: graph.report(name) for name in NODES}
    return {name: Counter({f: int(reports[name][f]) for f in COUNTS}) for name in NODES}


def restart_each(graph: Graph, sensor: Sensor) -> None:
    """Kill each node in mid-stream. `Graph.wait` ends the soak unless verdicts resume."""
    for name in NODES:
        sensor.run(10 * _AHEAD_FRAMES)
        graph.processes[name].kill()
        began_s = time.monotonic()
        graph.start(name)
        sensor.run_until_fused()
        check(True, f"{name} killed: fused verdicts again after {time.monotonic() - began_s:.1f} s")


def restart_driver(graph: Graph, sensor: Sensor) -> None:
    """Let `replay` take the sensor's place, and kill it. Its person must go, and come back."""
    for _ in range(2):
        sensor.fused_ns, began_s = 0, time.monotonic()
        graph.start("replay", {"input": "demo", "loop": True, "rate": 4})
        graph.wait(lambda: sensor.fused_ns and sensor.present, "a fused verdict from replay")
        resumed_s = time.monotonic() - began_s
        graph.processes["replay"].kill()
        graph.wait(lambda: not sensor.present, "the killed replay's person to be gone")
    check(True, f"replay killed: fused verdicts again after {resumed_s:.1f} s")


def endure(graph: Graph, sensor: Sensor, frames: int) -> bool:
    """Run the same two processes for this many frames, and check their memory and accounts."""
    before = tallies(graph)
    sensor.sent.clear()
    sensor.bad.clear()
    sensor.present.clear()  # A killed classifier says no goodbyes.
    events, memory, fused = EventLedger(graph), MemoryWatch(graph), True
    for _ in range(SAMPLES):
        since_ns = sensor.stamp_ns
        sensor.run(frames // SAMPLES)
        fused &= sensor.fused_ns > since_ns
        memory.sample()
    after, sent = tallies(graph), sensor.sent

    results = [
        check(fused, f"fused verdicts throughout: {sensor.verdicts} verdicts in all"),
        check(not sensor.unsound, f"{sensor.unsound} whose probabilities do not sum to 1"),
        check(not sensor.present, f"{len(sensor.present)} people never announced as gone"),
        events.check(),
        memory.check(),
    ]
    for name in NODES:
        tally = after[name] - before[name]
        fates = ", ".join(f"{tally[fate]} {fate}" for fate in FATES)
        # A late message is dropped unread.
        excused = sensor.bad[name] - tally["skipped"] - tally["skipped_people"]
        counted = sum(tally[fate] for fate in FATES)
        results += [
            check(counted == sent[name], f"{name}: {sent[name]} sent, {fates}"),
            check(0 <= excused <= tally["dropped"], f"{name}: {sensor.bad[name]} were malformed"),
        ]
    return all(results)


def soak(hours: float, fps: int) -> bool:
    """Return whether every check passed."""
    with open_graph() as graph:
        for name in NODES:
            graph.start(name)
        sensor = Sensor(graph, fps)
        sensor.run_until_fused()
        restart_each(graph, sensor)
        passed = endure(graph, sensor, round(hours * 3600 * fps))
        restart_driver(graph, sensor)
        return passed
