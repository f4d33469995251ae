"""A camera's messages in, frames out: all that a node or a bag's reader has to call."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from emotion_perception.errors import InputError
from emotion_perception.messages import stamp_from_message
from emotion_perception.points.frames import Frame
from emotion_perception.tracking.camera import Colour, Depth, Intrinsics, check_depth
from emotion_perception.tracking.sensors.decoding import (
    decode_colour,
    decode_depth,
    decode_intrinsics,
)
from emotion_perception.tracking.sensors.pairing import Pairer
from emotion_perception.tracking.sensors.topics import is_rectified, is_registered
from emotion_perception.tracking.tracker import Tracker

logger = logging.getLogger(__name__)


class RgbdCamera:
    """Pairs, thins, decodes and tracks. A bad message is reported to `warn`, and never raises.

    `received_ns` stands in for a stamp that the driver left at zero. `colour_topic` tells
    whether the images are rectified. Given `depth_topic`, only depth that seems registered is used.
    """

    def __init__(
        self,
        tracker: Tracker,
        expect_depth: bool = True,
        warn: Callable[[str], object] = logger.warning,
        colour_topic: str = "",
        depth_topic: str = "",
    ) -> None:
        self.tracker = tracker
        self.skipped = 0
        """How many colour images could not be read."""
        self._pairer: Pairer[Any] = Pairer(expect_depth)
        self._intrinsics: Intrinsics | None = None
        self._warn = warn
        self._colour_topic, self._depth_topic = colour_topic, depth_topic

    def on_colour(self, message: Any, received_ns: int) -> list[Frame]:
        """Take an Image or CompressedImage. Return the frames that are now ready."""
        return self._track(self._pairer.add_colour(self._stamp(message, received_ns), message))

    def on_depth(self, message: Any, received_ns: int) -> list[Frame]:
        """Take an Image or CompressedImage of registered depth. Return the frames now ready."""
        return self._track(self._pairer.add_depth(self._stamp(message, received_ns), message))

    def on_info(self, message: Any) -> None:
        """Take the colour camera's CameraInfo."""
        try:
            self._intrinsics = decode_intrinsics(message, is_rectified(self._colour_topic))
        except InputError as error:
            self._warn(f"skipped a CameraInfo: {error}")

    def flush(self) -> list[Frame]:
        """Track the images that still wait for depth, when the input has ended or stopped."""
        return self._track(self._pairer.flush())

    def _stamp(self, message: Any, received_ns: int) -> int:
        try:
            return stamp_from_message(message.header.stamp) or received_ns
        except InputError as error:
            self._warn(f"took an image's time of receipt: {error}")
            return received_ns

    def _track(self, pairs: list[tuple[int, Any, Any]]) -> list[Frame]:
        frames = []
        for stamp_ns, colour_message, depth_message in pairs:
            if not self.tracker.throttle.wants(stamp_ns):
                continue
            try:
                colour = decode_colour(colour_message)
            except InputError as error:
                self.skipped += 1
                self._warn(f"skipped a colour image: {error}")
                continue
            frame_id = colour_message.header.frame_id
            depth = None if depth_message is None else self._depth(depth_message, colour, frame_id)
            frames += self.tracker.step(stamp_ns, colour, depth, self._intrinsics, frame_id)
        return frames

    def _depth(self, message: Any, colour: Colour, colour_frame: str) -> Depth | None:
        topic, frame = self._depth_topic, message.header.frame_id
        try:
            if topic and not is_registered(topic, frame, self._colour_topic, colour_frame):
                raise InputError(
                    f"{topic} has the frame {frame[:80]!r} and the colour {colour_frame[:80]!r}, "
                    "so it does not seem registered. Turn on the driver's registration (Orbbec: "
                    "depth_registration) or, if that is on, set trust_depth to true"
                )
            if self._intrinsics is None:
                raise InputError("no calibrated CameraInfo has come")
            depth = decode_depth(message)
            check_depth(depth, colour)
        except InputError as error:
            self._warn(f"went on without depth: {error}")
            return None
        return depth
