"""A camera's topics as inputs."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from emotion_perception.messages import stamp_from_message
from emotion_perception.nodes.base.managed import ManagedNode
from emotion_perception.nodes.inputs.input import Input

_QUEUE = 2
"""Images are large and soon stale. Those that a newer one pushes out are counted as dropped."""

_TYPES = {f"sensor_msgs/msg/{kind.__name__}": kind for kind in (Image, CompressedImage)}


class ImageInput(Input):
    """Raw or compressed, as its publisher has it. `handle` gets each image with a usable header."""

    def __init__(
        self,
        node: ManagedNode,
        topic: str,
        handle: Callable[[Any, int], None],
        default_frame: str = "camera",
    ) -> None:
        self._deliver, self._default_frame = handle, default_frame
        kind = _published_type(node, topic) or Image
        super().__init__(node, kind, topic, self._on_image, _QUEUE)

    def tick(self) -> None:
        """Also follow the publisher's type."""
        if not self.publishers:
            kind = _published_type(self._node, self._topic)
            if kind and kind is not self.message_type:
                self.message_type = kind
                self.resubscribe()
        super().tick()

    def _on_image(self, message: Any) -> None:
        header, received_ns = message.header, self.received_ns
        stamp_ns = self.usable_stamp_ns(stamp_from_message(header.stamp))
        message.header = self._node.build.header(stamp_ns, header.frame_id or self._default_frame)
        self._deliver(message, received_ns)


def info_input(
    node: ManagedNode, topic: str, colour_topic: str, handle: Callable[[Any], None]
) -> Input:
    """Subscribe to a `CameraInfo`: by default beside the colour, as in image_transport.

    Call this before subscribing to the images, so that it is also handled before them.
    """
    beside = re.sub("[^/]+(/compressed)?$", "camera_info", node.resolve_topic_name(colour_topic))
    return Input(node, CameraInfo, topic or beside, handle, 1)


def _published_type(node: ManagedNode, topic: str) -> Any:
    publishers = node.get_publishers_info_by_topic(topic)
    return _TYPES.get(publishers[0].topic_type) if publishers else None
