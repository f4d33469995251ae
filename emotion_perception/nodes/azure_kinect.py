"""The azure_kinect node: the official driver's markers to `bodies`, and its colour to `faces`."""

from __future__ import annotations

import dataclasses
from typing import Any

from visualization_msgs.msg import MarkerArray

from emotion_perception.nodes.base.driver import DriverNode, load_tracker
from emotion_perception.nodes.base.managed import Report
from emotion_perception.nodes.inputs.cameras import ImageInput, info_input
from emotion_perception.nodes.inputs.health import Health
from emotion_perception.nodes.inputs.input import Input
from emotion_perception.nodes.presets import NODE_SETTINGS
from emotion_perception.nodes.settings import NONE, AzureSettings
from emotion_perception.settings import Settings
from emotion_perception.tracking.sensors.azure import AzureKinect
from emotion_perception.tracking.settings import TrackerSettings


class AzureKinectNode(DriverNode):
    """Passes the sensor's own skeletons on, and gives each face the id of its body."""

    SETTINGS = NODE_SETTINGS["azure_kinect"]

    def __init__(self, **options: Any) -> None:
        super().__init__("azure_kinect", **options)

    def check(self, settings: Settings) -> None:
        super().check(settings)
        names = settings if isinstance(settings, AzureSettings) else self.parameters[AzureSettings]
        tracker = settings if isinstance(settings, TrackerSettings) else None
        tracker = _in_effect(names, tracker or self.parameters[TrackerSettings])
        if tracker.faces:
            load_tracker(dataclasses.replace(tracker, bodies=False))

    def start(self) -> None:
        names = self.parameters[AzureSettings]
        tracker = _in_effect(names, self.parameters[TrackerSettings])
        kinect = self._kinect = AzureKinect(tracker, self.complain)
        self.offer(tracker.modalities)
        self._markers = Input(self, MarkerArray, names.markers_topic, self._on_markers)
        self._streams = [self._markers]
        if tracker.faces:
            info_input(self, names.info_topic, names.colour_topic, kinect.on_info)
            colour = ImageInput(
                self, names.colour_topic, lambda *image: self.send(kinect.on_colour(*image))
            )
            self._streams.append(colour)
        self._healths = [Health(self, [source]) for source in self._streams]

    def watch(self) -> None:
        self._kinect.adapt(self._streams[-1].counts.dropped)
        if all(source.timed_out for source in self._streams):
            self.end()

    def report(self) -> Report:
        return self.worst(*(health.report(self.people) for health in self._healths))

    def _on_markers(self, message: MarkerArray) -> None:
        self.send(self._kinect.on_markers(message, self._markers.received_ns))


def _in_effect(names: AzureSettings, tracker: TrackerSettings) -> TrackerSettings:
    with_colour = names.colour_topic not in ("", NONE)
    return dataclasses.replace(tracker, faces=tracker.faces and with_colour)


NODE = AzureKinectNode
