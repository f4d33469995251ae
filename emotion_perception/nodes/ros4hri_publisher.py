"""The ros4hri_publisher node: `people` in, ROS4HRI's faces, bodies and persons out."""

from __future__ import annotations

from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from emotion_perception.messages.ros4hri import EXPRESSION_TYPE, hri_class
from emotion_perception.nodes.base.managed import ManagedNode, Report
from emotion_perception.nodes.humans import HumansOutput
from emotion_perception.nodes.presets import NODE_SETTINGS


class Ros4hriPublisherNode(ManagedNode):
    """Stands in for ROS4HRI's detectors, its expression recogniser and its person manager."""

    SETTINGS = NODE_SETTINGS["ros4hri_publisher"]

    def __init__(self, **options: Any) -> None:
        super().__init__("ros4hri_publisher", **options)
        self._humans = HumansOutput(self)

    def load(self) -> None:
        hri_class(EXPRESSION_TYPE)

    def start(self) -> None:
        self._humans.start()

    def stop(self) -> None:
        self._humans.forget_everyone()

    def tick(self) -> None:
        self._humans.tick()

    def report(self) -> Report:
        people, source = len(self._humans.last.people), self._humans.input
        if fault := self._humans.fault():
            self.warn("rivals", fault.capitalize())
        elif source.timed_out:
            fault = f"no input on {source.name}"
        level = DiagnosticStatus.WARN if fault else DiagnosticStatus.OK
        return level, fault or ("tracking" if people else "nobody in view"), {"people": people}


NODE = Ros4hriPublisherNode
