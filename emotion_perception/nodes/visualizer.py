"""The visualizer node: a camera's images, points and `people` in, `emotion/image` out."""

from __future__ import annotations

from collections import deque
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from emotion_perception.messages import (
    FRAME_TYPES,
    frame_from_message,
    generated_class,
    people_from_message,
    stamp_from_message,
)
from emotion_perception.msg import People
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import ManagedNode, Report
from emotion_perception.nodes.images import ImageOutput
from emotion_perception.nodes.inputs.cameras import ImageInput, info_input
from emotion_perception.nodes.inputs.input import Input
from emotion_perception.nodes.presets import NODE_SETTINGS
from emotion_perception.nodes.settings import NONE, VisualizerSettings
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.settings import Settings
from emotion_perception.tracking.camera import Intrinsics

_QUEUE = 4
_WAITING_IMAGES = 15
"""This many images wait for their points. The oldest is then drawn with the points there are."""
_ALONE_NS = NS_PER_S // 16
"""Figures alone are drawn at most this often."""


class VisualizerNode(ManagedNode):
    """Listens to its inputs only while its own image has a subscriber."""

    SETTINGS = NODE_SETTINGS["visualizer"]

    def __init__(self, **options: Any) -> None:
        super().__init__("visualizer", **options)
        self._output = ImageOutput(self, topics.IMAGE)
        self._drawing: _Drawing | None = None

    def load(self) -> None:
        from emotion_perception.drawing.scene import warm_up

        warm_up()

    def stop(self) -> None:
        for source in list(self.inputs):
            source.close()
        self._drawing = None

    def apply(self, settings: Settings) -> None:
        self.stop()  # The next tick subscribes anew.

    def tick(self) -> None:
        if not self._output.subscribed:
            self.stop()
        elif self._drawing is None:
            self._drawing = _Drawing(self, self._output)

    def report(self) -> Report:
        if self._drawing is None:
            return DiagnosticStatus.OK, f"idle: nobody subscribes to {topics.IMAGE}", {}
        colour = self._drawing.colour
        if colour and colour.timed_out:
            self.warn("colour", f"No input on {colour.name}: drawing the figures alone")
            return DiagnosticStatus.WARN, f"no input on {colour.name}", {}
        return DiagnosticStatus.OK, "drawing", {}


class _Drawing:
    """The inputs, and all that is remembered of them. Each image is drawn with its own points."""

    def __init__(self, node: ManagedNode, output: ImageOutput) -> None:
        # Late, so that a lack of the tracker's libraries is told in one line.
        from emotion_perception.drawing import scene
        from emotion_perception.tracking.sensors import decoding

        self._node, self._output, self._decoding = node, output, decoding
        self._settings = settings = node.parameters[VisualizerSettings]
        self._scene = scene.Scene()
        self._images: deque[tuple[int, Any]] = deque()
        self._camera: Intrinsics | None = None
        self._alone_ns = -_ALONE_NS
        self.colour: ImageInput | None = None
        if settings.colour_topic not in ("", NONE):
            info_input(node, settings.info_topic, settings.colour_topic, self._on_info)
            self.colour = ImageInput(node, settings.colour_topic, self._on_image)
        Input(node, People, topics.PEOPLE, self._on_people, _QUEUE)
        for modality in MODALITIES:
            kind, handle = (
                generated_class(FRAME_TYPES[modality]),
                partial(self._on_points, modality),
            )
            Input(node, kind, topics.POINTS[modality], handle, _QUEUE)

    def _on_info(self, message: Any) -> None:
        self._camera = self._decoding.decode_intrinsics(message)

    def _on_people(self, message: People) -> None:
        self._scene.caption(people_from_message(message))

    def _on_image(self, message: Any, _received_ns: int) -> None:
        self._images.append((stamp_from_message(message.header.stamp), message))
        if len(self._images) > _WAITING_IMAGES:
            self._draw_on(*self._images.popleft())
        else:
            self._draw_what_is_tracked()

    def _on_points(self, modality: Modality, message: Any) -> None:
        # The segmenter and the classifier report malformed people.
        frame = frame_from_message(message, modality, lambda _cause: None)
        self._scene.see(frame)
        if self.colour and not self.colour.timed_out:
            self._draw_what_is_tracked()
            return
        stamp_ns = self._scene.complete_ns() or frame.stamp_ns
        if abs(stamp_ns - self._alone_ns) >= _ALONE_NS or frame.end_of_stream:
            self._alone_ns = stamp_ns
            header = self._node.build.header(stamp_ns, frame.frame_id)
            self._output.publish(header, self._scene.draw_alone(stamp_ns))

    def _draw_what_is_tracked(self) -> None:
        """Draw the newest image that the points have reached, and drop those before it."""
        if (complete_ns := self._scene.complete_ns()) is None:
            return
        reached = [i for i, (stamp_ns, _) in enumerate(self._images) if stamp_ns <= complete_ns]
        if reached:
            taken = [self._images.popleft() for _ in range(reached[-1] + 1)]
            self._draw_on(*taken[-1])

    def _draw_on(self, stamp_ns: int, message: Any) -> None:
        colour, settings = self._decoding.decode_colour(message), self._settings
        height, width = colour.shape[:2]
        camera = self._camera or Intrinsics.nominal(width, height, settings.view_deg)
        picture = self._scene.draw_on(stamp_ns, colour, camera, settings.image_px)
        self._output.publish(message.header, picture)


NODE = VisualizerNode
