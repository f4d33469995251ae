"""The camera tracker: one image in, a frame of bodies and a frame of faces out."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from emotion_perception.points.frames import NS_PER_S, Frame, Points
from emotion_perception.points.stamps import StampWatch, Step
from emotion_perception.tracking.camera import (
    Colour,
    Depth,
    Intrinsics,
    check_colour,
    check_depth,
    in_usual_unit,
)
from emotion_perception.tracking.networks.expression import ExpressionNetwork
from emotion_perception.tracking.networks.mesh import Mesh
from emotion_perception.tracking.networks.pose import Pose
from emotion_perception.tracking.people import MultiTracker
from emotion_perception.tracking.person_track import PersonTrack
from emotion_perception.tracking.settings import TrackerSettings
from emotion_perception.tracking.throttle import Throttle

__all__ = ["Intrinsics", "Tracker", "TrackerSettings"]

logger = logging.getLogger(__name__)

_UNPLACED_IMAGES = 30
"""After this many images in a row whose depth placed nobody in them, the user is told, once."""


class TrackedImage(NamedTuple):
    """An image, and what the networks found in it."""

    stamp_ns: int
    frame_id: str
    colour: Colour
    depth: Depth | None
    camera: Intrinsics
    time_s: float | None = None
    """Since the first image. None if its stamp is stale."""
    bodies: Sequence[tuple[PersonTrack, Pose, Points]] = ()
    """Each with how much the image changes near its joints."""
    faces: Sequence[tuple[PersonTrack, Mesh]] = ()


class Tracker:
    """Follows the people before one camera. It is not to be shared between threads."""

    def __init__(self, settings: TrackerSettings | None = None) -> None:
        self.settings = settings or TrackerSettings()
        self._people = MultiTracker(self.settings)
        self._expression = ExpressionNetwork()
        self.throttle = Throttle(self.settings.rate_hz)
        """Says which images are worth a `step`."""
        self._stamps = StampWatch("image")
        self._first_ns = self._unplaced = 0

    @property
    def dropped(self) -> int:
        """How many images had a stamp that repeated or stepped back."""
        return self._stamps.dropped

    def reset(self) -> None:
        """Start a new recording, whose first id is `person1`. The networks stay loaded."""
        self.end_tracks()
        self._people.id_count = 0

    def end_tracks(self) -> None:
        """Forget everyone, as after a stall. Their ids are not given again."""
        self._stamps.last_ns = None
        self.throttle.restart()

    def step(
        self,
        stamp_ns: int,
        colour: Colour,
        depth: Depth | None = None,
        intrinsics: Intrinsics | None = None,
        frame_id: str = "",
    ) -> list[Frame]:
        """Return a frame for each modality that is on, bodies first; none for a stale stamp.

        Points are metric given depth and intrinsics, and otherwise relative.
        """
        began_s = time.monotonic()
        frames = self.lift(self.find(stamp_ns, colour, depth, intrinsics, frame_id))
        self.throttle.add_work(time.monotonic() - began_s)
        return frames

    def find(
        self,
        stamp_ns: int,
        colour: Colour,
        depth: Depth | None = None,
        intrinsics: Intrinsics | None = None,
        frame_id: str = "",
    ) -> TrackedImage:
        """The first half of `step`: who is where in the image."""
        check_colour(colour)
        if depth is not None:
            check_depth(depth, colour)
            depth = in_usual_unit(depth)
        height, width = colour.shape[:2]
        if intrinsics:
            camera = intrinsics.resized(width, height)
        else:
            camera, depth = Intrinsics.nominal(width, height, self.settings.view_deg), None
        image = TrackedImage(stamp_ns, frame_id, np.ascontiguousarray(colour), depth, camera)

        first = self._stamps.last_ns is None
        step = self._stamps.check(stamp_ns)
        if step is Step.STALE:
            return image
        if first or step is Step.RESTART:
            self._people.reset()
            self._first_ns = stamp_ns
        time_s = (stamp_ns - self._first_ns) / NS_PER_S
        people = self._people.update(time_s, image.colour, self.throttle.nearest)
        return image._replace(
            time_s=time_s,
            bodies=[(p, p.body.pose, p.body.motion) for p in people if p.body],
            faces=[(p, p.mesh) for p in people if p.mesh],
        )

    def lift(self, image: TrackedImage) -> list[Frame]:
        """The second half of `step`. Another thread may meanwhile `find` in the next image."""
        time_s, depth, camera = image.time_s, image.depth, image.camera
        if time_s is None:
            return []
        people = {
            "body": [
                person.lift_body(person.id, time_s, pose, depth, camera, motion)
                for person, pose, motion in image.bodies
            ],
            "face": [
                person.lift_face(person.id, time_s, mesh, depth, camera)
                for person, mesh in image.faces
            ],
        }
        for face, (_, mesh) in zip(people["face"], image.faces, strict=True):
            face.embedding = self._expression.embed(image.colour, mesh.pixels)
        frames = [
            Frame(modality, image.stamp_ns, tuple(people[modality]), image.frame_id)
            for modality in self.settings.modalities
        ]
        if depth is not None and (image.bodies or image.faces):
            self._watch_depth(frames)
        return frames

    def _watch_depth(self, frames: list[Frame]) -> None:
        if self._unplaced < _UNPLACED_IMAGES:
            placed = any(person.space == "metric" for frame in frames for person in frame.people)
            self._unplaced = 0 if placed else self._unplaced + 1
            if self._unplaced == _UNPLACED_IMAGES:
                logger.warning(
                    "the depth fits nobody in view, so their points get no place: they are out of "
                    "its range, or it is not registered, or not in millimetres or metres"
                )
