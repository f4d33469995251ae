"""Inputs of frames and segments. Bad stamps are replaced, and a stream that stops is ended."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from std_msgs.msg import UInt64

from emotion_perception.messages import (
    FRAME_TYPES,
    SEGMENTS_TYPE,
    frame_from_message,
    generated_class,
    segments_from_message,
)
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import ManagedNode
from emotion_perception.nodes.inputs.input import Input
from emotion_perception.nodes.inputs.transforms import TransformInput
from emotion_perception.nodes.settings import InputSettings
from emotion_perception.pipeline.results import Segments
from emotion_perception.points.frames import Frame, ends_of
from emotion_perception.points.names import Modality

T = TypeVar("T", Frame, Segments)

_REPLAY_GRACE_S = 2.0
"""Extra time before a silent replay is ended: a false end would change its results."""


class StreamInput(Input, Generic[T]):
    """Delivers each message as one of our types, and an end of stream when messages stop."""

    GRACE_S = 0.0
    """Added to `input_timeout_s`."""
    DEPTH = topics.DEPTH

    def __init__(
        self, node: ManagedNode, type_name: str, topic: str, deliver: Callable[[T], None]
    ) -> None:
        super().__init__(node, generated_class(type_name), topic, self._on_item, self.DEPTH)
        self._deliver: Callable[[T], None] = deliver
        self._last: T | None = None
        self._replay = node.create_subscription(UInt64, topics.REPLAYING, self._on_replaying, 1)

    def tick(self) -> None:
        """Also end the stream if it has timed out."""
        super().tick()
        timeout_s = self._node.parameters[InputSettings].input_timeout_s + self.GRACE_S
        if self._last and self.silent_s > timeout_s + _REPLAY_GRACE_S * bool(self._last.sequence):
            self._end()

    def close(self) -> None:
        """Also end the stream."""
        super().close()
        self._node.destroy_subscription(self._replay)
        self._end()

    def _read(self, message: Any) -> T:
        raise NotImplementedError

    def _end_after(self, last: T) -> T:
        raise NotImplementedError

    def _on_item(self, message: Any) -> None:
        item = self._read(message)
        self._last = None if item.end_of_stream else item
        self._deliver(item)

    def _on_replaying(self, _: UInt64) -> None:
        # A replay that waits for the classifier, or is in a gap of its recording, has not died.
        if self._last.sequence if self._last else self.publishers:
            self.silent_s = 0.0

    def _end(self) -> None:
        last, self._last = self._last, None
        if last:
            self._deliver(self._end_after(last))


class FrameStream(StreamInput[Frame]):
    """`bodies` or `faces`. Live bodies get their `up` from tf. A replay's bring their own."""

    def __init__(
        self, node: ManagedNode, modality: Modality, deliver: Callable[[Frame], None]
    ) -> None:
        super().__init__(node, FRAME_TYPES[modality], topics.POINTS[modality], deliver)
        self._modality = modality
        self._transforms = TransformInput(node) if modality == "body" else None

    def _read(self, message: Any) -> Frame:
        frame = frame_from_message(message, self._modality, self.skip_person)
        if frame.end_of_stream:
            frame.stamp_ns = max(frame.stamp_ns, self._last.stamp_ns if self._last else 0)
        elif not frame.sequence:
            frame.stamp_ns = self.usable_stamp_ns(frame.stamp_ns)
            if self._transforms:
                return self._transforms.tree.with_up(frame)
        return frame

    def _end_after(self, last: Frame) -> Frame:
        return ends_of([last])[0]


class SegmentStream(StreamInput[Segments]):
    """`segments`."""

    # When the sensor dies, the segmenter's own end must come first: it closes the movements.
    GRACE_S = 1.0

    def __init__(self, node: ManagedNode, deliver: Callable[[Segments], None]) -> None:
        super().__init__(node, SEGMENTS_TYPE, topics.SEGMENTS, deliver)

    def _read(self, message: Any) -> Segments:
        return segments_from_message(message, self.skip_person)

    def _end_after(self, last: Segments) -> Segments:
        return Segments(last.stamp_ns, {}, [], last.frame_id, end_of_stream=True)
