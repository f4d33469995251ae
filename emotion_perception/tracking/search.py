"""Finds the bodies and faces in an image that no track follows yet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.networks.detectors import BodyDetector, FaceDetector
from emotion_perception.tracking.networks.mesh import FaceMesh, Mesh
from emotion_perception.tracking.networks.pose import BlazePose, Pose
from emotion_perception.tracking.networks.regions import Region
from emotion_perception.tracking.settings import TrackerSettings

_BODY_VIEW = 6.0
"""The side of a closer look for the body under a face, in sides of the face's region."""

Wanted = Callable[[Region], bool]
"""Whether the body, or the face, that belongs to a head is still to be found."""


class Detection(NamedTuple):
    """A body, a face, or both of one person."""

    head: Region
    pose: Pose | None = None
    mesh: Mesh | None = None


class Search:
    """Holds the networks, and runs the costly detectors."""

    def __init__(self, settings: TrackerSettings) -> None:
        folder = settings.weights_folder
        self.blazepose = BlazePose(folder) if settings.bodies else None
        self.face_mesh = FaceMesh(folder) if settings.faces else None
        self._body_detector = BodyDetector(folder) if settings.bodies else None
        # It sees further than the bodies' detector, and so finds bodies too.
        self._face_detector = FaceDetector(folder)

    def run(
        self, image: Colour, wants_body: Wanted, wants_face: Wanted, lost_bodies: Iterable[Region]
    ) -> Iterator[Detection]:
        """Yield detections one by one, so that those the caller takes are no longer wanted.

        The detectors often miss someone who faces away, so `lost_bodies` are tried too.
        """

        def bodies_in(view: Region) -> Iterator[Detection]:
            for head, region in (
                self._body_detector.find(image, view) if self._body_detector else ()
            ):
                if wants_body(head):
                    yield from body_at(region)

        def body_at(region: Region) -> Iterator[Detection]:
            pose = self.blazepose and self.blazepose.settle(image, region)
            if pose and wants_body(pose.head):
                mesh = self.face_at(image, pose.head) if wants_face(pose.head) else None
                yield Detection(pose.head, pose, mesh)

        height, width = image.shape[:2]
        yield from bodies_in(Region(width / 2, height / 2, max(width, height)))
        for view in _face_views(width, height):
            for head in self._face_detector.find(image, view):
                if wants_body(head):
                    yield from bodies_in(
                        Region(head.x, head.y + 1.5 * head.side, _BODY_VIEW * head.side)
                    )
                if wants_face(head) and (mesh := self.face_at(image, head)):
                    yield Detection(mesh.region, mesh=mesh)
        for region in lost_bodies:
            yield from body_at(region)

    def face_at(self, image: Colour, guess: Region) -> Mesh | None:
        """The face near a rough guess, if there is one."""
        if self.face_mesh is None:
            return None
        mesh = self.face_mesh.fit(image, self.face_mesh.fit(image, guess).region)
        return mesh if mesh.found else None


def _face_views(width: int, height: int) -> Iterator[Region]:
    """The whole image or, if it is long, three overlapping squares in which faces are larger."""
    long, short = max(width, height), min(width, height)
    side = long if long < 1.5 * short else max(short, long / 2)
    for share in (0.5,) if side == long else (0.0, 0.5, 1.0):
        along = side / 2 + share * (long - side)
        yield Region(along, height / 2, side) if width > height else Region(width / 2, along, side)
