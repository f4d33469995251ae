"""Motion capture as other sensors would have given it, through the real cleaner and resampler."""

from __future__ import annotations

from collections.abc import Callable
from itertools import cycle

import numpy as np
from scipy.spatial.transform import Rotation

from emotion_perception.models.ordinary.composites import with_posture
from emotion_perception.points import puppet
from emotion_perception.points.body_frame import to_body_frame, trunk_axes
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import NS_PER_S, RATE_HZ, Frame, Points, TrackedPoints
from emotion_perception.points.layouts import BVH
from emotion_perception.points.names import JOINT, both
from emotion_perception.study.dataset import Dataset, Take, cut_takes

Sensor = Callable[[Points, np.random.Generator], Points]
"""From and to (frames, named points, 3), in metres and optical axes."""

_TRUNK_M = 0.5
_LEGS = [JOINT[name] for name in both("hip", "knee", "ankle", "foot")]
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


def pitched(degrees: float) -> Sensor:
    """A camera that looks this far down, and does not say so."""
    rotation = Rotation.from_euler("x", degrees, degrees=True).as_matrix()
    return lambda clip, _: clip @ rotation.T


def kinect(clip: Points, random: np.random.Generator) -> Points:
    noise = random.normal(0, _KINECT_NOISE_M, clip.shape).astype(np.float32)
    return without("nose")(clip + noise, random)


def standing_before_kinect(clip: Points, random: np.random.Generator) -> Points:
    """Also on standing legs, with a v1's own joints, under a camera that looks 20 degrees down."""
    clip[:, _LEGS] = puppet.placed(puppet.body())[_LEGS]
    axes = np.array([trunk_axes(frame) for frame in clip])
    for name, shift in _KINECT_V1_SHIFTS_M.items():
        clip[:, JOINT[name]] += np.array(shift) @ axes[:, 1:]
    return kinect(pitched(20)(clip, random), random)


def pixels(clip: Points, _: np.random.Generator) -> Points:
    return np.asarray(500 * clip / clip[..., 2:] * (1, 1, 0) + (320, 240, 0), np.float32)


def refilmed(dataset: Dataset, sensor: Sensor | None = None, every: int = 1) -> Dataset:
    """Put each actor 2.5 m before the sensor, which sends one in `every` of their frames."""
    random = np.random.default_rng(0)
    takes: list[Take] = []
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


def seated(ordinary: Dataset, actors: Dataset) -> Dataset:
    """Put people's arm movements on the trunks and legs of actors who sit, and film those."""
    calm = [
        to_body_frame(take.clips["body"].positions) for take in actors.matching("label=neutral")
    ]
    takes = []
    for take, host in zip(ordinary.takes, cycle(calm)):
        body = with_posture(to_body_frame(take.clips["body"].positions), host)
        takes.append(Take(take.row, {"body": Clip("body", puppet.placed(body))}))
    return refilmed(Dataset(ordinary.path, takes), kinect)
