"""Bags of the RealSense Viewer, whose depth is not registered: it is, here, by their calibration.

The Viewer gives every image one `frame_id`, which is the number of its own format.
"""

from __future__ import annotations

import dataclasses
import re
from typing import Any

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.recordings.bags.playback import first_message
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.tracking.camera import Intrinsics

_IMAGES = re.compile(r"(/device_\d+/sensor_\d+)/\w+/image/data")
_USUAL_UNIT_M = 0.001
_COARSER = 0.9
"""Registered pixels are a little larger than the depth camera's, so that none is left empty."""


def is_viewers(topic: str) -> bool:
    """Whether the RealSense Viewer or librealsense's recorder wrote these images."""
    return bool(_IMAGES.fullmatch(topic))


def info_topic(images: str) -> str:
    """Where the Viewer keeps a stream's CameraInfo."""
    return images.removesuffix("image/data") + "info/camera_info"


class DepthRegistration:
    """Moves a Viewer's depth images into its colour camera's view."""

    def __init__(self, bag: Bag, colour: str, depth: str) -> None:
        """Raises `InputError` if the bag lacks either camera's intrinsics."""
        self._depth, full = _intrinsics(bag, depth), _intrinsics(bag, colour)
        scale = min(1.0, _COARSER * self._depth.fx / full.fx)
        self._colour = full.resized(round(full.width * scale), round(full.height * scale))
        self._to_colour = _extrinsics(bag, colour) @ np.linalg.inv(_extrinsics(bag, depth))
        unit = first_message(bag, f"{depth.rsplit('/', 3)[0]}/option/Depth Units/value")
        self._unit_m = unit.data if unit else _USUAL_UNIT_M

    def registered(self, message: Any) -> Any:
        """The same `Image`, in metres, as the colour camera would have measured it."""
        from emotion_perception.tracking.sensors.decoding import decode_depth

        raw, target = decode_depth(message), self._colour
        source = self._depth.resized(raw.shape[1], raw.shape[0])
        rows, columns = np.nonzero(raw > 0)
        unit_m = getattr(message, "depth_units", 0) or self._unit_m
        z = raw[rows, columns] * np.float32(unit_m if raw.dtype == np.uint16 else 1)
        rays = (columns - source.cx) / source.fx, (rows - source.cy) / source.fy
        x, y, z = (z * (a * rays[0] + b * rays[1] + c) + d for a, b, c, d in self._to_colour[:3])
        with np.errstate(all="ignore"):
            u, v = np.rint(x / z * target.fx + target.cx), np.rint(y / z * target.fy + target.cy)
        seen = (z > 0) & (u >= 0) & (u < target.width) & (v >= 0) & (v < target.height)
        metres = np.full(target.height * target.width, np.inf, np.float32)
        pixels = (v * target.width + u)[seen].astype(np.intp)
        np.minimum.at(metres, pixels, z[seen].astype(np.float32))  # The nearest hides the others.
        metres[np.isinf(metres)] = np.nan
        return dataclasses.replace(
            message,
            **{"width": target.width, "height": target.height, "step": 4 * target.width},
            **{"encoding": "32FC1", "is_bigendian": 0, "data": metres.astype("<f4").view(np.uint8)},
        )


def _intrinsics(bag: Bag, images: str) -> Intrinsics:
    from emotion_perception.tracking.sensors.decoding import decode_intrinsics

    info = first_message(bag, info_topic(images))
    if info is None or (intrinsics := decode_intrinsics(info)) is None:
        raise InputError(f"{info_topic(images)} is missing or empty")
    return intrinsics


def _extrinsics(bag: Bag, images: str) -> Any:
    """(4, 4), from the device's reference stream to this one. Without it, a few cm are lost."""
    from scipy.spatial.transform import Rotation  # Late, as every bag loads this module.

    matrix, prefix = np.eye(4), images.removesuffix("image/data") + "tf/"
    topic = next((topic for topic in bag.topics if topic.startswith(prefix)), "")
    if (transform := first_message(bag, topic)) is not None:
        turn, shift = transform.rotation, transform.translation
        if 0.9 < np.linalg.norm(quaternion := (turn.x, turn.y, turn.z, turn.w)) < 1.1:
            # Since 2019, librealsense reads its matrix by rows and so writes the inverse.
            is_newer = hasattr(first_message(bag, images), "depth_units")
            rotation = Rotation.from_quat(quaternion)
            matrix[:3, :3] = (rotation.inv() if is_newer else rotation).as_matrix()
        matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix
