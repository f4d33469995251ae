"""Publishers of images, which do nothing while nobody subscribes."""

from __future__ import annotations

import array

from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from emotion_perception.nodes.base.managed import ManagedNode
from emotion_perception.tracking.camera import Colour, Intrinsics

_DEPTH = 2
"""Images are large, and only the latest is of use."""


class ImageOutput:
    """A topic of raw images, with JPEGs on `compressed` below it, as in image_transport."""

    def __init__(self, node: ManagedNode, topic: str) -> None:
        self._raw = node.create_publisher(Image, topic, _DEPTH)
        compressed = f"{self._raw.topic_name}/compressed"
        self._compressed = node.create_publisher(CompressedImage, compressed, _DEPTH)

    @property
    def subscribed(self) -> bool:
        return bool(self._raw.get_subscription_count() + self._compressed.get_subscription_count())

    def publish(self, header: Header, colour: Colour) -> None:
        """Send it in each form that has a subscriber."""
        from emotion_perception.tracking.extra import cv2

        if self._raw.get_subscription_count():
            height, width = colour.shape[:2]
            image = Image(header=header, height=height, width=width, encoding="rgb8")
            image.step, image.data = 3 * width, array.array("B", colour.tobytes())
            self._raw.publish(image)
        if self._compressed.get_subscription_count():
            jpeg = cv2.imencode(".jpg", cv2.cvtColor(colour, cv2.COLOR_RGB2BGR))[1]
            compressed = CompressedImage(header=header, format="rgb8; jpeg compressed bgr8")
            compressed.data = array.array("B", jpeg.tobytes())
            self._compressed.publish(compressed)


class CameraOutput:
    """A camera's images, with `camera_info` beside them."""

    def __init__(self, node: ManagedNode, topic: str) -> None:
        self._images = ImageOutput(node, topic)
        beside = f"{topic.rpartition('/')[0]}/camera_info"
        self._info = node.create_publisher(CameraInfo, beside, _DEPTH)

    def publish(self, header: Header, colour: Colour, camera: Intrinsics) -> None:
        """Send both, if the images have a subscriber."""
        if self._images.subscribed:
            k = [camera.fx, 0.0, camera.cx, 0.0, camera.fy, camera.cy, 0.0, 0.0, 1.0]
            info = CameraInfo(header=header, width=camera.width, height=camera.height, k=k)
            self._info.publish(info)
            self._images.publish(header, colour)
