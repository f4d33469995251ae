"""ROS4HRI's `Skeleton2D` as our points, under the id of the face that belongs to it."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from emotion_perception.points.frames import MIN_CONFIDENCE, NS_PER_S, Points, TrackedPoints
from emotion_perception.points.layouts import COCO_18
from emotion_perception.tracking.camera import Intrinsics

_ORDER = [*range(14), 15, 14, 17, 16]
"""`Skeleton2D` has the left eye and ear first, unlike the OpenPose model that it cites."""

_NOSE, _NECK = 0, 1
_HEAD, _SHOULDERS, _HIPS = [0, 14, 15, 16, 17], [2, 5], [8, 11]
_SHOULDERS_WIDTH_M, _TRUNK_M = 0.36, 0.5
_MIN_SCALE = 1e-3

_SAME_MOMENT_NS = NS_PER_S // 2
_WAIT_FOR_FACE_NS = NS_PER_S // 2
"""hri_face_detect names a face only after four frames. Its body would be a second person."""


def body_from_skeleton(body_id: str, message: Any, camera: Intrinsics) -> TrackedPoints:
    """Read a `Skeleton2D`, in pixels. It does not state the image's size, so `camera` must."""
    given = np.array([(p.x, p.y, p.c) for p in message.skeleton], np.float32)[_ORDER]
    positions = given * np.array([camera.width, camera.height, 0], np.float32)
    positions[~given[:, :2].any(axis=1)] = np.nan
    # A publisher that has no confidences leaves them all at 0.
    confidences = np.nan_to_num(given[:, 2]).clip(0, 1) if given[:, 2].any() else None
    rays = camera.rays(positions)
    seen = np.isfinite(rays).all(axis=1)
    if confidences is not None:
        seen &= confidences >= MIN_CONFIDENCE
    rays[~seen] = np.nan
    box = camera.box(rays[seen]) if seen.any() else None
    head = _head(rays, seen)
    return TrackedPoints(body_id, COCO_18, "image", positions, confidences, box=box, head=head)


def _head(rays: Points, seen: Any) -> Points | None:
    """Where an average adult's head would be, for a body's rays (18, 3)."""
    # Turning shortens the one and bowing the other.
    width = math.dist(*rays[_SHOULDERS]) / _SHOULDERS_WIDTH_M
    height = math.dist(rays[_NECK], rays[_HIPS].mean(axis=0)) / _TRUNK_M
    scale = np.fmax(width, height)
    if not (seen[_HEAD].any() and _MIN_SCALE < scale < 1 / _MIN_SCALE):
        return None
    return np.asarray(np.nanmean(rays[_HEAD], axis=0) / scale, np.float32)


class FaceBodyMatcher:
    """ROS4HRI's detectors make up their ids apart. A body takes that of the face around its nose.

    It keeps that id while the face is hidden, so someone who turns away stays one person.
    """

    def __init__(self) -> None:
        self._faces: dict[str, tuple[int, Points]] = {}
        """By id, the latest stamp and box."""
        self._first_ns: dict[str, int] = {}
        self._face_of: dict[str, str] = {}
        self._distances: dict[str, float] = {}
        """By body, how far its nose last was from the middle of its face, in half boxes."""

    def see_face(self, face: TrackedPoints, stamp_ns: int) -> None:
        """Note where a face is."""
        if face.box is not None:
            self._faces[face.id] = stamp_ns, face.box

    def keep(self, face_ids: Collection[str], body_ids: Collection[str]) -> None:
        """Forget all but these."""
        self._faces = {name: seen for name, seen in self._faces.items() if name in face_ids}
        for body_id in self._first_ns.keys() - set(body_ids):
            for known in (self._first_ns, self._face_of, self._distances):
                known.pop(body_id, None)

    def person_id(self, body_id: str) -> str:
        """The id under which a body was last given."""
        return self._face_of.get(body_id, body_id)

    def match(self, body: TrackedPoints, stamp_ns: int, camera: Intrinsics) -> str | None:
        """Return the id to give a body, or None while a new one waits for its face."""
        first_ns = self._first_ns.setdefault(body.id, stamp_ns)
        nose = body.positions[_NOSE, :2] / (camera.width, camera.height)
        distances = {
            face_id: _half_boxes_away(nose, box)
            for face_id, (face_ns, box) in self._faces.items()
            if abs(face_ns - stamp_ns) < _SAME_MOMENT_NS
        }
        if (own := self._face_of.get(body.id)) in distances:
            self._distances[body.id] = distances[own]
        around = {face_id: distance for face_id, distance in distances.items() if distance < 1}
        if around and own not in around:
            self._claim(body.id, *min(around.items(), key=lambda item: item[1]))
        waits = body.id not in self._face_of and abs(stamp_ns - first_ns) < _WAIT_FOR_FACE_NS
        return None if waits else self.person_id(body.id)

    def _claim(self, body_id: str, face_id: str, distance: float) -> None:
        owner = next((body for body, face in self._face_of.items() if face == face_id), None)
        if owner is not None:
            if self._distances[owner] < 1:
                return
            del self._face_of[owner]
        self._face_of[body_id], self._distances[body_id] = face_id, distance


def _half_boxes_away(point: ArrayLike, box: Points) -> float:
    """Under 1 inside the box. NaN for a missing point."""
    middle, half = (box[:2] + box[2:]) / 2, np.maximum(box[2:] - box[:2], _MIN_SCALE) / 2
    return float((np.abs(np.subtract(point, middle)) / half).max())
