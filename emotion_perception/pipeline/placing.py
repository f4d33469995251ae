"""Give each head a pose, in the sensor's frame or in a target frame."""

from __future__ import annotations

import math
from typing import NamedTuple

from emotion_perception.pipeline.head_pose import orientation
from emotion_perception.pipeline.results import HeadPose, People
from emotion_perception.points.tf_tree import TransformTree
from emotion_perception.points.transforms import Transform


class HeadFrame(NamedTuple):
    """A head's own frame, with x forward, y left and z up."""

    frame_id: str
    parent: str
    stamp_ns: int
    transform: Transform


class SentFrames:
    """Remembers what went to tf2, which warns of a transform with no parent or a repeated stamp."""

    def __init__(self) -> None:
        self._stamps_ns: dict[str, int] = {}

    def take_new(self, heads: dict[str, HeadFrame]) -> dict[str, HeadFrame]:
        """Given all of `place_heads`, return those that are to be sent."""
        before, self._stamps_ns = self._stamps_ns, {i: h.stamp_ns for i, h in heads.items()}
        return {i: h for i, h in heads.items() if h.parent and before.get(i) != h.stamp_ns}


def place_heads(people: People, tree: TransformTree, target_frame: str) -> dict[str, HeadFrame]:
    """The heads with a position, by id. One stays in its sensor's frame if tf lacks the target."""
    heads = {}
    for person in people.people:
        location, pose = person.cues.location, person.cues.head_pose
        if not location.known:
            continue
        # A head whose face is not seen is given as parallel to the image.
        rotation = orientation(HeadPose(0, 0, 0) if math.isnan(pose.yaw_rad) else pose).rotation
        parent, transform = location.frame_id, Transform(location.position, rotation)
        if target_frame and (to_target := tree.lookup(target_frame, parent, location.stamp_ns)):
            parent, transform = target_frame, to_target @ transform
        heads[person.id] = HeadFrame(f"head_{person.id}", parent, location.stamp_ns, transform)
    return heads
