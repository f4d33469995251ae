"""Give every person's named points a place and a size in metres, so that they can be drawn."""

from __future__ import annotations

import numpy as np

from emotion_perception.points.frames import Points, TrackedPoints
from emotion_perception.points.names import FACE_POINTS, JOINT
from emotion_perception.points.naming import named_points

_HEAD = {"body": JOINT["head"], "face": FACE_POINTS.index("nose_top")}
_TRUNK = [JOINT["hip_center"], JOINT["shoulder_center"]]
_TRUNK_M = 0.5
_SPREAD_M = {"body": 0.4, "face": 0.055}
"""About the root mean square distance of an adult's named points from their middle."""

_ROW_M = {"body": (1.2, 0.3, 2.0), "face": (1.2, -0.4, 2.0)}
"""For people with no place: the step along their row, and the y and z of their hips or face."""


def located(person: TrackedPoints) -> Points | None:
    """(named points, 3) where the sensor saw them. None if their place or size is unknown."""
    if person.space == "image" or (person.space == "relative" and person.head is None):
        return None
    named = named_points(person)
    if person.space == "relative" and person.head is not None:
        named += person.head - named[_HEAD[person.layout.modality]]
    return named


def placed(person: TrackedPoints, slot: int) -> Points:
    """Like `located`. The others get an adult's size, and with no place they stand in a row."""
    if (named := located(person)) is not None:
        return named
    named, modality = named_points(person), person.layout.modality
    seen = named[np.isfinite(named[:, 0])]
    if not len(seen):
        return named
    anchor = seen.mean(axis=0)
    size = np.sqrt(seen.var(axis=0).sum()) / _SPREAD_M[modality]
    if modality == "body" and (trunk := np.linalg.norm(np.subtract(*named[_TRUNK]))) > 0:
        anchor, size = named[_TRUNK[0]], trunk / _TRUNK_M
    step_m, y_m, z_m = _ROW_M[modality]
    place = (slot * step_m, y_m, z_m)
    if person.head is not None and modality == "face":
        place = tuple(person.head)
    return np.asarray((named - anchor) / (size or 1) + place, np.float32)
