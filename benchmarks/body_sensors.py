"""Motion capture as other sensors would have given it, through the real cleaner and resampler."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from emotion_perception.points import puppet
from emotion_perception.points.body_frame import to_body_frame, trunk_axes
from emotion_perception.points.frames import NS_PER_S, RATE_HZ, Frame, Points, TrackedPoints
from emotion_perception.points.layouts import BVH
from emotion_perception.points.names import JOINT, both
from emotion_perception.study.dataset import Dataset, cut_takes

Sensor = Callable[[Points, np.random.Generator], Points]
"""From and to (frames, named points, 3), in metres and optical axes."""

_TRUNK_M = 0.5
_KINECT_NOISE_M = (0.005, 0.005, 0.01)
# Up and forward along the trunk: about where PRECOG's skeletons have these, against MPI's.
_KINECT_V1_SHIFTS_M = {
    "hip_center": (0.07, 0),
    "head": (0.04, -0.05),
    **dict.fromkeys(both("shoulder"), (-0.07, 0.02)),
}


def without(*names: str) -> Sensor:
    lost = np.isin(np.arange(len(JOINT)), [JOINT[name] for name in names])[:, None]
    return lambda clip, _: np.where(lost, np.nan, clip)


def kinect(clip: Points, random: np.random.Generator) -> Points:
    return without("nose")(clip + random.normal(0, _KINECT_NOISE_M, clip.shape), random)


def kinect_v1(clip: Points, random: np.random.Generator) -> Points:
    """Also with its own joints, on a camera that looks 10 degrees down."""
    axes = np.array([trunk_axes(frame) for frame in clip])
    for name, shift in _KINECT_V1_SHIFTS_M.items():
        clip[:, JOINT[name]] += np.array(shift) @ axes[:, 1:]
    cos, sin = np.cos(np.radians(10)), np.sin(np.radians(10))
    return kinect(clip @ np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]]), random)


def pixels(clip: Points, _: np.random.Generator) -> Points:
    return 500 * clip / clip[..., 2:] * (1, 1, 0) + (320, 240, 0)


def refilmed(dataset: Dataset, sensor: Sensor | None = None, every: int = 1) -> Dataset:
    """Seat each actor 2.5 m before the sensor, which sends one in `every` of their frames."""
    random, takes = np.random.default_rng(0), []
    for take in dataset.takes:
        clip = puppet.placed(to_body_frame(take.clips["body"].positions) * _TRUNK_M)
        clip = (sensor(clip, random) if sensor else clip).astype(np.float32)
        frames = (
            Frame(
                "body", round(i * NS_PER_S / RATE_HZ), (TrackedPoints("", BVH, "metric", clip[i]),)
            )
            for i in range(0, len(clip), every)
        )
        takes += cut_takes(frames, [take.row])
    return Dataset(dataset.path, takes)
