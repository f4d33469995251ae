"""The Azure Kinect driver's messages in, frames out. Only faces need the camera tracker."""

from __future__ import annotations

import dataclasses
import logging
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.messages import stamp_from_message
from emotion_perception.points.frames import NS_PER_S, Frame, Points, TrackedPoints
from emotion_perception.points.layouts import AZURE_KINECT
from emotion_perception.points.presence import MEMORY_NS
from emotion_perception.points.stamps import jumped_back
from emotion_perception.tracking.settings import TrackerSettings

if TYPE_CHECKING:
    from emotion_perception.tracking.sensors.rgbd import RgbdCamera

logger = logging.getLogger(__name__)

_JOINTS = AZURE_KINECT.points
_PLACES = {
    32: list(range(32)),
    26: [i for i, name in enumerate(_JOINTS) if not name.startswith(("HAND", "THUMB"))],
}
"""By the number of joints, where each belongs. Early SDKs had no hands."""

_FACE_JOINTS = [_JOINTS.index(name) for name in ("NOSE", "EYE_LEFT", "EYE_RIGHT")]

# Joints are in the depth camera's frame, which looks 6 degrees further down than the colour camera.
_COS, _SIN = math.cos(math.radians(6)), math.sin(math.radians(6))
_DEPTH_TO_COLOUR = np.array([[1, 0, 0], [0, _COS, _SIN], [0, -_SIN, _COS]], np.float32)
_DEPTH_ORIGIN_M = np.array([-0.032, -0.002, 0.004], np.float32)
_COLOUR_VIEW_DEG = 90.0

_SAME_HEAD_M = 0.3
_BODIES_VALID_NS = NS_PER_S
_WAIT_FOR_BODY_NS = NS_PER_S // 2


class AzureKinect:
    """Bodies from `body_tracking_data`, and faces with the same ids from the colour images.

    A bad message is reported to `warn`, and never raises.
    """

    def __init__(
        self, settings: TrackerSettings, warn: Callable[[str], object] = logger.warning
    ) -> None:
        self._warn = warn
        self._matcher = FaceMatcher()
        self._offset_ns = 0
        self._frame_id = ""
        self._camera: RgbdCamera | None = None
        if settings.faces:
            from emotion_perception.tracking import tracker
            from emotion_perception.tracking.sensors import rgbd

            faces_only = dataclasses.replace(settings, bodies=False, view_deg=_COLOUR_VIEW_DEG)
            self._camera = rgbd.RgbdCamera(tracker.Tracker(faces_only), False, warn)

    def on_markers(self, message: Any, received_ns: int) -> list[Frame]:
        """Take a MarkerArray. Return its frame of bodies."""
        try:
            people = bodies_from_markers(message.markers)
            if people:
                header = message.markers[0].header
                stamp_ns = stamp_from_message(header.stamp) or received_ns
                self._offset_ns, self._frame_id = stamp_ns - received_ns, header.frame_id
        except InputError as error:
            self._warn(f"skipped a MarkerArray: {error}")
            return []
        # An empty array has no stamp. It gets one on the sensor's clock, which may not be ours.
        frame = Frame("body", max(received_ns + self._offset_ns, 0), people, self._frame_id)
        self._matcher.see_bodies(frame)
        return [frame]

    def on_colour(self, message: Any, received_ns: int) -> list[Frame]:
        """Take an Image or CompressedImage. Return its frame of faces, in the bodies' axes."""
        if self._camera is None:
            return []
        frames = self._camera.on_colour(message, received_ns)
        return [self._matcher.name(frame) for frame in frames]

    def adapt(self, lost: int) -> None:
        """Suit the rate of faces to the load, as `Throttle.adapt` does."""
        if self._camera:
            self._camera.tracker.throttle.adapt(lost)

    def on_info(self, message: Any) -> None:
        """Take the colour camera's CameraInfo."""
        if self._camera:
            self._camera.on_info(message)


def bodies_from_markers(markers: Any) -> tuple[TrackedPoints, ...]:
    """Read markers whose id is 100 x body + joint."""
    if len(markers) > MAX_PEOPLE * len(_JOINTS):
        raise InputError(f"{len(markers)} markers are more than {MAX_PEOPLE} people have joints")
    bodies: dict[int, dict[int, tuple[float, float, float]]] = {}
    for marker in markers:
        body, joint = divmod(marker.id, 100)
        position = marker.pose.position
        bodies.setdefault(body, {})[joint] = (position.x, position.y, position.z)
    if len(bodies) > MAX_PEOPLE:
        raise InputError(f"{len(bodies)} people in one message: the limit is {MAX_PEOPLE}")
    people = []
    for body, joints in bodies.items():
        if len(joints) not in _PLACES or max(joints) >= len(joints):
            raise InputError(f"body {body} has {len(joints)} joints, not Azure Kinect's 32 or 26")
        positions = np.full((len(_JOINTS), 3), np.nan, np.float32)
        positions[_PLACES[len(joints)]] = [joints[joint] for joint in range(len(joints))]
        people.append(TrackedPoints(f"body{body}", AZURE_KINECT, "metric", positions))
    return tuple(people)


def in_colour_frame(points: Points, frame_id: str) -> Points:
    """Move (..., 3) from the driver's depth frame to its colour camera's. Other frames stay."""
    if not frame_id.endswith("depth_camera_link"):
        return points
    return points @ _DEPTH_TO_COLOUR.T + _DEPTH_ORIGIN_M


def _in_depth_frame(face: TrackedPoints, person_id: str) -> TrackedPoints:
    head = None if face.head is None else (face.head - _DEPTH_ORIGIN_M) @ _DEPTH_TO_COLOUR
    positions = face.positions @ _DEPTH_TO_COLOUR
    return dataclasses.replace(face, id=person_id, positions=positions, head=head)


@dataclasses.dataclass
class _Match:
    first_ns: int
    seen_ns: int
    body_id: str = ""


class FaceMatcher:
    """Gives each face the id of the head nearest to its line of sight. No id is given twice."""

    def __init__(self) -> None:
        self._bodies = Frame("body", 0)
        self._faces: dict[str, _Match] = {}

    def see_bodies(self, frame: Frame) -> None:
        """Take the latest bodies."""
        self._bodies = frame

    def name(self, frame: Frame) -> Frame:
        """Take faces from the colour camera. Return them in the depth camera's frame.

        A face keeps its body's id while that body is missing. One that never had a body is held
        back briefly, since bodies come later than images, and then goes by its own id.
        """
        now_ns = frame.stamp_ns
        self._faces = {
            name: face
            for name, face in self._faces.items()
            if now_ns - face.seen_ns <= MEMORY_NS and not jumped_back(face.seen_ns, now_ns)
        }
        for person in frame.people:
            self._faces.setdefault(person.id, _Match(now_ns, now_ns)).seen_ns = now_ns
        if abs(now_ns - self._bodies.stamp_ns) <= _BODIES_VALID_NS:
            self._match({p.id: p.head / p.head[2] for p in frame.people if p.head is not None})
        people = tuple(
            _in_depth_frame(person, face.body_id or person.id)
            for person in frame.people
            if (face := self._faces[person.id]).body_id
            or now_ns - face.first_ns >= _WAIT_FOR_BODY_NS
        )
        return Frame("face", now_ns, people, self._bodies.frame_id or frame.frame_id)

    def _match(self, rays: dict[str, Points]) -> None:
        candidates = []
        for body in self._bodies.people:
            head = _DEPTH_TO_COLOUR @ body.positions[_FACE_JOINTS].mean(axis=0) + _DEPTH_ORIGIN_M
            for face_id, ray in rays.items():
                miss_m = float(np.linalg.norm(ray * head[2] - head))
                if miss_m < _SAME_HEAD_M:
                    # A tie that exists counts double, so that passing heads do not swap faces.
                    kept = self._faces[face_id].body_id == body.id
                    candidates.append((miss_m / (1 + kept), face_id, body.id))
        matched: dict[str, str] = {}
        for _, face_id, body_id in sorted(candidates):
            if face_id not in matched and body_id not in matched.values():
                matched[face_id] = body_id
        for face_id, face in self._faces.items():
            if face_id in matched or face.body_id in matched.values():
                face.body_id = matched.get(face_id, "")
