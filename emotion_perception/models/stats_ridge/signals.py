"""What a body or a face does, frame by frame, in terms that do not depend on the sensor.

The columns are the central signals, then the left side's, then the right side's as seen in a
mirror. A sideways lean or turn counts as a signal of each side: how far it goes that way.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import kernel
from emotion_perception.models.series import Series
from emotion_perception.points import vectors as v
from emotion_perception.points.body_frame import is_flat, is_missing, to_body_frame
from emotion_perception.points.face_frame import to_face_frame
from emotion_perception.points.frames import Points
from emotion_perception.points.names import FACE_POINTS, JOINT, Modality, both

UPPER_BODY = (
    *("hip_center", "shoulder_center", "head", "nose"),
    *both("shoulder", "elbow", "wrist", "hand"),
)

CENTRAL = (
    *("lean", "trunk_length", "neck_forward", "nod", "gaze_up"),
    *("head_to_shoulders", "shoulder_width", "between_elbows", "between_wrists"),
)
SIDED = (
    *("lean_to", "twist_to", "shoulder_up", "neck_to", "gaze_to"),
    *(f"{part}_{way}" for part in ("forearm", "hand", "wrist") for way in ("out", "up", "forward")),
    *("elbow_straight", "wrist_straight", "wrist_to_head"),
)

_HIPS, _NECK, _HEAD, _NOSE = (JOINT[name] for name in UPPER_BODY[:4])
_ARMS = np.array([JOINT[name] for name in UPPER_BODY[4:]]).reshape(2, 4)
_LEG_BONES = np.array([JOINT[name] for name in both("hip", "knee", "knee", "ankle")]).reshape(4, 2)
_CENTRAL_COUNT, _SIDED_COUNT = len(CENTRAL), len(SIDED)

_COLUMNS = (*CENTRAL, *SIDED, *SIDED)
_NEEDS_HIPS = np.isin(_COLUMNS, ("lean", "lean_to", "trunk_length", "shoulder_width"))
_NEEDS_DEPTH = np.array(
    [name in ("lean", "nod", "twist_to") or name.endswith("_forward") for name in _COLUMNS]
)

# Trackers agree on the arms far better than on where the hips, neck and shoulders are.
_OFFSETS = {
    **{"neck_forward": 0.3, "nod": 0.3, "lean": 0.15},
    **{"head_to_shoulders": 0.2, "shoulder_width": 0.1, "wrist_to_head": 0.15, "wrist_up": 0.15},
}
_USUAL_OFFSET = 0.08
_FACE_OFFSET = 0.01

_FACE_LEFT, _FACE_RIGHT = (
    [index for index, name in enumerate(FACE_POINTS) if name.endswith(side)]
    for side in ("_left", "_right")
)
_FACE_CENTRAL = sorted({*range(len(FACE_POINTS))} - {*_FACE_LEFT, *_FACE_RIGHT})

SIDED_COUNT: dict[Modality, int] = {"body": len(SIDED), "face": 2 * len(_FACE_LEFT)}
"""How many signals each side has."""


def signals(clip: Points, modality: Modality) -> Series:
    """From (frames, named points, 3) to (frames, signals). NaN for those that cannot be seen."""
    if modality == "body":
        return _body_signals(clip)
    face = to_face_frame(clip)
    left, right = face[:, _FACE_LEFT], face[:, _FACE_RIGHT]
    return np.hstack(
        [face[:, _FACE_CENTRAL, 1], left[..., 0], left[..., 1], -right[..., 0], right[..., 1]]
    )


def tracker_offsets(modality: Modality) -> Series:
    """How far each signal's level may differ between trackers that see the same pose."""
    if modality == "face":
        return np.full(len(_FACE_CENTRAL) + 2 * SIDED_COUNT["face"], _FACE_OFFSET, np.float32)
    return np.array([_OFFSETS.get(name, _USUAL_OFFSET) for name in _COLUMNS], np.float32)


@kernel
def leg_swing(clip: Points) -> float:
    """How widely the liveliest thigh or shin swings: about its spread in radians. 0 if unseen."""
    widest = 0.0
    for start, end in _LEG_BONES:
        total, count = (0.0, 0.0, 0.0), 0
        for frame in clip:
            bone = v.unit(v.sub(v.point(frame, end), v.point(frame, start)))
            if v.known(bone):
                total, count = v.add(total, bone), count + 1
        if count:
            widest = max(widest, 1 - v.dot(total, total) / count**2)
    return math.sqrt(widest)


@kernel
def _body_signals(clip: Points) -> Series:
    body = _smoothed(to_body_frame(clip))
    series = np.empty((len(body), len(_NEEDS_HIPS)), np.float32)
    for t in range(len(body)):
        _measure(body[t], series[t])
    flat, hipless = is_flat(clip), is_missing(clip, _HIPS)
    for column in range(series.shape[1]):
        if (flat and _NEEDS_DEPTH[column]) or (hipless and _NEEDS_HIPS[column]):
            series[:, column] = np.nan
    return series


@kernel
def _smoothed(clip: Points) -> NDArray[np.float64]:
    """Weigh each frame 2 to 1 with its neighbours, which halves a Kinect's jitter."""
    rows = clip.reshape(len(clip), -1)
    result = np.empty(rows.shape)
    for t in range(len(rows)):
        before, after = rows[max(t - 1, 0)], rows[min(t + 1, len(rows) - 1)]
        for i in range(rows.shape[1]):
            result[t, i] = (before[i] + rows[t, i] + rows[t, i] + after[i]) / 4
    return result.reshape(clip.shape)


@kernel
def _measure(frame: Points, row: Series) -> None:
    """Fill a row, in the order of `CENTRAL` and `SIDED`, from one frame in the body's axes."""
    top, head = v.point(frame, _NECK), v.point(frame, _HEAD)
    left, right = v.point(frame, _ARMS[0, 0]), v.point(frame, _ARMS[1, 0])
    chest, across = v.between(left, right, 0.5), v.unit(v.sub(left, right))
    trunk, neck = v.unit(top), v.unit(v.sub(head, top))
    gaze = v.unit(v.sub(v.point(frame, _NOSE), head))
    central = (
        *(trunk[2], v.norm(top), neck[2], neck[2] - trunk[2], gaze[1]),
        *(v.distance(head, chest), v.distance(left, right)),
        v.distance(v.point(frame, _ARMS[0, 1]), v.point(frame, _ARMS[1, 1])),
        v.distance(v.point(frame, _ARMS[0, 2]), v.point(frame, _ARMS[1, 2])),
    )
    for index in range(_CENTRAL_COUNT):
        row[index] = central[index]
    for side in range(2):
        out = 1.0 - 2.0 * side
        shoulder, elbow = v.point(frame, _ARMS[side, 0]), v.point(frame, _ARMS[side, 1])
        wrist, palm = v.point(frame, _ARMS[side, 2]), v.point(frame, _ARMS[side, 3])
        forearm, hand = v.unit(v.sub(wrist, elbow)), v.unit(v.sub(palm, wrist))
        reach = v.sub(wrist, chest)
        sided = (
            *(out * trunk[0], out * across[2], out * across[1], out * neck[0], out * gaze[0]),
            *(out * forearm[0], forearm[1], forearm[2]),
            *(out * hand[0], hand[1], hand[2]),
            *(out * reach[0], reach[1], reach[2]),
            v.dot(v.unit(v.sub(elbow, shoulder)), forearm),
            v.dot(forearm, hand),
            v.distance(wrist, head),
        )
        for index in range(_SIDED_COUNT):
            row[_CENTRAL_COUNT + side * _SIDED_COUNT + index] = sided[index]
