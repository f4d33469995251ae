"""The pinhole camera, and what its images must be like."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE
from emotion_perception.points.frames import Points

Colour = NDArray[np.uint8]
"""(height, width, 3), RGB."""

Depth = NDArray[np.uint16] | NDArray[np.float32]
"""(height, width), registered to the colour. Whole millimetres or metres; 0 or NaN for none."""

_RANGE_M = (0.1, 20.0)
_MIN_MILLIMETRES = 100
"""Float depth is in millimetres if even its nearest tenth is beyond this."""


@dataclass(frozen=True, slots=True)
class Intrinsics:
    """Focal lengths and centre in pixels, for images of this size."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        positive = (self.width, self.height, self.fx, self.fy)
        if not all(0 < value < math.inf for value in positive) or not math.isfinite(
            self.cx + self.cy
        ):
            raise InputError(f"sizes and focal lengths must be positive, and all finite: {self}")

    @classmethod
    def nominal(cls, width: int, height: int, view_deg: float) -> Intrinsics:
        """A camera that sees `view_deg` along its longer side."""
        focal = max(width, height) / 2 / math.tan(math.radians(view_deg) / 2)
        return cls(width, height, focal, focal, width / 2, height / 2)

    def resized(self, width: int, height: int) -> Intrinsics:
        """The same camera, for images scaled to another size."""
        x, y = width / self.width, height / self.height
        return Intrinsics(width, height, self.fx * x, self.fy * y, self.cx * x, self.cy * y)

    def rays(self, pixels: Points) -> Points:
        """Return (n, 3): where each pixel of (n, 2 or 3) lies at z = 1."""
        rays = np.ones((len(pixels), 3), np.float32)
        rays[:, 0] = (pixels[:, 0] - self.cx) / self.fx
        rays[:, 1] = (pixels[:, 1] - self.cy) / self.fy
        return rays

    def pixels(self, points: Points) -> Points:
        """Return (n, 2): where each point of (n, 3) appears."""
        focal, centre = np.array([[self.fx, self.fy], [self.cx, self.cy]], np.float32)
        return points[:, :2] / points[:, 2:] * focal + centre

    def box(self, points: Points) -> Points:
        """Return xmin ymin xmax ymax of where (n, 3) appear, as shares of the image."""
        x, y = self.pixels(points[points[:, 2] > 0]).T
        box = np.divide([[x.min(), y.min()], [x.max(), y.max()]], (self.width, self.height))
        return box.ravel().clip(0, 1).astype(np.float32)

    def depths_m(self, depth: Depth, points: Points) -> Points:
        """Return (n,): the depth where each point of (n, 3) appears, or NaN."""
        height, width = depth.shape
        x, y = np.floor(self.resized(width, height).pixels(points)).astype(np.int64).T
        metres = depth[y.clip(0, height - 1), x.clip(0, width - 1)].astype(np.float32)
        if depth.dtype.kind != "f":
            metres /= 1000
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        metres[~(inside & (metres > _RANGE_M[0]) & (metres < _RANGE_M[1]))] = np.nan
        return metres


def in_usual_unit(depth: Depth) -> Depth:
    """Turn floats that are millimetres into metres, as REP 118 asks of them."""
    if depth.dtype.kind != "f":
        return depth
    samples = depth[::8, ::8]
    known = samples[np.isfinite(samples) & (samples > 0)]
    near = np.count_nonzero(known < _MIN_MILLIMETRES)
    return depth.astype(np.float32) / np.float32(1000) if near < 0.1 * known.size else depth


def check_size(width: int, height: int) -> None:
    """Refuse an image that is empty, or too large to be a camera's."""
    if min(width, height) < 1:
        raise InputError(f"the image is empty: {width}x{height}")
    if width * height > MAX_IMAGE_PIXELS or max(width, height) > MAX_IMAGE_SIDE:
        raise InputError(
            f"the image is {width}x{height}: the limit is "
            f"{MAX_IMAGE_PIXELS // 10**6} megapixels, and {MAX_IMAGE_SIDE} a side"
        )


def check_colour(colour: Colour) -> None:
    """Refuse an array that is not a `Colour`."""
    if colour.ndim != 3 or colour.shape[2] != 3 or colour.dtype != np.uint8:
        raise InputError(
            f"colour must be (height, width, 3) of uint8, not {colour.shape} of {colour.dtype}"
        )
    check_size(colour.shape[1], colour.shape[0])


def check_depth(depth: Depth, colour: Colour) -> None:
    """Refuse an array that is not a `Depth`, or that cannot show the same view as `colour`."""
    if depth.ndim != 2 or depth.dtype.itemsize < 2 or not depth.size:
        raise InputError(
            f"depth must be one channel of uint16 or float32, not {depth.shape} of {depth.dtype}"
        )
    (height, width), (colour_height, colour_width) = depth.shape, colour.shape[:2]
    if not math.isclose(width / height, colour_width / colour_height, rel_tol=0.02):
        raise InputError(
            f"{width}x{height} depth is not registered to {colour_width}x{colour_height} colour"
        )
