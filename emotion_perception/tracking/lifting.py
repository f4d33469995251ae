"""Lifts a network's pixels to smoothed points in 3D.

Depth at a single joint is noisy, and often belongs to whatever is behind it. So the shape comes
from the network alone, and one robust distance gives it a position and a size.

A network sees its crop as if the camera were aimed at it. Shapes are therefore built along the ray
to the person, and then rotated into the camera's axes.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from emotion_perception.points.frames import Points, TrackedPoints
from emotion_perception.points.layouts import BLAZEPOSE, FACE_MESH, Layout
from emotion_perception.tracking.bones import BoneLengths, joints
from emotion_perception.tracking.camera import Depth, Intrinsics
from emotion_perception.tracking.networks.mesh import Mesh
from emotion_perception.tracking.networks.pose import Pose
from emotion_perception.tracking.smoothing import OneEuroFilter, gain

_SHOULDERS, _HIPS, _TRUNK = joints("shoulder"), joints("hip"), joints("shoulder", "hip")
_KNEES, _ANKLES, _EARS = joints("knee"), joints("ankle"), joints("ear")
_NOSE_TOP = FACE_MESH.named["nose_top"]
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

_HEAD_RADIUS_M = 0.13
"""From between the ears to the top of the hair. A body's box includes it."""

_FACE_SPREAD_M = 0.055
"""The root mean square distance of an adult's mesh from its middle."""

_KNEE_EXPONENT = 4
"""With no foot in view, a knee then counts only where the network gives it 0.8."""

_TRUST_BY_AXIS = np.array([1.0, 1.0, 0.25], np.float32)
_MIN_DEPTHS = 4
_BRIDGE_S = 1.0
_PLAUSIBLE_CHANGE = 0.2
_PLAUSIBLE_STATURES = (0.3, 1.7)
"""Against an average adult. Depth that says otherwise is of the wall, or in another unit."""
_STATURE_HZ = 0.2
_VISIBILITY_HZ = 1.0


class _Distance(NamedTuple):
    metres: float
    measured: bool


class _DistanceFilter:
    """One body's or face's distance: from depth where there is some, else from apparent size."""

    def __init__(self, strength: float) -> None:
        self._smooth_measured = OneEuroFilter(0.5, 10.0, strength)
        self._smooth_estimated = OneEuroFilter(0.5, 1.0, strength)
        self._stature = 1.0
        self._measured_s = -math.inf

    def __call__(self, time_s: float, distances_m: Points, apparent_m: float) -> _Distance:
        """Take a distance from each sampled pixel, and the one that an average adult would have."""
        known = np.sort(distances_m[np.isfinite(distances_m)])
        unmeasured_s = time_s - self._measured_s
        measured = unmeasured_s <= _BRIDGE_S
        distance_m = self._stature * apparent_m
        if len(known) >= _MIN_DEPTHS:
            median_m = float(known[len(known) // 2])
            steady = not measured or abs(median_m / distance_m - 1) < _PLAUSIBLE_CHANGE
            if steady and _PLAUSIBLE_STATURES[0] < median_m / apparent_m < _PLAUSIBLE_STATURES[1]:
                share = gain(_STATURE_HZ, unmeasured_s) if measured else 1.0
                self._stature += share * (median_m / apparent_m - self._stature)
                distance_m, self._measured_s, measured = median_m, time_s, True
        smooth = self._smooth_measured if measured else self._smooth_estimated
        distance_m = float(smooth(time_s, np.array([[distance_m, 0, 0]], np.float32), 1.0)[0, 0])
        return _Distance(distance_m, measured)


class BodyLifter:
    """Filters and lifts one body."""

    def __init__(self, strength: float) -> None:
        self._smooth_place = OneEuroFilter(0.5, 100.0, strength)
        self._smooth_shape = OneEuroFilter(0.1, 35.0, strength)
        self._distance = _DistanceFilter(strength)
        self._bones = BoneLengths()
        self._last: tuple[float, Points, float] | None = None

    def __call__(
        self,
        person_id: str,
        time_s: float,
        pose: Pose,
        depth: Depth | None,
        camera: Intrinsics,
        motion: Points,
    ) -> TrackedPoints:
        """Take the body's pose in the next image, and how much that changes near each joint."""
        place = pose.pixels[_SHOULDERS].mean(axis=0, keepdims=True)
        ray = camera.rays(place)[0]
        # Angles, as seen by a camera aimed at the shoulders. They stay as the real camera turns.
        aimed = camera.rays(pose.pixels) @ _aimed_axes(ray).T
        aimed /= aimed[:, 2:].clip(0.1)
        pixels_per_rad = _pixels_per_rad(camera, ray)
        aimed[:, 2] = (pose.pixels[:, 2] - place[0, 2]) / pixels_per_rad

        visibility, rad_per_m = pose.visibility, pose.pixels_per_m / pixels_per_rad
        if self._last:
            last_s, last_visibility, last_rad_per_m = self._last
            share = gain(_VISIBILITY_HZ, time_s - last_s)
            visibility = last_visibility + share * (visibility - last_visibility)
            rad_per_m = last_rad_per_m + share * (rad_per_m - last_rad_per_m)
        self._last = (time_s, visibility, rad_per_m)
        pixels_per_m = rad_per_m * pixels_per_rad

        trust = visibility[:, None] ** 2 * _TRUST_BY_AXIS
        # Without its foot in view, the network is sure of a knee, and slides it along the leg.
        trust[_KNEES] *= visibility[_ANKLES, None]
        # Joints are held against the shoulders, and so are let go when those move.
        trust *= np.maximum(motion, motion[_SHOULDERS].max())[:, None]
        # Filtered apart from the place, so that walking does not bend the limbs.
        aimed = self._smooth_shape(time_s, aimed, rad_per_m, trust).copy()
        # As if 1 m away. The exponential keeps a hand that reaches out in front of the lens.
        depths = np.exp(aimed[:, 2:] - aimed[_TRUNK, 2].mean())
        # The network's z = 0 is a plane that faces the crop's middle: the hips, if they are seen.
        middle = visibility[_HIPS] @ aimed[_HIPS, :2] / 2
        depths *= np.exp((aimed[_TRUNK, :2].mean(axis=0) - aimed[:, :2]) @ middle)[:, None]
        aimed[:, 2] = 1
        ray = camera.rays(self._smooth_place(time_s, place, pixels_per_m))[0]
        shape = self._bones(time_s, aimed * depths, visibility) @ _aimed_axes(ray)

        distances_m = _distances_m(_TRUNK_GRID @ shape[_TRUNK], depth, camera) + _SKIN_M
        distance = self._distance(time_s, distances_m, 1 / rad_per_m)
        confidences = visibility.copy()
        confidences[_KNEES] **= 1 + _KNEE_EXPONENT * (1 - visibility[_ANKLES])
        head = shape[_EARS].mean(axis=0)
        around_head = head + _HEAD_RADIUS_M * rad_per_m * np.array([[-0.8, -1, 0], [0.8, 1, 0]])
        box = camera.box(np.concatenate([shape, around_head]))
        return _placed(person_id, BLAZEPOSE, shape, head, distance, box, confidences)


class FaceLifter:
    """Filters and lifts one face. Its shape is the network's own, as in the training images."""

    def __init__(self, strength: float) -> None:
        self._smooth_place = OneEuroFilter(0.5, 100.0, strength)
        self._smooth_shape = OneEuroFilter(1.5, 100.0, strength)
        self._distance = _DistanceFilter(strength)

    def __call__(
        self, person_id: str, time_s: float, mesh: Mesh, depth: Depth | None, camera: Intrinsics
    ) -> TrackedPoints:
        """Take the face's mesh in the next image."""
        place = mesh.pixels.mean(axis=0, keepdims=True)
        offsets = mesh.pixels - place
        pixels_per_m = math.sqrt(np.vdot(offsets, offsets) / len(offsets)) / _FACE_SPREAD_M
        offsets = self._smooth_shape(time_s, offsets, pixels_per_m)
        ray = camera.rays(self._smooth_place(time_s, place, pixels_per_m))[0]
        axes, pixels_per_rad = _aimed_axes(ray), _pixels_per_rad(camera, ray)
        shape = axes[2] + offsets @ (axes / pixels_per_rad)

        distances_m = _distances_m(shape[::8], depth, camera)
        distance = self._distance(time_s, distances_m, pixels_per_rad / pixels_per_m)
        return _placed(person_id, FACE_MESH, shape, shape[_NOSE_TOP], distance, camera.box(shape))


def _distances_m(samples: Points, depth: Depth | None, camera: Intrinsics) -> Points:
    """How far away a shape is, judged by the depth at each of its `samples` (n, 3)."""
    if depth is None:
        return np.empty(0, np.float32)
    return camera.depths_m(depth, samples) / samples[:, 2]


def _placed(
    person_id: str,
    layout: Layout,
    shape: Points,
    head: Points,
    distance: _Distance,
    box: Points,
    confidences: Points | None = None,
) -> TrackedPoints:
    """Scale a shape and its head from 1 m away to their distance."""
    scale = np.float32(distance.metres)
    if distance.measured:
        return TrackedPoints(person_id, layout, "metric", shape * scale, confidences, box=box)
    centred = (shape - shape.mean(axis=0)) * scale
    return TrackedPoints(
        person_id, layout, "relative", centred, confidences, box=box, head=head * scale
    )


def _pixels_per_rad(camera: Intrinsics, ray: Points) -> float:
    """The geometric mean of the radial and the tangential magnification along a ray with z = 1."""
    return camera.fx * math.hypot(*ray.tolist()) ** 1.5


def _aimed_axes(ray: Points) -> Points:
    """The axes, as rows, of a camera turned by the shortest way to look along `ray`."""
    x, y, z = (ray / np.linalg.norm(ray)).tolist()
    k = 1 / (1 + z)
    axes = [[1 - k * x * x, -k * x * y, -x], [-k * x * y, 1 - k * y * y, -y], [x, y, z]]
    return np.array(axes, np.float32)
