"""Augmentation: a body as another tracker would have seen it, so that one model serves all."""

from __future__ import annotations

import numpy as np

from emotion_perception.points.body_frame import is_flat, is_missing, to_body_frame
from emotion_perception.points.frames import Points
from emotion_perception.points.names import JOINT, both

_MOST_NOISE = np.full((len(JOINT), 3), (0.016, 0.016, 0.026), np.float32)
"""In trunks, which are about half a metre long. Depth is the noisiest.

A row per point, since NumPy is slow to spread a row of three.
"""
_VIEW_DEG = (6.0, 17.0)
"""The deviations of the pitch that levelling leaves, and of the person's heading."""
_MISPLACED = [
    [JOINT[name] for name in names]
    for names in (("hip_center",), ("head", "nose"), both("shoulder"))
]
_MISPLACEMENT = (0.0, 0.06, 0.04)
"""How far, in trunks, trackers disagree on each group of `_MISPLACED`: sideways, up and forward."""
_SLOW_CHANCE, _SLOW_STEP = 0.2, 3
"""Azure Kinect's driver sends 5 frames a second unless told otherwise."""
_OPTIONAL = (
    ([JOINT["nose"]], 0.5),
    ([JOINT[name] for name in both("hand")], 0.15),
    ([JOINT["hip_center"]], 0.1),
)
"""Points that trackers lack or lose, and how often."""


def augmented(clip: Points, random: np.random.Generator, *, flat: bool = False) -> Points:
    """Film (frames, points, 3) again, roughly from the front, with noise, and points moved or lost.

    With `flat`, the tracker has no depth.
    """
    from scipy.spatial.transform import Rotation

    body = to_body_frame(clip)
    for points in _MISPLACED:
        body[:, points] += random.normal(0, _MISPLACEMENT)
    camera = Rotation.from_euler("xy", random.normal((180, 0), _VIEW_DEG), degrees=True)
    seen = (body.reshape(-1, 3) @ camera.as_matrix().astype(np.float32)).reshape(clip.shape)
    seen += random.random() * _MOST_NOISE * random.standard_normal(clip.shape, np.float32)
    if random.random() < _SLOW_CHANCE:
        for skipped in range(1, _SLOW_STEP):
            seen[skipped:-1:_SLOW_STEP] = np.nan  # bridged later, as the resampler would
    if flat or is_flat(clip):
        seen[..., 2] = 0
    for points, chance in _OPTIONAL:
        if random.random() < chance or is_missing(clip, points[0]):
            seen[:, points] = np.nan
    return seen
