"""Kiforenko and Kraft's Posture Group. The paper gives it in words: the formulas are ours."""

from __future__ import annotations

from typing import Any

import numpy as np

from emotion_perception.jit import kernel
from emotion_perception.models.dtw_svm.rotations import ROTATED_JOINTS
from emotion_perception.models.series import Series
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import Points
from emotion_perception.points.names import JOINT, both

POSTURE_FEATURES = (
    "pose_difference_arms",
    "pose_difference_legs",
    "pose_symmetry_arms",
    "directed_symmetry_arms",
    "pose_symmetry_legs",
    "directed_symmetry_legs",
    "head_offset",
    "head_alignment",
    "head_chest_ratio",
    "leg_hip_openness",
    "body_lean",
    "body_openness",
)

LIMBS = {
    "arm_left": ("shoulder_left", "elbow_left", "hand_left"),
    "arm_right": ("shoulder_right", "elbow_right", "hand_right"),
    "head": ("head",),
    "torso": ("hip_center", "spine", "shoulder_center"),
    "leg_left": ("hip_left", "knee_left", "foot_left"),
    "leg_right": ("hip_right", "knee_right", "foot_right"),
}


Rows = tuple[Any, ...]
"""NumPy integers, as numba would compile a function anew for each plain one that it is given."""


def _rotations_of(limb: str) -> Rows:
    return tuple(np.int64(ROTATED_JOINTS.index(joint)) for joint in LIMBS[limb])


def _points_of(names: tuple[str, ...]) -> Rows:
    return tuple(np.int64(JOINT[name]) for name in names)


_ARMS = tuple(map(_rotations_of, both("arm")))
_LEGS = tuple(map(_rotations_of, both("leg")))
_TORSO = _rotations_of("torso")
(_HEAD_ROTATION,) = _rotations_of("head")
_LEG_POINTS = tuple(_points_of(LIMBS[leg]) for leg in both("leg"))
_SHOULDERS, _ELBOWS, _WRISTS, _HANDS, _HIPS, _KNEES, _ANKLES = (
    _points_of(both(part))
    for part in ("shoulder", "elbow", "wrist", "hand", "hip", "knee", "ankle")
)
_HEAD, _NECK, _PELVIS = _points_of(("head", "shoulder_center", "hip_center"))
_COUNT = len(POSTURE_FEATURES)
_KNEES_TOUCHING = 0.1


@kernel
def limb_rotations(rotations: Points) -> Points:
    """The mean rotation of each limb's joints: from (frames, 16, 3) to (frames, 6, 3)."""
    means = np.empty((len(rotations), 6, 3), np.float32)
    for t in range(len(rotations)):
        turns = rotations[t]
        for side in range(2):
            v.store(means[t], side, _mean(turns, _ARMS[side]))
            v.store(means[t], 4 + side, _mean(turns, _LEGS[side]))
        v.store(means[t], 2, v.point(turns, _HEAD_ROTATION))
        v.store(means[t], 3, _mean(turns, _TORSO))
    return means


@kernel
def posture_features(body: Points, rotations: Points, by_hands: bool = True) -> Series:
    """From points in the body frame and their rotations to (frames, 12). NaN without the limb.

    Openness goes by the hands where they are known, or without `by_hands` by the wrists.
    """
    features = np.empty((len(body), _COUNT), np.float32)
    for t in range(len(body)):
        at, turns = body[t], rotations[t]
        head, neck, pelvis = v.point(at, _HEAD), v.point(at, _NECK), v.point(at, _PELVIS)
        shoulders = v.between(v.point(at, _SHOULDERS[0]), v.point(at, _SHOULDERS[1]), 0.5)
        arms = _nearer(
            _mean(turns, _ARMS[0]), _mean(turns, _ARMS[1]), v.point(turns, _HEAD_ROTATION)
        )
        left_leg, right_leg = _mean(at, _LEG_POINTS[0]), _mean(at, _LEG_POINTS[1])
        reach = _length(at, _HIPS[0], _ANKLES[0]) + _length(at, _HIPS[1], _ANKLES[1])
        row = features[t]
        row[0] = _difference(turns, _ARMS[0], _ARMS[1])
        row[1] = _difference(turns, _LEGS[0], _LEGS[1])
        row[2], row[3] = abs(arms), arms
        row[4] = abs(_nearer(left_leg, right_leg, pelvis))
        row[5] = _nearer(left_leg, right_leg, head)
        row[6] = v.distance(head, pelvis)
        row[7] = v.angle(v.sub(head, neck), v.sub(neck, pelvis))
        row[8] = v.distance(head, shoulders) / v.distance(shoulders, pelvis)
        row[9] = reach / 2 / max(_length(at, _KNEES[0], _KNEES[1]), _KNEES_TOUCHING)
        row[10] = shoulders[2] - pelvis[2]
        row[11] = _openness(at, 0, 1.0, by_hands) + _openness(at, 1, -1.0, by_hands)
    return features


@kernel
def _mean(frame: Points, rows: Rows) -> v.Vector:
    total = (0.0, 0.0, 0.0)
    for row in rows:
        total = v.add(total, v.point(frame, row))
    return v.times(total, 1 / len(rows))


@kernel
def _length(frame: Points, a: int, b: int) -> float:
    return v.distance(v.point(frame, a), v.point(frame, b))


@kernel
def _nearer(left: v.Vector, right: v.Vector, anchor: v.Vector) -> float:
    """How much nearer the right side is to the anchor than the left side."""
    return v.distance(left, anchor) - v.distance(right, anchor)


@kernel
def _difference(turns: Points, left: Rows, right: Rows) -> float:
    """The mean distance between each left joint's rotation and its mirrored right twin's."""
    total = 0.0
    for index in range(len(left)):
        x, y, z = v.point(turns, right[index])
        total += v.distance(v.point(turns, left[index]), (x, -y, -z))
    return total / len(left)


@kernel
def _openness(at: Points, side: int, outward: float, by_hands: bool) -> float:
    """0.5 with elbow and hand outside the shoulder, 0.25 with the elbow alone, else 0."""
    elbow = outward * (at[_ELBOWS[side], 0] - at[_SHOULDERS[side], 0])
    tips = _HANDS if by_hands and np.isfinite(at[_HANDS[side], 0]) else _WRISTS
    hand = outward * (at[tips[side], 0] - at[_SHOULDERS[side], 0])
    if np.isnan(elbow + hand):
        return np.nan
    return 0.0 if elbow < 0 else 0.5 if hand >= 0 else 0.25
