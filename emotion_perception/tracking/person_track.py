"""What the tracker knows of one person."""

from __future__ import annotations

import math
from dataclasses import replace

from emotion_perception.tracking.appearance import Appearance, AppearanceModel
from emotion_perception.tracking.lifting import BodyLifter, FaceLifter
from emotion_perception.tracking.networks.mesh import Mesh
from emotion_perception.tracking.networks.pose import MIN_HEAT, Pose, body_region
from emotion_perception.tracking.networks.regions import Region
from emotion_perception.tracking.smoothing import OneEuroFilter, gain

SAME_HEAD = 0.45
"""Two detections of one head lie closer than this, in sides of a face's region."""

_MAX_SPEED = 6.0
"""In the same unit, a second: a brisk walk."""

_MAX_COAST_S = 0.7
"""A hidden person is taken to keep moving for this long, and then to stand still."""

_VELOCITY_HZ = _HEAT_HZ = 1.0

_OTHER_PERSON = 0.38
"""An appearance further than this from theirs is someone else's."""
_OTHER_FACE = 0.65
"""The same for a face alone that was seen a moment ago: a hand may cover their hair or chest."""
_SAME_PERSON = 0.25
"""One nearer than this is theirs, even some way from where they were lost."""


class PersonTrack:
    """Someone seen now or a moment ago. `pose` and `mesh` are of the latest image."""

    def __init__(
        self, person_id: str, time_s: float, head: Region, appearance: Appearance, smoothing: float
    ) -> None:
        self.id, self.head, self.seen_s = person_id, head, time_s
        self.pose: Pose | None = None
        self.mesh: Mesh | None = None
        self.body: Region | None = None
        """Where their body was last seen."""
        self.appearance = AppearanceModel(time_s, appearance)
        self.lift_body, self.lift_face = BodyLifter(smoothing), FaceLifter(smoothing)
        self._velocity = (0.0, 0.0)
        """Of the head, in pixels a second."""

    @property
    def present(self) -> bool:
        """Whether they are in the latest image."""
        return bool(self.pose or self.mesh)

    def start_body(self, time_s: float, pose: Pose) -> None:
        """Take a pose that a search has found."""
        # A region that jitters makes the joints jitter, and they the next region.
        self._smooth_axis = OneEuroFilter(0.01, 10.0)
        self._heat = pose.heat
        self.set_pose(time_s, pose)

    def set_pose(self, time_s: float, pose: Pose) -> None:
        """Take the pose that follows the last."""
        self.pose = pose
        self.body = body_region(*self._smooth_axis(time_s, pose.axis, 2 * pose.pixels_per_m))

    def keeps_heat(self, time_s: float, pose: Pose) -> bool:
        """Take the next pose's heat. Say whether its recent mean is still that of a person."""
        self._heat += gain(_HEAT_HZ, time_s - self.seen_s) * (pose.heat - self._heat)
        return self._heat >= MIN_HEAT

    def update(self, time_s: float, appearance: Appearance) -> None:
        """Note that `pose` or `mesh` shows them at this time."""
        head = self.mesh.region if self.mesh else self.pose.head if self.pose else self.head
        if elapsed_s := time_s - self.seen_s:
            share, (x, y) = gain(_VELOCITY_HZ, elapsed_s), self._velocity
            x += share * ((head.x - self.head.x) / elapsed_s - x)
            y += share * ((head.y - self.head.y) / elapsed_s - y)
            self._velocity = (x, y)
        self.head, self.seen_s = head, time_s
        if self.mesh or (self.pose and self.pose.is_clear):
            self.appearance.update(time_s, appearance)

    def predict(self, region: Region, time_s: float) -> Region:
        """Move a region from when they were last seen to where they were heading."""
        unseen_s = min(time_s - self.seen_s, _MAX_COAST_S)
        x, y = (speed * unseen_s for speed in self._velocity)
        return replace(region, x=region.x + x, y=region.y + y)

    def prediction_error(self, head: Region, time_s: float) -> float:
        """How far a head is from where theirs was heading."""
        return self.predict(self.head, time_s).distance(head)

    def can_reach(self, head: Region, time_s: float, moving_s: float = _MAX_COAST_S) -> bool:
        """Whether their head can have come to be there, in at most `moving_s`."""
        unseen_s = min(time_s - self.seen_s, moving_s)
        return self.head.distance(head) < 2 * SAME_HEAD + _MAX_SPEED * unseen_s

    def looks_unlike(self, time_s: float, appearance: Appearance) -> bool:
        """Whether these colours are someone else's, or a thing's."""
        lenient = not appearance.shows_trunk and time_s - self.seen_s <= _MAX_COAST_S
        return self.appearance.distance(appearance) > (_OTHER_FACE if lenient else _OTHER_PERSON)

    def match_cost(self, time_s: float, head: Region, appearance: Appearance) -> float:
        """How unlikely it is that this is them, after they were lost. Infinite if it cannot be."""
        distance = self.appearance.distance(appearance)
        distance = _OTHER_PERSON if math.isnan(distance) else distance
        moving_s = math.inf if distance < _SAME_PERSON else _MAX_COAST_S
        if self.looks_unlike(time_s, appearance) or not self.can_reach(head, time_s, moving_s):
            return math.inf
        return distance / _OTHER_PERSON + self.prediction_error(head, time_s) / _MAX_SPEED
