"""What the tracker knows of one person."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from emotion_perception.points.frames import Points
from emotion_perception.tracking.appearance import Appearance, AppearanceModel
from emotion_perception.tracking.body_track import BodyTrack
from emotion_perception.tracking.lifting import BodyLifter, FaceLifter
from emotion_perception.tracking.motion import Homography
from emotion_perception.tracking.networks.mesh import Mesh
from emotion_perception.tracking.networks.pose import Pose
from emotion_perception.tracking.networks.regions import Region
from emotion_perception.tracking.smoothing import gain

SAME_HEAD = 0.45
"""Two detections of one head lie closer than this, in sides of a face's region."""

_MAX_SPEED = 6.0
"""In the same unit, a second: a brisk walk."""

MAX_COAST_S = 0.7
"""A hidden person is taken to keep moving for this long, and then to stand still."""

_VELOCITY_HZ = 1.0

_OTHER_PERSON = 0.38
"""An appearance further than this from theirs is someone else's."""
_OTHER_FACE = 0.65
"""The same for a face alone that was seen a moment ago: a hand may cover their hair or chest."""
_SAME_PERSON = 0.25
"""One nearer than this is theirs, even some way from where they were lost."""


class PersonTrack:
    """Someone seen now or a moment ago. `body` and `mesh` are None unless in the latest image."""

    def __init__(
        self, person_id: str, time_s: float, head: Region, appearance: Appearance, smoothing: float
    ) -> None:
        self.id, self.head, self.seen_s = person_id, head, time_s
        self.body: BodyTrack | None = None
        self.mesh: Mesh | None = None
        self.lost_body: Region | None = None
        """Where their body was when it was lost."""
        self.checked_s = time_s
        """When their appearance was last taken."""
        self.appearance = AppearanceModel(time_s, appearance)
        self.lift_body, self.lift_face = BodyLifter(smoothing), FaceLifter(smoothing)
        self._velocity = (0.0, 0.0)
        """Of the head, in pixels a second."""

    @property
    def present(self) -> bool:
        """Whether they are in the latest image."""
        return bool(self.body or self.mesh)

    @property
    def pose(self) -> Pose | None:
        """That of their `body`."""
        return self.body.pose if self.body else None

    @property
    def box(self) -> Points:
        """(2, 2): the corners of the pixels that they may cover."""
        x, y, side = self.head.x, self.head.y, self.head.side
        points = np.array([[x - side / 2, y - side / 2], [x + side / 2, y + side / 2]], np.float32)
        if self.pose:
            points = np.concatenate([points, self.pose.pixels[:, :2]])
        else:
            points += np.array([[-side, 0], [side, 6 * side]], np.float32)
        return np.stack([points.min(axis=0) - side / 3, points.max(axis=0) + side / 3])

    def follow_camera(self, motion: Homography) -> None:
        """Move along with the scene."""
        self.head = self.head.warped(motion)
        self.lost_body = self.lost_body and self.lost_body.warped(motion)
        if self.body:
            self.body.follow_camera(motion)

    def lose_body(self) -> None:
        """Note that their body is not in the latest image."""
        self.lost_body, self.body = self.body.region if self.body else self.lost_body, None

    def update(self, time_s: float, appearance: Appearance | None) -> None:
        """Note that `body` or `mesh` shows them at this time."""
        head = self.mesh.region if self.mesh else self.pose.head if self.pose else self.head
        if elapsed_s := time_s - self.seen_s:
            share, (x, y) = gain(_VELOCITY_HZ, elapsed_s), self._velocity
            x += share * ((head.x - self.head.x) / elapsed_s - x)
            y += share * ((head.y - self.head.y) / elapsed_s - y)
            self._velocity = (x, y)
        self.head, self.seen_s = head, time_s
        if appearance:
            self.checked_s = time_s
            if self.mesh or (self.pose and self.pose.is_clear):
                self.appearance.update(time_s, appearance)

    def predict(self, region: Region, time_s: float, since_s: float | None = None) -> Region:
        """Move a region to where they were heading, by default from when they were last seen."""
        unseen_s = min(time_s - (self.seen_s if since_s is None else since_s), MAX_COAST_S)
        x, y = (speed * unseen_s for speed in self._velocity)
        return replace(region, x=region.x + x, y=region.y + y)

    def prediction_error(self, head: Region, time_s: float) -> float:
        """How far a head is from where theirs was heading."""
        return self.predict(self.head, time_s).distance(head)

    def can_reach(self, head: Region, elapsed_s: float) -> bool:
        """Whether their head can have come to be there in this time."""
        return self.head.distance(head) < 2 * SAME_HEAD + _MAX_SPEED * elapsed_s

    def looks_unlike(self, time_s: float, appearance: Appearance) -> bool:
        """Whether these colours are someone else's, or a thing's."""
        lenient = not appearance.shows_trunk and time_s - self.seen_s <= MAX_COAST_S
        return self.appearance.distance(appearance) > (_OTHER_FACE if lenient else _OTHER_PERSON)

    def match_cost(self, time_s: float, head: Region, appearance: Appearance) -> float:
        """How unlikely it is that this is them, after they were lost. Infinite if it cannot be."""
        distance = self.appearance.distance(appearance)
        distance = _OTHER_PERSON if math.isnan(distance) else distance
        unseen_s = time_s - self.seen_s
        moving_s = unseen_s if distance < _SAME_PERSON else min(unseen_s, MAX_COAST_S)
        if self.looks_unlike(time_s, appearance) or not self.can_reach(head, moving_s):
            return math.inf
        return distance / _OTHER_PERSON + self.prediction_error(head, time_s) / _MAX_SPEED
