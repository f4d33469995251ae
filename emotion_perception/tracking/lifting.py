"""From a network's pixels to steady points in space.

Depth at a single joint is noisy, and often belongs to whatever is behind it. So the shape comes
from the network alone, and one robust distance gives it a place and a size.
"""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.points.frames import Points, Space, TrackedPoints
from emotion_perception.points.layouts import BLAZEPOSE, FACE_MESH
from emotion_perception.tracking.bones import Bones, joints
from emotion_perception.tracking.camera import Depth, Intrinsics
from emotion_perception.tracking.networks.mesh import Mesh
from emotion_perception.tracking.networks.pose import Pose
from emotion_perception.tracking.smoothing import Smoother, gain
from emotion_perception.tracking.stirring import Stirring

_SHOULDERS, _TRUNK = joints("shoulder"), joints("shoulder", "hip")
_KNEES, _ANKLES = joints("knee"), joints("ankle")
_TRUNK_GRID = np.array(
    [
        np.outer((1 - down, down), (1 - across, across)).ravel()
        for down in np.linspace(0.0, 0.7, 6)
        for across in np.linspace(0.1, 0.9, 6)
    ],
    np.float32,
)
"""Weights of the trunk's corners for places on the chest, which a table seldom hides."""

_SKIN_M = 0.08
"""How far behind the chest's surface the joints lie."""

_FACE_SPREAD_M = 0.055
"""The root mean square distance of an adult's mesh from its middle."""

_DOUBT_OF_KNEE = 4
"""With no foot in view, a knee then counts only where the network gives it 0.8."""

_STIRRING_M = 0.15
"""A joint is followed quickly only while the image changes this near to it."""

_XY = np.array([1.0, 1.0, 0.0], np.float32)
_TRUST_BY_AXIS = np.array([1.0, 1.0, 0.25], np.float32)
_MIN_DEPTHS = 4
_TRUST_S = 1.0
_PLAUSIBLE_CHANGE = 0.2
_STATURE_HZ = 0.2
_VISIBILITY_HZ = 1.0


class _Range:
    """One body's or face's distance. Holes and passing hands are bridged by its apparent size."""

    def __init__(self, strength: float) -> None:
        self._smooth = Smoother(0.5, 10.0, strength)
        self._stature = 1.0
        self._measured_s = -math.inf

    def __call__(self, time_s: float, distances_m: Points, apparent_m: float) -> float | None:
        """Take a distance from each sampled pixel, and the one that an average adult would have."""
        known = np.sort(distances_m[np.isfinite(distances_m)])
        unmeasured_s = time_s - self._measured_s
        trusted = unmeasured_s <= _TRUST_S
        distance_m = self._stature * apparent_m
        if len(known) >= _MIN_DEPTHS:
            median_m = float(known[len(known) // 2])
            if not trusted or abs(median_m / distance_m - 1) < _PLAUSIBLE_CHANGE:
                share = gain(_STATURE_HZ, unmeasured_s) if trusted else 1.0
                self._stature += share * (median_m / apparent_m - self._stature)
                distance_m, self._measured_s = median_m, time_s
        elif not trusted:
            return None
        return float(self._smooth(time_s, np.array([[distance_m, 0, 0]], np.float32), 1.0)[0, 0])


class BodyLifter:
    """Follows one body."""

    def __init__(self, strength: float) -> None:
        self._smooth_place = Smoother(0.5, 100.0, strength)
        self._smooth_shape = Smoother(0.1, 35.0, strength)
        self._range = _Range(strength)
        self._bones = Bones()
        self._last: tuple[float, Points, float] | None = None

    def __call__(
        self,
        person_id: str,
        time_s: float,
        pose: Pose,
        depth: Depth | None,
        camera: Intrinsics,
        stirring: Stirring,
    ) -> TrackedPoints:
        """Take the next sight of it."""
        visibility, pixels_per_m = pose.visibility, pose.pixels_per_m
        if self._last:
            last_s, last_visibility, last_pixels_per_m = self._last
            share = gain(_VISIBILITY_HZ, time_s - last_s)
            visibility = last_visibility + share * (visibility - last_visibility)
            pixels_per_m = last_pixels_per_m + share * (pixels_per_m - last_pixels_per_m)
        self._last = (time_s, visibility, pixels_per_m)

        trust = visibility[:, None] ** 2 * _TRUST_BY_AXIS
        # Without its foot in view, the network is sure of a knee, and slides it along the leg.
        trust[_KNEES] *= visibility[_ANKLES, None]
        # Joints are held against the shoulders, and so are let go when those move.
        stirred = stirring.near(pose.pixels, _STIRRING_M * pixels_per_m)
        trust *= np.maximum(stirred, stirred[_SHOULDERS].max())[:, None]
        # Filtered apart, so that walking or a turning camera does not bend the limbs.
        place = pose.pixels[_SHOULDERS].mean(axis=0, keepdims=True)
        pixels = self._smooth_shape(time_s, pose.pixels - place, pixels_per_m, trust)
        pixels = pixels + self._smooth_place(time_s, place, pixels_per_m) * _XY
        pixels[:, 2] -= pixels[_TRUNK, 2].mean()
        # As if 1 m away. The exponential keeps a hand that reaches out in front of the lens.
        shape = camera.rays(pixels) * np.exp(pixels[:, 2:] / camera.fx)
        shape = self._bones(time_s, shape, visibility)

        apparent_m = camera.fx / pixels_per_m
        distances_m = _distances_m(_TRUNK_GRID @ shape[_TRUNK], depth, camera) + _SKIN_M
        space, positions = _place(shape, self._range(time_s, distances_m, apparent_m), apparent_m)
        confidences = visibility.copy()
        confidences[_KNEES] **= 1 + _DOUBT_OF_KNEE * (1 - visibility[_ANKLES])
        return TrackedPoints(person_id, BLAZEPOSE, space, positions, confidences)


class FaceLifter:
    """Follows one face. Its shape is the network's own, as in the images that models learn from."""

    def __init__(self, strength: float) -> None:
        self._smooth_place = Smoother(0.5, 100.0, strength)
        self._smooth_shape = Smoother(1.5, 100.0, strength)
        self._range = _Range(strength)

    def __call__(
        self, person_id: str, time_s: float, mesh: Mesh, depth: Depth | None, camera: Intrinsics
    ) -> TrackedPoints:
        """Take the next sight of it."""
        place = mesh.pixels.mean(axis=0, keepdims=True)
        offsets = mesh.pixels - place
        pixels_per_m = math.sqrt(np.vdot(offsets, offsets) / len(offsets)) / _FACE_SPREAD_M
        offsets = self._smooth_shape(time_s, offsets, pixels_per_m)
        ray = camera.rays(self._smooth_place(time_s, place, pixels_per_m))[0]
        shape = ray + offsets @ (_looking_along(ray) / camera.fx)

        apparent_m = camera.fx / pixels_per_m
        distances_m = _distances_m(shape[::8], depth, camera)
        space, positions = _place(shape, self._range(time_s, distances_m, apparent_m), apparent_m)
        return TrackedPoints(person_id, FACE_MESH, space, positions)


def _distances_m(samples: Points, depth: Depth | None, camera: Intrinsics) -> Points:
    """How far away a shape is, judged by the depth at each of its `samples` (n, 3)."""
    if depth is None:
        return np.empty(0, np.float32)
    return camera.depths_m(depth, samples) / samples[:, 2]


def _place(shape: Points, distance_m: float | None, apparent_m: float) -> tuple[Space, Points]:
    if distance_m is None:
        return "relative", (shape - shape.mean(axis=0)) * np.float32(apparent_m)
    return "metric", shape * np.float32(distance_m)


def _looking_along(ray: Points) -> Points:
    """The axes, as rows, of a camera turned by the shortest way to look along `ray`."""
    x, y, z = (ray / np.linalg.norm(ray)).tolist()
    k = 1 / (1 + z)
    axes = [[1 - k * x * x, -k * x * y, -x], [-k * x * y, 1 - k * y * y, -y], [x, y, z]]
    return np.array(axes, np.float32)
