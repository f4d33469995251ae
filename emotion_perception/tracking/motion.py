"""Where the scene changes, apart from the camera's own motion.

Where nothing changes, no network needs to run, and a joint that moves is the network wavering.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.extra import cv2

Homography = NDArray[np.float64]
"""(3, 3), from the pixels of one image to those of a later one."""

_CELLS = 80
"""Along the image's longer side."""
_SAMPLES = 8
"""Along a cell's side. Their mean has little of the sensor's noise left."""

_NOISE_FACTOR = 12.0
"""Times the lower quartile of the cells' changes, which is a third of the noise's deviation."""
_NOISE_LEVELS = (1.5, 5.0)
"""The least and the most that is put down to noise."""
_WARP_ERROR_CELLS = 0.3

_TILES, _MIN_CHANGED_TILES = (4, 4), 0.3
"""The camera stands still unless the background changes in this share of the tiles that show it."""
_CORNERS, _MIN_CORNERS = 60, 10
_FLOW_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)
_MIN_FLOW, _MAX_FLOW_ERROR = 0.05, 0.4
"""In a thumbnail's pixels."""


class Thumbnail:
    """An image in grey, with two pixels to a cell's side."""

    def __init__(self, image: Colour) -> None:
        self.image_shape = image.shape
        self.cells_per_px = _CELLS / max(image.shape[:2])
        width, height = (math.ceil(side * self.cells_per_px) for side in image.shape[1::-1])
        fine = (_SAMPLES * width, _SAMPLES * height)
        if fine != image.shape[1::-1]:
            image = np.asarray(cv2.resize(image, fine, interpolation=cv2.INTER_NEAREST))
        self.grey = _halved(_halved(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)))
        self.cells = _halved(self.grey.astype(np.float32))

    @cached_property
    def from_pixels(self) -> Homography:
        """From the image's pixels to those of `grey`."""
        y, x = np.divide(self.grey.shape, self.image_shape[:2])
        return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])

    def background(self, boxes: Iterable[Points]) -> NDArray[np.bool_]:
        """Which cells lie outside every box, given as (2, 2) corners in the image's pixels."""
        outside = np.ones(self.cells.shape, bool)
        for box in boxes:
            (left, top), (right, bottom) = (box * self.cells_per_px).clip(0, _CELLS).astype(int)
            outside[top : bottom + 1, left : right + 1] = False
        return outside


@dataclass
class Keyframe:
    """An earlier image, and how the camera has moved since."""

    thumbnail: Thumbnail
    camera_motion: Homography | None = field(default=None, init=False)

    def follow(self, camera_motion: Homography) -> None:
        """Add the camera's latest motion."""
        earlier = self.camera_motion
        self.camera_motion = camera_motion if earlier is None else camera_motion @ earlier


class MotionMask:
    """How much each cell has changed since a keyframe, from 0 to 1."""

    def __init__(self, keyframe: Keyframe, now: Thumbnail, tolerance_px: float = 0.0) -> None:
        """An edge that has shifted by less than `tolerance_px` is no change."""
        self._cells_per_px = now.cells_per_px
        if keyframe.thumbnail.image_shape != now.image_shape:
            self.cells = np.ones_like(now.cells)
            return
        before, tolerance = keyframe.thumbnail.cells, tolerance_px * now.cells_per_px
        if keyframe.camera_motion is not None:
            before = _aligned_cells(keyframe.thumbnail, keyframe.camera_motion, now)
            tolerance += _WARP_ERROR_CELLS
        changes = np.abs(now.cells - before)
        samples = changes.ravel()[::7]
        noise = _NOISE_FACTOR * float(np.partition(samples, samples.size // 4)[samples.size // 4])
        if tolerance:
            contrast = cv2.morphologyEx(before, cv2.MORPH_GRADIENT, _square(1))
            changes -= min(tolerance, 1) / 2 * contrast
        self.cells = (changes / min(max(noise, _NOISE_LEVELS[0]), _NOISE_LEVELS[1]) - 1).clip(0, 1)

    def near(self, pixels: Points, reach_px: float) -> Points:
        """Return (n,): the most change within reach of each of (n, 2 or 3)."""
        reach = min(math.ceil(reach_px * self._cells_per_px), _CELLS)
        spread = cv2.dilate(self.cells, _square(reach))
        last_cell = np.array(spread.shape[::-1]) - 1
        x, y = (pixels[:, :2] * self._cells_per_px).clip(0, last_cell).astype(np.int64).T
        return np.asarray(spread[y, x], np.float32)


def camera_motion(last: Thumbnail, now: Thumbnail, people: Iterable[Points]) -> Homography | None:
    """From the optical flow. None if the background around the boxes of `people` stands still."""
    if last.image_shape != now.image_shape:
        return None
    background = last.background(people)
    changed, seen = (
        np.count_nonzero(cv2.resize(cells, _TILES, interpolation=cv2.INTER_AREA) > 0.005)
        for cells in (MotionMask(Keyframe(last), now).cells * background, background.astype("f4"))
    )
    if changed <= _MIN_CHANGED_TILES * seen:
        return None
    corners = cv2.goodFeaturesToTrack(last.grey, _CORNERS, 0.001, 8)
    if corners is None:
        return None
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        last.grey,
        now.grey,
        corners,
        corners.copy(),
        winSize=(11, 11),
        maxLevel=2,
        criteria=_FLOW_CRITERIA,
    )
    starts, ends = (each.reshape(-1, 2)[found.ravel() == 1] for each in (corners, ends))
    x, y = (starts // 2).astype(int).T
    flows, outside = np.linalg.norm(ends - starts, axis=1), background[y, x]
    if len(flows) < _MIN_CORNERS:
        return None
    if np.median(flows[outside] if outside.sum() >= _MIN_CORNERS / 2 else flows) < _MIN_FLOW:
        return None
    # People who keep still help the fit, and RANSAC leaves the others out.
    motion, inliers = cv2.findHomography(starts, ends, cv2.RANSAC, _MAX_FLOW_ERROR)
    if motion is None or inliers.sum() < max(_MIN_CORNERS, len(starts) / 2):
        return None
    return np.asarray(np.linalg.inv(now.from_pixels) @ motion @ now.from_pixels)


def _aligned_cells(earlier: Thumbnail, motion: Homography, now: Thumbnail) -> Points:
    """Its cells as the camera would see them now. Those new to the view are as in `now`."""
    grey = earlier.grey.astype(np.float32)
    # NaN spreads to each cell that the warp or the image's edge touches.
    grey[:2] = grey[-2:] = grey[:, :2] = grey[:, -2:] = np.nan
    motion = now.from_pixels @ motion @ np.linalg.inv(now.from_pixels)
    cells = _halved(cv2.warpPerspective(grey, motion, grey.shape[::-1], borderValue=[np.nan]))
    return np.where(np.isnan(cells), now.cells, cells)


def _halved(image: NDArray[Any]) -> NDArray[Any]:
    height, width = image.shape
    return np.asarray(cv2.resize(image, (width // 2, height // 2), interpolation=cv2.INTER_AREA))


def _square(radius: int) -> NDArray[np.uint8]:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
