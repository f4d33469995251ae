"""The turned square of an image that a network looks at."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.tracking.extra import cv2


@dataclass(frozen=True, slots=True)
class Region:
    """Its centre and side in pixels, and how far its x axis is turned towards the image's y."""

    x: float
    y: float
    side: float
    angle_rad: float = 0.0

    def crop(
        self, image: NDArray[np.uint8], size: int, *, black: bool = False
    ) -> NDArray[np.uint8]:
        """Sample (size, size, 3). Past the image's edge, its last pixels repeat, or it is black."""
        crop: NDArray[np.uint8] = cv2.warpAffine(  # type: ignore[assignment]
            image,
            self._to_image(size),
            (size, size),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_CONSTANT if black else cv2.BORDER_REPLICATE,
        )
        return crop

    def project(self, points: Points, size: int) -> Points:
        """Take (n, 3) from a crop's pixels to the image's. z keeps the scale of x and y."""
        affine = self._to_image(size).astype(np.float32)
        projected = points * np.float32(self.side / size)
        projected[:, :2] = points[:, :2] @ affine[:, :2].T + affine[:, 2]
        return projected

    def warped(self, homography: NDArray[np.float64]) -> Region:
        """Where it is once the camera has moved."""
        corners = np.array([[self.x, self.y], [self.x + 1, self.y], [self.x, self.y + 1]])
        (x, y), right, below = warp(corners, homography).tolist()
        scale = math.sqrt(math.dist((x, y), right) * math.dist((x, y), below))
        turn_rad = math.atan2(x - below[0], below[1] - y)
        return Region(x, y, scale * self.side, self.angle_rad + turn_rad)

    def distance(self, other: Region) -> float:
        """How far apart the centres are, in mean sides."""
        return 2 * math.hypot(self.x - other.x, self.y - other.y) / (self.side + other.side)

    def _to_image(self, size: int) -> NDArray[np.float64]:
        cos, sin = self.side * math.cos(self.angle_rad), self.side * math.sin(self.angle_rad)
        left, top = self.x - (cos - sin) / 2, self.y - (sin + cos) / 2
        return np.array([[cos / size, -sin / size, left], [sin / size, cos / size, top]])


def warp(pixels: Points, homography: NDArray[np.float64]) -> Points:
    """Apply (3, 3) to (n, 2)."""
    return np.asarray(cv2.perspectiveTransform(pixels[None], homography)[0])


def heading_rad(start: Points, end: Points) -> float:
    """The direction in the image from one point to another, clockwise from the x axis."""
    return math.atan2(end[1] - start[1], end[0] - start[0])
