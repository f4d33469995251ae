"""The mesh of an image that is already cut to one face.

The network errs anew whenever the image shifts. A stream averages that out over time. A still
image is looked at in several ways instead, mirrored as often as not.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from emotion_perception.points.frames import Points
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.extra import cv2
from emotion_perception.tracking.networks.mesh import FaceMesh, Mesh
from emotion_perception.tracking.networks.regions import Region

_STARTS = (
    (0.0, 1.42, 0.0),
    (0.0, 1.05, 0.0),
    *((shift, 1.5, 0.0) for shift in (-0.18, 0.18)),
    *((0.0, 1.5, angle_rad) for angle_rad in (-0.6, 0.6, -1.2, 1.2)),
    (0.0, 1.9, 0.0),
)
"""Where to look for the face: shift and side in the image's size, and angle."""

_ROUNDS = 3
_SURE = 0.99
_MIN_PRESENCE = 0.4
"""Of the mean over all views. Noise can pass for a face in one view, but seldom in many."""

_VIEWS = (
    # x, y, zoom, turn_rad, gamma, black
    (0.0, 0.0, 1.0, 0.0, 1.0, False),
    (0.015, 0.01, 1.05, -0.05, 0.85, True),
    (-0.015, 0.01, 0.97, 0.05, 1.15, False),
    (0.01, -0.015, 0.98, 0.03, 0.9, True),
    (-0.01, -0.01, 1.07, -0.02, 1.1, False),
)

_MIDLINE = (0, 1, 2, 4, 5, 6, *range(8, 20), 94, 151, 152, 164, 168, 175, 195, 197, 199, 200)
_RIGHT_SIDE = np.setdiff1d(np.arange(248), _MIDLINE)
_OPPOSITE = np.arange(468)
"""Each point's mirror image. The left side is numbered from 248 on, in the right side's order."""
_OPPOSITE[_RIGHT_SIDE], _OPPOSITE[248:] = np.arange(248, 468), _RIGHT_SIDE


def fit_crop(network: FaceMesh, image: Colour) -> Points | None:
    """The mean mesh (468, 3) of an RGB image, in its pixels. None if it shows no face."""
    views = fit_views(network, image)
    return None if views is None else mean_mesh(views, image.shape[1])


def fit_views(network: FaceMesh, image: Colour, views: int = len(_VIEWS)) -> Points | None:
    """The network's own meshes (views, 2, 468, 3), of the image and of its mirror image."""
    region, width = _find(network, image), image.shape[1]
    sides = ((image, region), (cv2.flip(image, 1), _mirrored(region, width)))
    meshes = []
    for (x, y, zoom, turn_rad, gamma, black), (side, at) in product(_VIEWS[:views], sides):
        tones = (255 * np.linspace(0, 1, 256) ** gamma).round().astype(np.uint8)
        near = Region(
            at.x + x * at.side, at.y + y * at.side, zoom * at.side, at.angle_rad + turn_rad
        )
        meshes.append(network.fit(np.asarray(cv2.LUT(side, tones)), near, black=black))
    if np.mean([mesh.presence for mesh in meshes]) < _MIN_PRESENCE:
        return None
    return np.array([mesh.pixels for mesh in meshes]).reshape(views, 2, -1, 3)


def mean_mesh(views: Points, width: int) -> Points:
    """From (views, 2, 468, 3) to (468, 3), once the second of each pair is mirrored back."""
    own, other = views.mean(axis=0)
    other = other[_OPPOSITE]
    other[:, 0] = width - 1 - other[:, 0]
    return np.asarray((own + other) / 2)


def _find(network: FaceMesh, image: Colour) -> Region:
    """Let the mesh settle from one start after another. Return the region most like a face."""
    height, width = image.shape[:2]
    tried: list[Mesh] = []
    for shift, side, angle_rad in _STARTS:
        region = Region(width * (0.5 + shift), height * 0.53, max(height, width) * side, angle_rad)
        for _ in range(_ROUNDS):
            tried.append(network.fit(image, region, black=True))
            region = tried[-1].region
            if tried[-1].presence >= _SURE:
                return region
    return max(tried, key=lambda mesh: mesh.presence).region


def _mirrored(region: Region, width: int) -> Region:
    return Region(width - 1 - region.x, region.y, region.side, -region.angle_rad)
