"""Face Mesh: 468 points of the face in a region."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.tracking.networks.network import Network, sigmoid
from emotion_perception.tracking.networks.regions import Region, heading_rad
from emotion_perception.tracking.networks.weights import read_weights

MARGIN = 1.5
"""The network was trained on regions this many times as large as the face."""

RIGHT_EYE, LEFT_EYE = 33, 263


@dataclass(frozen=True)
class Mesh:
    """What the network saw."""

    pixels: Points
    """(468, 3). z is the distance behind the middle of the head, at the scale of x and y."""
    presence: float

    @property
    def found(self) -> bool:
        """Whether the network takes it for a face."""
        return self.presence >= 0.5

    @cached_property
    def region(self) -> Region:
        """Where to look for this face next."""
        x, y = self.pixels[:, 0], self.pixels[:, 1]
        left, right, top, bottom = map(float, (x.min(), x.max(), y.min(), y.max()))
        return Region(
            (left + right) / 2,
            (top + bottom) / 2,
            MARGIN * max(right - left, bottom - top),
            heading_rad(self.pixels[RIGHT_EYE], self.pixels[LEFT_EYE]),
        )


class FaceMesh:
    """The network, loaded once."""

    def __init__(self, weights_folder: str = "") -> None:
        self._network = Network(read_weights("face_landmark.tflite", weights_folder))

    def fit(self, image: NDArray[np.uint8], region: Region, *, black: bool = False) -> Mesh:
        """Place the mesh in a region of an RGB image, whether or not a face is there."""
        size = self._network.size
        points, score = self._network(region.crop(image, size, black=black))
        return Mesh(region.project(points.reshape(-1, 3), size), sigmoid(score).item())
