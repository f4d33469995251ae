"""A constructed sensor on a private ROS graph, with our nodes as its child processes."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor

from emotion_perception.messages import FRAME_TYPES, MessageBuilder, generated_class
from emotion_perception.nodes import topics
from emotion_perception.nodes.running.local_graph import private_domain, start_node, stop_node
from emotion_perception.points.demo import demo_frames
from emotion_perception.points.frames import NS_PER_S, Frame, TrackedPoints
from emotion_perception.points.names import MODALITIES

DEMO_FPS = 30
TIMEOUT_S = 300.0

build = MessageBuilder()


def scene(people: int, fps: int = DEMO_FPS) -> list[list[Any]]:
    """A loop of (bodies, faces) messages, in which puppets act out of step with each other."""
    frames = list(demo_frames())
    acts = {name: [f.people[0] for f in frames if f.modality == name] for name in MODALITIES}

    def message(act: list[TrackedPoints], index: int) -> Any:
        poses = [act[(index + 71 * slot) % len(act)] for slot in range(people)]
        row = tuple(
            TrackedPoints(str(slot), p.layout, p.space, p.positions + np.float32((slot, 0, 0)))
            for slot, p in enumerate(poses)
        )
        return build.frame(Frame(act[0].layout.modality, 0, row, "camera"))

    indices = range(0, len(acts["body"]), DEMO_FPS // fps)
    return [[message(act, index) for act in acts.values()] for index in indices]


def stamp_ns(index: int, fps: int = DEMO_FPS) -> int:
    """The stamp of a frame."""
    return NS_PER_S + index * NS_PER_S // fps


@contextmanager
def open_graph() -> Iterator[Graph]:
    """A graph that stays on this machine. Its processes end with it."""
    with private_domain(), ExitStack() as stack:
        rclpy.init(args=[])
        stack.callback(rclpy.shutdown)
        yield Graph(stack)


class Graph:
    """One node of our own, and the processes that it watches."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.node = rclpy.create_node("sensor", start_parameter_services=False, enable_rosout=False)
        stack.callback(self.node.destroy_node)
        self.processes: dict[str, psutil.Process] = {}
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._reports: dict[str, dict[str, str]] = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def start(self, name: str, parameters: dict[str, Any] | None = None, **options: Any) -> None:
        """Start one of our executables."""
        process = start_node(name, parameters or {}, "--log-level", "error", **options)
        self.stack.callback(stop_node, process)
        self.processes[name] = psutil.Process(process.pid)

    def listen(self, message_type: Any, topic: str, callback: Callable[[Any], None]) -> None:
        """Subscribe, with the nodes' own depth."""
        self.node.create_subscription(message_type, topic, callback, topics.DEPTH)

    def sensor(self, namespace: str = "") -> list[Any]:
        """The publishers of bodies and faces."""
        return [
            self.node.create_publisher(
                generated_class(FRAME_TYPES[modality]), f"{namespace}/{topic}", topics.DEPTH
            )
            for modality, topic in topics.POINTS.items()
        ]

    def spin(self, seconds: float, until: Callable[[], Any] = lambda: False) -> bool:
        """Take messages for this long, or `until` something is true. Return whether it is."""
        end_s = time.monotonic() + seconds
        while not until() and (left_s := end_s - time.monotonic()) > 0:
            self._executor.spin_once(min(left_s, 0.05))
        return bool(until())

    def wait(self, until: Callable[[], Any], what: str) -> None:
        """Take messages `until` something is true, which it must become."""
        if not self.spin(TIMEOUT_S, until):
            raise SystemExit(f"Gave up after {TIMEOUT_S:g} s of waiting for {what}")

    def report(self, name: str) -> dict[str, str]:
        """The values of a node's next diagnostic while it is active."""
        self._reports.pop(name, None)
        self.wait(lambda: self._reports.get(name), f"a diagnostic from the {name}")
        return self._reports[name]

    def _on_diagnostics(self, message: Any) -> None:
        for status in message.status:
            self._reports[status.name.partition(":")[0]] = {v.key: v.value for v in status.values}


def send(publishers: list[Any], messages: list[Any], stamp: int) -> None:
    """Publish one frame's bodies and faces."""
    for publisher, message in zip(publishers, messages, strict=True):
        message.header.stamp = build.time(stamp)
        publisher.publish(message)
