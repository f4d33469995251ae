"""Who is who: each body and face is followed from its last place, and tied together by the head."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from emotion_perception.points.presence import MEMORY_S
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.lifting import BodyLifter, FaceLifter
from emotion_perception.tracking.networks.detectors import BodyDetector, FaceDetector
from emotion_perception.tracking.networks.mesh import FaceMesh, Mesh
from emotion_perception.tracking.networks.pose import BlazePose, Pose, body_region
from emotion_perception.tracking.networks.regions import Region
from emotion_perception.tracking.settings import TrackerSettings
from emotion_perception.tracking.smoothing import OneEuroFilter, gain

_MIN_PRESENCE = 0.5
_SETTLING_PASSES = 2

_SAME_HEAD = 0.45
"""Two sights of one head lie closer than this, in sides of a face's region."""

_STRAY_PER_S = 6.0
"""How fast someone may move, in the same unit: a brisk walk."""
_MAX_STRAY_S = 0.7
_VELOCITY_HZ = 1.0

_BODY_VIEW = 6.0
"""The side of a closer look for the body under a face, in the same unit."""


def _axis_smoother() -> OneEuroFilter:
    """A region that jitters makes the joints jitter, and they the next region."""
    return OneEuroFilter(0.01, 10.0)


@dataclass(eq=False)
class PersonTrack:
    """Someone seen now or a moment ago. `pose` and `mesh` are of the latest image."""

    id: str
    head: Region
    seen_s: float
    lift_body: BodyLifter
    lift_face: FaceLifter
    pose: Pose | None = None
    mesh: Mesh | None = None
    smooth_axis: OneEuroFilter = field(default_factory=_axis_smoother)
    velocity: tuple[float, float] = (0.0, 0.0)
    """Of the head, in pixels a second."""

    def see(self, head: Region, time_s: float) -> None:
        """Note where their head is now."""
        if elapsed_s := time_s - self.seen_s:
            share, (x, y) = gain(_VELOCITY_HZ, elapsed_s), self.velocity
            x += share * ((head.x - self.head.x) / elapsed_s - x)
            y += share * ((head.y - self.head.y) / elapsed_s - y)
            self.velocity = (x, y)
        self.head, self.seen_s = head, time_s

    def ahead(self, region: Region, time_s: float) -> Region:
        """Move a region from when they were last seen to where they were heading."""
        unseen_s = min(time_s - self.seen_s, _MAX_STRAY_S)
        x, y = (speed * unseen_s for speed in self.velocity)
        return replace(region, x=region.x + x, y=region.y + y)

    def surprise(self, head: Region, time_s: float) -> float:
        """How far a head is from where theirs was heading."""
        return self.ahead(self.head, time_s).distance(head)

    def can_reach(self, head: Region, time_s: float) -> bool:
        """Whether their head can have come to be there. Those hidden for long have stood still."""
        unseen_s = min(time_s - self.seen_s, _MAX_STRAY_S)
        return self.head.distance(head) < 2 * _SAME_HEAD + _STRAY_PER_S * unseen_s


class MultiTracker:
    """Runs the costly detectors now and then, and only the point networks in between."""

    def __init__(self, settings: TrackerSettings) -> None:
        self._settings = settings
        folder = settings.weights_folder
        if settings.bodies:
            self._blazepose, self._body_detector = BlazePose(folder), BodyDetector(folder)
        if settings.faces:
            self._face_mesh = FaceMesh(folder)
        # It sees further than the bodies' detector, and so finds bodies too.
        self._face_detector = FaceDetector(folder)
        self.forget()

    def forget(self) -> None:
        """Start again, with the first id."""
        self._people: list[PersonTrack] = []
        self._numbers = itertools.count(1)
        self._searched_s = -math.inf

    def update(self, time_s: float, image: Colour) -> list[PersonTrack]:
        """Return those who are in the next image."""
        self._people = [p for p in self._people if time_s - p.seen_s <= MEMORY_S]
        lost = self._follow_bodies(time_s, image) | self._follow_faces(time_s, image)
        self._note_heads(time_s)
        if lost or time_s - self._searched_s >= self._settings.search_interval_s:
            self._searched_s = time_s
            self._search(time_s, image)
        elif not self._settings.bodies:
            # With no body to follow, a face that a hand has passed would wait for the next search.
            for person in [person for person in self._people if not person.mesh]:
                self._add_face(time_s, self._face_mesh.fit(image, person.head))
        return self._present()

    def _present(self) -> list[PersonTrack]:
        return [person for person in self._people if person.pose or person.mesh]

    def _note_heads(self, time_s: float) -> None:
        for person in self._people:
            if person.mesh:
                person.see(person.mesh.region, time_s)
            elif person.pose:
                person.see(person.pose.head, time_s)

    def _follow_bodies(self, time_s: float, image: Colour) -> bool:
        """Say whether one was lost."""
        followed = []
        for person in self._people:
            if last := person.pose:
                axis = person.smooth_axis(person.seen_s, last.axis, 2 * last.pixels_per_m)
                pose = self._blazepose.fit(image, person.ahead(body_region(*axis), time_s))
                followed.append((person.surprise(pose.head, time_s), person, pose))
                person.pose = None
        # When people cross, both regions can settle on the one in front, who was expected there.
        for _, person, pose in sorted(followed, key=lambda entry: entry[0]):
            plausible = pose.presence >= _MIN_PRESENCE and person.can_reach(pose.head, time_s)
            if plausible and not self._has_body(pose.head):
                person.pose = pose
        return any(person.pose is None for _, person, _ in followed)

    def _follow_faces(self, time_s: float, image: Colour) -> bool:
        """Say whether someone was lost with their face."""
        if not self._settings.faces:
            return False
        followed = []
        for person in self._present():
            expected = person.ahead(person.head, time_s)
            mesh = self._face_mesh.fit(image, expected) if person.mesh else None
            surprise = person.surprise(mesh.region, time_s) if mesh else math.inf
            followed.append(((person.pose is None, surprise), person, mesh))
            person.mesh = None
        for _, person, mesh in sorted(followed, key=lambda entry: entry[0]):
            if not self._is_free_face(mesh, person.pose) and person.pose:
                mesh = self._fit_new_face(image, person.pose.head)
            person.mesh = mesh if self._is_free_face(mesh, person.pose) else None
        return any(not (person.pose or person.mesh) for _, person, _ in followed)

    def _search(self, time_s: float, image: Colour) -> None:
        height, width = image.shape[:2]
        if self._settings.bodies:
            self._search_bodies(time_s, image, Region(width / 2, height / 2, max(width, height)))
        for view in _face_views(width, height):
            for head in self._face_detector.find(image, view):
                if self._settings.bodies and not self._has_body(head) and self._has_room(head):
                    closer = Region(head.x, head.y + 1.5 * head.side, _BODY_VIEW * head.side)
                    self._search_bodies(time_s, image, closer)
                if self._settings.faces and not self._has_face(head) and self._has_room(head):
                    self._add_face(time_s, self._fit_new_face(image, head))

    def _search_bodies(self, time_s: float, image: Colour, view: Region) -> None:
        for head, region in self._body_detector.find(image, view):
            if self._has_body(head) or not self._has_room(head):
                continue
            pose = self._blazepose.fit(image, region)
            if pose.presence < _MIN_PRESENCE:
                continue
            # Joints shift until the region has settled, which would look like a movement.
            for _ in range(_SETTLING_PASSES):
                pose = self._blazepose.fit(image, body_region(*pose.axis))
            if pose.presence < _MIN_PRESENCE or self._has_body(pose.head):
                continue
            if person := self._claim(time_s, pose.head):
                person.pose = pose
                person.smooth_axis = _axis_smoother()
                if self._settings.faces and not person.mesh:
                    self._add_face(time_s, self._fit_new_face(image, pose.head))

    def _add_face(self, time_s: float, mesh: Mesh) -> None:
        if self._is_free_face(mesh) and (person := self._claim(time_s, mesh.region)):
            person.mesh = mesh

    def _fit_new_face(self, image: Colour, guess: Region) -> Mesh:
        return self._face_mesh.fit(image, self._face_mesh.fit(image, guess).region)

    def _claim(self, time_s: float, head: Region) -> PersonTrack | None:
        """Find the head's owner: someone in view, someone who was lost near it, or a newcomer."""
        present = self._present()
        near = [person for person in present if _same(person.head, head)]
        if not near and len(present) >= self._settings.max_people:
            return None
        near = near or [p for p in self._people if p not in present and p.can_reach(head, time_s)]
        if near:
            person = min(near, key=lambda person: person.surprise(head, time_s))
            person.see(head, time_s)
            return person
        strength = self._settings.smoothing
        person_id = f"person{next(self._numbers)}"
        person = PersonTrack(person_id, head, time_s, BodyLifter(strength), FaceLifter(strength))
        self._people.append(person)
        return person

    def _is_free_face(self, mesh: Mesh | None, pose: Pose | None = None) -> bool:
        """Whether this is a face, nobody else's, and on the body's head if there is one."""
        if mesh is None or mesh.presence < _MIN_PRESENCE:
            return False
        return not self._has_face(mesh.region) and (pose is None or _same(mesh.region, pose.head))

    def _has_body(self, head: Region) -> bool:
        return any(person.pose and _same(person.pose.head, head) for person in self._people)

    def _has_face(self, head: Region) -> bool:
        return any(person.mesh and _same(person.mesh.region, head) for person in self._people)

    def _has_room(self, head: Region) -> bool:
        present = self._present()
        return len(present) < self._settings.max_people or any(_same(p.head, head) for p in present)


def _same(head: Region, other: Region) -> bool:
    return head.distance(other) < _SAME_HEAD


def _face_views(width: int, height: int) -> Iterator[Region]:
    """The whole image or, if it is long, three overlapping squares in which faces are larger."""
    long, short = max(width, height), min(width, height)
    side = long if long < 1.5 * short else max(short, long / 2)
    for share in (0.5,) if side == long else (0.0, 0.5, 1.0):
        along = side / 2 + share * (long - side)
        yield Region(along, height / 2, side) if width > height else Region(width / 2, along, side)
