"""Where the image itself changes. A joint that moves where nothing does is the network wavering."""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.points.frames import Points
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.extra import cv2
from emotion_perception.tracking.smoothing import gain

_CELLS = 80
"""Along the image's longer side."""
_SAMPLES = 8
"""Along a cell's side. Their mean has little of the sensor's noise left."""

_MEMORY_HZ = 0.5
_NOISE_FACTOR = 12.0
"""Times the lower quartile of the cells' changes, which is a third of the noise's deviation."""
_THRESHOLD_LEVELS = (1.5, 5.0)
"""The least and the most that is put down to noise. When the camera turns, all cells change."""


class MotionMask:
    """Compares each image, in coarse grey cells, with those of the last moments."""

    def __init__(self) -> None:
        self._last: tuple[float, Points] | None = None
        self._changes: Points | None = None
        self._cells_per_px = 1.0

    def update(self, time_s: float, image: Colour) -> None:
        """Take the next image."""
        self._cells_per_px = _CELLS / max(image.shape[:2])
        width, height = (math.ceil(side * self._cells_per_px) for side in image.shape[1::-1])
        fine = (_SAMPLES * width, _SAMPLES * height)
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, fine, interpolation=cv2.INTER_NEAREST).astype(np.float32)
        cells: Points = np.asarray(cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA))
        self._changes = None
        if self._last and self._last[1].shape == cells.shape:
            last_s, usual = self._last
            changes = np.abs(cells - usual)
            quartile = np.partition(changes.ravel(), changes.size // 4)[changes.size // 4]
            self._changes = changes / np.clip(_NOISE_FACTOR * quartile, *_THRESHOLD_LEVELS)
            cells = usual + gain(_MEMORY_HZ, time_s - last_s) * (cells - usual)
        self._last = (time_s, cells)

    def near(self, pixels: Points, reach_px: float) -> Points:
        """For each of (n, 2 or 3): from 0 if nothing within reach has changed, up to 1."""
        if self._changes is None:
            return np.ones(len(pixels), np.float32)
        side = 2 * min(math.ceil(reach_px * self._cells_per_px), _CELLS) + 1
        spread = cv2.dilate(self._changes, np.ones((side, side), np.uint8))
        last_cell = np.array(spread.shape[::-1]) - 1
        x, y = (pixels[:, :2] * self._cells_per_px).clip(0, last_cell).astype(np.int64).T
        return np.asarray((spread[y, x] - 1).clip(0, 1), np.float32)
