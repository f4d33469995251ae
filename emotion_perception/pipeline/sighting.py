"""What both stages need to know of a person in a frame."""

from __future__ import annotations

import math

from emotion_perception.jit import kernel
from emotion_perception.pipeline.results import NOWHERE, Position
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import Points, TrackedPoints
from emotion_perception.points.names import FACE_POINTS, JOINT
from emotion_perception.points.naming import named_points

_HEAD = {"body": JOINT["head"], "face": FACE_POINTS.index("nose_top")}


def sight(person: TrackedPoints) -> tuple[Points, Position] | None:
    """Return the named points and the head's place, or None if there is nobody to be seen."""
    named = named_points(person)
    visible, head = _look(named, _HEAD[person.layout.modality])
    if not visible:
        return None
    return named, head if person.space == "metric" else NOWHERE


@kernel
def _look(named: Points, head: int) -> tuple[bool, Position]:
    # Trackers send all zeros, or all NaN, for a slot that holds nobody.
    visible = False
    for value in named.ravel():
        if math.isfinite(value) and value != 0:
            visible = True
            break
    return visible, v.point(named, head)
