"""Our expression network: from a face's pixels to a short vector, `TrackedPoints.embedding`."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.extra import cv2, litert
from emotion_perception.tracking.networks.mesh import LEFT_EYE, RIGHT_EYE
from emotion_perception.tracking.networks.network import sigmoid
from emotion_perception.tracking.networks.regions import Region, heading_rad

WEIGHTS = Path(__file__).with_name("expression.tflite")

DETAIL_PX = 48
"""The side of the training images. The network never sees a face in more detail."""

_SIDE_PER_RADIUS = 3.1
_RAISE_PER_SIDE = 0.04
_MIN_CONTRAST = 2.0
"""In grey levels. Anything fainter is noise, and is not magnified."""

_MAX_OVERSAMPLING = 4

_COVER_MARGIN = 3.0
"""In log odds. The network learned from drawn hands and masks, and is less sure of real ones."""

_SIDE_PX = (16.0, 24.0)
_TURN_DEG = (50.0, 40.0)
"""Visibility is 0 at the first value of each pair, and unimpaired from the second on.

The mesh understates a turn: a full profile measures about 50 degrees.
"""

_RIGHT_EDGE, _LEFT_EDGE, _FOREHEAD, _CHIN = 234, 454, 10, 152


class ExpressionNetwork:
    """The network, loaded once. It is not to be shared between threads."""

    def __init__(self, weights: Path = WEIGHTS) -> None:
        self._interpreter = litert.Interpreter(model_content=weights.read_bytes(), num_threads=1)
        self._interpreter.allocate_tensors()
        (crop,) = self._interpreter.get_input_details()
        (output,) = self._interpreter.get_output_details()
        self._size, self._input, self._output = crop["shape"][1], crop["index"], output["index"]

    def embed(self, image: Colour, mesh: Points, *, both_ways: bool = False) -> Points:
        """The embedding of the face at a mesh (468, 3) in an RGB image's pixels.

        With `both_ways`, it is averaged with that of the mirror image, at twice the cost.
        """
        region = face_region(mesh)
        crop = standardised(_grey_crop(image, region, self._size))
        embedding = (
            (self._run(crop) + self._run(crop[:, ::-1])) / 2 if both_ways else self._run(crop)
        )
        large, frontal = _ramp(region.side, *_SIDE_PX), _ramp(turn_deg(mesh), *_TURN_DEG)
        embedding[0] = sigmoid(embedding[0] - _COVER_MARGIN) * large * frontal
        return embedding

    def _run(self, crop: Points) -> Points:
        self._interpreter.set_tensor(self._input, np.ascontiguousarray(crop[None, ..., None]))
        self._interpreter.invoke()
        return np.asarray(self._interpreter.get_tensor(self._output)).ravel()


def face_region(mesh: Points) -> Region:
    """The upright square from forehead to chin, for a mesh (468, 3) in an image's pixels."""
    centre = mesh.mean(axis=0)
    # Taken in 3D, the size stays the same when the head turns.
    side = _SIDE_PER_RADIUS * math.sqrt(np.square(mesh - centre).sum() / len(mesh))
    angle_rad = heading_rad(mesh[RIGHT_EYE], mesh[LEFT_EYE])
    up = _RAISE_PER_SIDE * side
    x, y = centre[0] + up * math.sin(angle_rad), centre[1] - up * math.cos(angle_rad)
    return Region(float(x), float(y), side, angle_rad)


def standardised(crop: NDArray[np.uint8]) -> Points:
    """A grey crop (size, size), with the mean and the contrast of its middle taken out."""
    margin = len(crop) // 6
    mean, deviation = cv2.meanStdDev(crop[margin:-margin, margin:-margin])
    scale = np.float32(1 / (deviation.item() + _MIN_CONTRAST))
    return np.asarray((crop - np.float32(mean.item())) * scale)


def turn_deg(mesh: Points) -> float:
    """The angle between where a mesh (468, 3) faces and the camera."""
    ax, ay, az = (mesh[_LEFT_EDGE] - mesh[_RIGHT_EDGE]).tolist()
    bx, by, bz = (mesh[_CHIN] - mesh[_FOREHEAD]).tolist()
    sideways = math.hypot(ay * bz - az * by, az * bx - ax * bz)
    return math.degrees(math.atan2(sideways, ax * by - ay * bx))


def _grey_crop(image: Colour, region: Region, size: int) -> NDArray[np.uint8]:
    """(size, size). A large face is first averaged down to the detail of the training images."""
    factor = min(math.ceil(region.side / DETAIL_PX - 0.25), _MAX_OVERSAMPLING)
    if factor <= 1:
        return np.asarray(cv2.cvtColor(region.crop(image, size), cv2.COLOR_RGB2GRAY))
    grey = cv2.cvtColor(region.crop(image, factor * DETAIL_PX), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (DETAIL_PX, DETAIL_PX), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(small, (size, size)))


def _ramp(value: float, at_0: float, at_1: float) -> float:
    return min(max((value - at_0) / (at_1 - at_0), 0.0), 1.0)
