"""The rgbd_tracker node: a camera's images in, `bodies` and `faces` out."""

from __future__ import annotations

from typing import Any

from emotion_perception.nodes.base.driver import DriverNode, load_tracker
from emotion_perception.nodes.base.managed import Report
from emotion_perception.nodes.inputs.cameras import ImageInput, info_input
from emotion_perception.nodes.inputs.health import Health
from emotion_perception.nodes.inputs.input import Input
from emotion_perception.nodes.presets import NODE_SETTINGS
from emotion_perception.nodes.settings import NONE, RgbdSettings
from emotion_perception.settings import Settings
from emotion_perception.tracking.settings import TrackerSettings


class RgbdTrackerNode(DriverNode):
    """Tracks the people in a camera's colour images, and places them by its depth."""

    SETTINGS = NODE_SETTINGS["rgbd_tracker"]

    def __init__(self, **options: Any) -> None:
        super().__init__("rgbd_tracker", **options)

    def check(self, settings: Settings) -> None:
        super().check(settings)
        if isinstance(settings, TrackerSettings):
            load_tracker(settings)

    def start(self) -> None:
        names, tracker = self.parameters[RgbdSettings], self.parameters[TrackerSettings]
        from emotion_perception.tracking.sensors.rgbd import RgbdCamera

        with_depth = names.depth_topic not in ("", NONE)
        camera = self._camera = RgbdCamera(
            load_tracker(tracker),
            with_depth,
            self.complain,
            names.colour_topic,
            "" if names.trust_depth else names.depth_topic,
        )
        self.offer(tracker.modalities)
        self._info = info_input(self, names.info_topic, names.colour_topic, camera.on_info)
        self._colour = ImageInput(
            self, names.colour_topic, lambda *image: self.send(camera.on_colour(*image))
        )
        images: list[Input] = [self._colour]
        if with_depth:
            images.append(
                ImageInput(
                    self, names.depth_topic, lambda *image: self.send(camera.on_depth(*image)), ""
                )
            )
        self._healths = [Health(self, [source]) for source in images]
        self._info_health = Health(self, [self._info]) if with_depth else None

    def watch(self) -> None:
        self._camera.tracker.throttle.adapt(self._colour.counts.dropped)
        if self._colour.timed_out:
            self.send(self._camera.flush())
            self._camera.tracker.end_tracks()
            self.end()

    def report(self) -> Report:
        # One CameraInfo is enough, and only depth needs it.
        info = [self._info_health] if self._info_health and not self._info.counts.handled else []
        tracker = self._camera.tracker
        more = {
            "unreadable": self._camera.skipped,
            "bad_stamps": tracker.dropped,
            "rate_limit_hz": round(tracker.throttle.rate_hz, 1),
        }
        return self.worst(*(each.report(self.people, **more) for each in self._healths + info))


NODE = RgbdTrackerNode
