"""BlazePose: 33 joints of the body in a region."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from queue import SimpleQueue

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.points.layouts import BLAZEPOSE
from emotion_perception.tracking.extra import cv2
from emotion_perception.tracking.networks.network import Network, sigmoid, without_output
from emotion_perception.tracking.networks.regions import Region, heading_rad, warp
from emotion_perception.tracking.networks.weights import read_weights

_JOINTS = len(BLAZEPOSE.points)
_MARGIN = 1.25
_SEGMENTATION_OUTPUT = 2
_HEAD_JOINTS, _SHOULDERS, _LIMB_JOINTS = slice(0, 11), slice(11, 13), slice(13, _JOINTS)
_LEFT_EYE, _RIGHT_EYE = BLAZEPOSE.points.index("left_eye"), BLAZEPOSE.points.index("right_eye")
_FACE_REGION_M = 0.27
_EDGE_M = 0.15
_HEAT_WINDOW = np.arange(-3, 4)
_HEAT_JOINTS = 11
"""As many as a head has, which may be all that is in view."""
_SETTLING_PASSES = 2

MIN_HEAT = 0.5
"""Tables and hands can get a presence of 0.99, but their heat stays near or below this."""


@dataclass(frozen=True)
class Pose:
    """What the network saw."""

    pixels: Points
    """(33, 3). z is the distance behind the hips, at the scale of x and y."""
    visibility: Points
    """(33,): how likely each joint is in the image, and not hidden."""
    axis: Points
    """(2, 3): the middle of the hips and a point above the head, which set the next region."""
    pixels_per_m: float
    """For a person of the size that the network assumes."""
    presence: float
    heat: float
    """The mean peak of the joints' heatmaps, over those joints that have the highest."""

    @property
    def found(self) -> bool:
        """Whether the network takes it for a body."""
        return self.presence >= 0.5

    @property
    def is_certain(self) -> bool:
        """Whether it is a person beyond doubt, as most are who show their face."""
        return self.found and self.heat >= 0.8

    @property
    def is_clear(self) -> bool:
        """Whether it is very likely a person, such as one with long hair, seen from behind."""
        return self.is_certain or (self.presence >= 0.99 and self.heat >= 0.6)

    @cached_property
    def head(self) -> Region:
        """Where to look for this body's face."""
        x, y, _ = self.pixels[_HEAD_JOINTS].mean(axis=0).tolist()
        angle_rad = heading_rad(self.pixels[_RIGHT_EYE], self.pixels[_LEFT_EYE])
        return Region(x, y, _FACE_REGION_M * self.pixels_per_m, angle_rad)

    def warped(self, homography: NDArray[np.float64]) -> Pose:
        """Where it is once the camera has moved."""
        x, y, _ = self.pixels[_SHOULDERS].mean(axis=0).tolist()
        scale = Region(x, y, 1.0).warped(homography).side
        pixels, axis = (
            np.hstack([warp(each[:, :2], homography), scale * each[:, 2:]])
            for each in (self.pixels, self.axis)
        )
        return replace(self, pixels=pixels, axis=axis, pixels_per_m=scale * self.pixels_per_m)


def body_region(hips: Points, crown: Points) -> Region:
    """The square around the hips that holds the whole body, upright."""
    radius = math.hypot(crown[0] - hips[0], crown[1] - hips[1])
    angle_rad = heading_rad(hips, crown) + math.pi / 2
    return Region(float(hips[0]), float(hips[1]), 2 * _MARGIN * radius, angle_rad)


class BlazePose:
    """The network, loaded once for each thread that may run it."""

    THREADS = 2

    def __init__(self, weights_folder: str = "") -> None:
        weights = _pruned(read_weights("pose_landmark_full.tflite", weights_folder))
        self._idle: SimpleQueue[Network] = SimpleQueue()
        for _ in range(self.THREADS):
            self._idle.put(Network(weights))

    def fit(self, image: NDArray[np.uint8], region: Region) -> Pose:
        """Place the joints in a region of an RGB image, whether or not a body is there."""
        network = self._idle.get()
        size = network.size
        try:
            rows, presence, heatmaps, world = network(region.crop(image, size))
        finally:
            self._idle.put(network)
        rows = rows.reshape(-1, 5)[: _JOINTS + 2]
        peaks = _refine(rows[:, :2], heatmaps, size)
        heat = float(np.sort(peaks[:_JOINTS])[-_HEAT_JOINTS:].mean())
        visibility = sigmoid(rows[:_JOINTS, 3:].min(axis=1))
        # The network's model in metres has better depths than its image points have.
        world = world.reshape(-1, 3)[:_JOINTS]
        scale = _spread(rows[:_JOINTS], visibility) / _spread(world, visibility)
        rows[:_JOINTS, 2] = world[:, 2] * scale
        pixels = region.project(rows[:, :3], size)
        pixels_per_m = scale * region.side / size
        # The network is often sure of limbs that leave the image, and moves them about.
        limbs = pixels[_LIMB_JOINTS, :2]
        to_edge = np.minimum(limbs, image.shape[1::-1] - limbs).min(axis=1)
        visibility[_LIMB_JOINTS] *= (to_edge / (_EDGE_M * pixels_per_m)).clip(0, 1)
        axis = pixels[_JOINTS:]
        return Pose(pixels[:_JOINTS], visibility, axis, pixels_per_m, presence.item(), heat)

    def settle(self, image: NDArray[np.uint8], guess: Region) -> Pose | None:
        """The body near a rough guess, if there may be one."""
        pose = self.fit(image, guess)
        # Joints shift until the region has settled, which would look like a movement.
        for _ in range(_SETTLING_PASSES):
            if pose.found:
                pose = self.fit(image, body_region(*pose.axis))
        return pose if pose.found and pose.heat >= MIN_HEAT else None

    def fit_mirrored(self, image: NDArray[np.uint8], pose: Pose) -> Pose:
        """Fit the same body in the mirror image, where a chance likeness seldom holds."""
        axis = pose.axis * (-1, 1, 1) + (image.shape[1] - 1, 0, 0)
        return self.fit(np.asarray(cv2.flip(image, 1)), body_region(*axis))


@cache
def _pruned(weights: bytes) -> bytes:
    """The silhouette is of no use here, and takes two fifths of the network's time."""
    return without_output(weights, _SEGMENTATION_OUTPUT)


def _spread(points: Points, visibility: Points) -> float:
    """The root mean square distance of the visible joints from their middle, in x and y."""
    weights = (visibility + 0.01) / (visibility + 0.01).sum()
    offsets = points[:, :2] - weights @ points[:, :2]
    return max(math.sqrt((weights @ offsets**2).sum()), 1e-6)


def _refine(xy: Points, heatmaps: Points, size: int) -> Points:
    """Move each point of (n, 2) to the middle of the heat around it. Return its peak (n,)."""
    cells = len(heatmaps)
    cell = np.floor(xy * (cells / size)).astype(np.int64)
    around = cell[:, :, None] + _HEAT_WINDOW
    inside = (around >= 0) & (around < cells)
    columns, rows = around.clip(0, cells - 1).transpose(1, 0, 2)
    heat = sigmoid(heatmaps[rows[:, :, None], columns[:, None], np.arange(len(xy))[:, None, None]])
    heat *= inside[:, 1, :, None] & inside[:, 0, None]
    peaks = heat.max(axis=(1, 2))
    hot = (peaks >= 0.5) & ((cell >= 0) & (cell < cells)).all(axis=1)
    profiles = np.stack([heat.sum(axis=1), heat.sum(axis=2)], axis=1)[hot]
    xy[hot] = (profiles * around[hot]).sum(axis=2) / profiles.sum(axis=2) * (size / cells)
    return peaks
