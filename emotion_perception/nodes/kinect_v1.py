"""The kinect_v1 node: a Kinect v1 on USB in, `bodies` and `faces` out. No image is published."""

from __future__ import annotations

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from emotion_perception.nodes.base.driver import DriverNode, load_tracker
from emotion_perception.nodes.base.managed import Report
from emotion_perception.nodes.settings import KinectV1Settings
from emotion_perception.settings import Settings
from emotion_perception.tracking.sensors.freenect import Freenect
from emotion_perception.tracking.sensors.kinect_v1 import WAITING, KinectV1, colour_camera
from emotion_perception.tracking.settings import TrackerSettings


class KinectV1Node(DriverNode):
    """Tracks the latest capture, whenever it is free to."""

    SETTINGS = (KinectV1Settings, TrackerSettings)

    def __init__(self, **options: Any) -> None:
        super().__init__("kinect_v1", **options)
        self._captured = self.create_guard_condition(self._on_capture)

    def check(self, settings: Settings) -> None:
        if isinstance(settings, TrackerSettings):
            load_tracker(settings)

    def load(self) -> None:
        self._library = Freenect()
        super().load()

    def start(self) -> None:
        self._tracker = load_tracker(self.parameters[TrackerSettings])
        self.offer(self._tracker.settings.modalities)
        self._handled = self._worst_latency_ns = 0
        self._reported = (time.monotonic(), 0, 0)
        self._told = WAITING
        serial = self.parameters[KinectV1Settings].serial
        self._kinect = KinectV1(self._library, serial, self._captured.trigger)

    def stop(self) -> None:
        self._kinect.close()
        self.end()

    def watch(self) -> None:
        fault = self._kinect.fault
        if fault != self._told:
            self._told = fault
            if fault:
                self.get_logger().error(f"{fault[0].upper()}{fault[1:]}. Trying again each second")
            else:
                self.get_logger().info("The Kinect v1 is sending images")
        if fault:
            self._tracker.reset()
            self.end()

    def report(self) -> Report:
        then_s, handled, dropped = self._reported
        self._reported = (time.monotonic(), self._handled, self._kinect.dropped)
        values: dict[str, object] = {
            "rate_hz": f"{(self._handled - handled) / (self._reported[0] - then_s):.1f}",
            "people": self.people,
            "handled": self._handled,
            "dropped": self._kinect.dropped,
            "latency_ms": f"{self._worst_latency_ns / 1e6:.1f}",
            "connections": self._kinect.connections,
        }
        self._worst_latency_ns = 0
        if fault := self._kinect.fault:
            level = DiagnosticStatus.WARN if fault == WAITING else DiagnosticStatus.ERROR
            return level, fault, values
        if self._kinect.dropped > dropped:
            return DiagnosticStatus.WARN, "overloaded: dropping images", values
        return DiagnosticStatus.OK, "tracking" if self.people else "nobody in view", values

    def _on_capture(self) -> None:
        if not (self.active and (capture := self._kinect.take())):
            return
        received_ns, colour, depth = capture
        settings = self.parameters[KinectV1Settings]
        stamp_ns = max(self.now_ns() - (time.monotonic_ns() - received_ns), 0)
        camera = colour_camera(settings.focal_px)
        self.send(self._tracker.step(stamp_ns, colour, depth, camera, settings.frame_id))
        self._handled += 1
        self._worst_latency_ns = max(self._worst_latency_ns, time.monotonic_ns() - received_ns)


NODE = KinectV1Node
