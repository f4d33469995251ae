"""ROS4HRI's (REP-155) face landmarks as our frames."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.messages.types import TOPIC_TOKEN
from emotion_perception.points.frames import NS_PER_S, Frame, Points, TrackedPoints
from emotion_perception.points.layouts import FACE_68, HRI_FACE_DETECT
from emotion_perception.points.names import Modality
from emotion_perception.points.stamps import jumped_back
from emotion_perception.tracking.camera import Intrinsics
from emotion_perception.tracking.settings import TrackerSettings

_POINTS = len(FACE_68.points)
"""The two pupils follow these."""

_EYE_CORNERS, _MOUTH_CORNERS = [36, 45], [48, 54]
_EYES_WIDTH_M, _EYES_TO_MOUTH_M = 0.092, 0.072
_MIN_SCALE = 1e-3

_WAIT_NS = NS_PER_S // 4
"""A face that has been silent for this long is not waited for."""


def usable_ids(ids: Collection[str]) -> list[str]:
    """Those of an `IdsList` that can be part of a topic's name."""
    if len(ids) > MAX_PEOPLE:
        raise InputError(f"{len(ids)} ids in one message: the limit is {MAX_PEOPLE}")
    return [face_id for face_id in ids if TOPIC_TOKEN.fullmatch(face_id)]


def face_from_landmarks(
    face_id: str, message: Any, view_deg: float = TrackerSettings.view_deg
) -> TrackedPoints:
    """Read a `FacialLandmarks`, in pixels. `view_deg` is the camera's, along its longer side."""
    if not (message.width and message.height):
        raise InputError(
            "landmarks need the image's width and height, which give their proportions"
        )
    if len(message.landmarks) < _POINTS:
        raise InputError(f"{len(message.landmarks)} landmarks are fewer than {_POINTS}")
    positions = np.full((len(HRI_FACE_DETECT.points), 3), np.nan, np.float32)
    given = np.array([(p.x, p.y, 0) for p in message.landmarks[: len(positions)]], np.float32)
    given[~given.any(axis=1)] = np.nan
    positions[: len(given)] = given * (message.width, message.height, 1)
    camera = Intrinsics.nominal(message.width, message.height, view_deg)
    box, head = _locate(camera.rays(positions), camera)
    # dlib's points circle the mouth. hri_face_detect's run along both lips in one direction.
    if np.dot(positions[53] - positions[49], positions[59] - positions[55]) > 0:
        return TrackedPoints(face_id, HRI_FACE_DETECT, "image", positions, box=box, head=head)
    return TrackedPoints(face_id, FACE_68, "image", positions[:_POINTS], box=box, head=head)


def _locate(rays: Points, camera: Intrinsics) -> tuple[Points | None, Points | None]:
    """The box of a face's rays (70, 3), and where an average adult's head would be."""
    eyes, mouth = rays[_EYE_CORNERS].astype(float), rays[_MOUTH_CORNERS].astype(float)
    # Yaw shortens the one and pitch the other.
    width = math.dist(*eyes) / _EYES_WIDTH_M
    height = math.dist(eyes.mean(axis=0), mouth.mean(axis=0)) / _EYES_TO_MOUTH_M
    if not _MIN_SCALE < width + height < 1 / _MIN_SCALE:
        return None, None
    head = eyes.mean(axis=0) / max(width, height)
    return camera.box(rays[np.isfinite(rays).all(axis=1)]), head.astype(np.float32)


def _is_stale(last_ns: int, stamp_ns: int) -> bool:
    return stamp_ns <= last_ns and not jumped_back(last_ns, stamp_ns)


class FrameGatherer:
    """Joins faces, or bodies, that arrive one by one into frames whose stamps move forward.

    Each comes out once. The caller supplies the time of receipt, `now_ns`.
    """

    def __init__(self, modality: Modality) -> None:
        self._modality = modality
        self._latest: dict[str, tuple[int, int]] = {}
        """By id, the stamp of the last message and when it came."""
        self._waiting: dict[str, TrackedPoints] = {}
        self._sent_ns = 0
        self._offset_ns = 0
        self._frame_id = ""

    def add(self, points: TrackedPoints, stamp_ns: int, frame_id: str, now_ns: int) -> list[Frame]:
        """Take one face or body. Return the frames that are now complete."""
        if points.id in self._latest and _is_stale(self._latest[points.id][0], stamp_ns):
            return []
        frames = self._send() if points.id in self._waiting else []
        self._waiting[points.id], self._latest[points.id] = points, (stamp_ns, now_ns)
        self._frame_id, self._offset_ns = frame_id, stamp_ns - now_ns
        return frames + self.release(now_ns)

    def see_tracked(
        self, ids: Collection[str], stamp_ns: int, frame_id: str, now_ns: int
    ) -> list[Frame]:
        """Take the list of ids. While nobody is heard, each list gives an empty frame."""
        frames = self.release(now_ns, ids)
        if frames or self._latest:
            return frames
        self._frame_id = frame_id or self._frame_id
        return [self._frame(stamp_ns or now_ns + self._offset_ns, ())]

    def release(self, now_ns: int, tracked: Collection[str] | None = None) -> list[Frame]:
        """Return those that wait, unless another is about to come."""
        self._latest = {
            name: times
            for name, times in self._latest.items()
            if name in self._waiting
            or (abs(now_ns - times[1]) < _WAIT_NS and (tracked is None or name in tracked))
        }
        if not self._waiting:
            return []
        newest_ns = max(self._latest[name][0] for name in self._waiting)
        others = self._latest.keys() - self._waiting.keys()
        return [] if any(self._latest[other][0] < newest_ns for other in others) else self._send()

    def _send(self) -> list[Frame]:
        people = tuple(self._waiting.values())
        self._waiting.clear()
        # Of everyone, so that one whose clock lags is not taken for a bag that loops.
        return [self._frame(max(stamp_ns for stamp_ns, _ in self._latest.values()), people)]

    def _frame(self, stamp_ns: int, people: tuple[TrackedPoints, ...]) -> Frame:
        self._sent_ns = self._sent_ns + 1 if _is_stale(self._sent_ns, stamp_ns) else stamp_ns
        return Frame(self._modality, self._sent_ns, people, self._frame_id)
