"""Geometric estimates of facial actions, from the points of one face in any layout.

Each follows the movement that FACS describes, and has no fitted number. Brow lowering (AU4), jaw
drop (AU26) and eye closure (AU45) are left out: such distances do not follow OpenFace's well.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from emotion_perception.pipeline.pipeline import StepResult
from emotion_perception.pipeline.results import Emotion
from emotion_perception.points import puppet
from emotion_perception.points.face_frame import to_face_frame
from emotion_perception.points.frames import Frame, Points
from emotion_perception.points.names import FACE_POINTS, both
from emotion_perception.points.naming import named_points
from emotion_perception.points.presence import DROPOUT_NS

ACTION_UNITS = {"smile": 12, "inner_brow_raise": 1, "outer_brow_raise": 2, "lips_part": 25}
"""Each action's number in FACS."""

Columns = dict[str, float | None]

_PLACE = {name: index for index, name in enumerate(FACE_POINTS)}


def _lengths(named: Points) -> Points:
    """(actions, 2) in eye spans: a length, and its stand-in without lids or inner lips."""
    face = to_face_frame(named[None])[0]

    def left(part: str) -> Points:
        """The mean of the left point and the mirrored right one."""
        own, other = (face[_PLACE[name]] for name in both(part))
        return np.asarray((own + other * (-1, 1, 1)) / 2)

    out, up, _ = left("mouth_corner") - face[_PLACE["nose_bottom"]] * (0, 1, 0)
    inner, outer = (
        math.dist(face[_PLACE[f"lip_upper{edge}"]], face[_PLACE[f"lip_lower{edge}"]])
        for edge in ("_inner", "")
    )
    return np.array(
        [
            (out + up, math.nan),
            (math.dist(left("brow_inner"), left("lid_lower")), left("brow_inner")[1]),
            (math.dist(left("brow_center"), left("eye_outer")), math.nan),
            (inner, outer),
        ]
    )


def facial_actions(named: Points) -> dict[str, float]:
    """For (named points, 3): 0 is the puppet at rest, and 1 its full action. NaN if unseen."""
    rest, full = _puppet_lengths()
    best, stand_in = ((_lengths(named) - rest) / (full - rest)).T
    strengths = np.where(np.isnan(best), stand_in, best)
    return dict(zip(ACTION_UNITS, strengths.tolist(), strict=True))


@cache
def _puppet_lengths() -> tuple[Points, Points]:
    poses = ("smile", "brow_raise", "brow_raise", "gape")
    full = [_lengths(puppet.face(**{pose: 1}))[index] for index, pose in enumerate(poses)]
    return _lengths(puppet.face()), np.array(full)


def with_actions(results: Iterable[StepResult]) -> Iterator[tuple[Emotion, Columns]]:
    """Each emotion with the actions of that moment, which are None while the face is not seen."""
    faces = Frame("face", 0)
    for result in results:
        if result.frame.modality == "face":
            faces = result.frame
        for emotion in result.emotions:
            seen = faces if emotion.tracked else Frame("face", 0)
            yield emotion, actions_in(seen, emotion.person_id, emotion.stamp_ns)


def actions_in(faces: Frame, person_id: str, stamp_ns: int) -> Columns:
    """A person's actions at a moment, given the latest frame of faces."""
    face = next((face for face in faces.people if face.id == person_id), None)
    columns: Columns = dict.fromkeys(ACTION_UNITS)
    if face and abs(stamp_ns - faces.stamp_ns) <= DROPOUT_NS:
        actions = facial_actions(named_points(face)).items()
        columns |= {name: round(each, 3) for name, each in actions if math.isfinite(each)}
    return columns
