"""Who is in view now, drawn on a camera's image or alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from emotion_perception.drawing.painting import DARK, Caption, Figure, paint
from emotion_perception.pipeline.head_pose import head_pose, orientation
from emotion_perception.pipeline.results import People
from emotion_perception.points.demo import demo_frames
from emotion_perception.points.frames import NS_PER_S, Frame, Points, TrackedPoints
from emotion_perception.points.locating import located, placed
from emotion_perception.points.names import FACE_POINTS, MODALITIES, Modality
from emotion_perception.points.naming import named_points, shows_someone
from emotion_perception.points.presence import MEMORY_NS
from emotion_perception.tracking.camera import Colour, Intrinsics
from emotion_perception.tracking.extra import cv2
from emotion_perception.tracking.sensors.azure import in_colour_frame

BLANK_SIZE = (960, 720)

_FRESH_NS = NS_PER_S // 2
"""Older points are not drawn. An Azure Kinect may send only five bodies a second."""
_NOSE = FACE_POINTS.index("nose_tip")
_EYES = [FACE_POINTS.index("eye_outer_left"), FACE_POINTS.index("eye_outer_right")]
_LIP = FACE_POINTS.index("lip_lower")
_FACE_ZOOM = 2.5
"""On a whole figure, a face of its true size would be too small to read."""
_ARROW_EYE_SPANS = 1.5
_NEAR_M = 0.05
_BOX_MARGIN = 0.08
_VIEW_MARGIN = 0.22
_MIDDLE = (0.5, 0.53)
"""A little low, which leaves room for the captions."""
_EASE_S = 0.25

Project = Callable[[Points], Points]
"""From (n, 3) to pixels (n, 2)."""


class _Part(NamedTuple):
    """A body or a face, ready to be projected."""

    tracked: TrackedPoints
    named: Points
    project: Project


class Scene:
    """Keeps the latest frames and captions."""

    def __init__(self) -> None:
        self._captions: dict[str, Caption] = {}
        self._frames: dict[Modality, Frame] = {}
        self._framing = _Framing()

    def see(self, frame: Frame) -> None:
        """Take the next frame of bodies or faces."""
        if frame.end_of_stream:
            self._frames.pop(frame.modality, None)
        else:
            self._frames[frame.modality] = frame

    def caption(self, people: People) -> None:
        """Take what is known of everyone now."""
        self._captions = {person.id: Caption.of(person) for person in people.people}

    def complete_ns(self) -> int | None:
        """The stamp that both bodies and faces have reached, unless one of them has stalled."""
        stamps = [frame.stamp_ns for frame in self._frames.values()]
        return min((each for each in stamps if max(stamps) - each <= _FRESH_NS), default=None)

    def draw_on(
        self, stamp_ns: int, colour: Colour, camera: Intrinsics, longest_px: float = math.inf
    ) -> Colour:
        """A copy of the image, made no longer than this, with those whose place is known."""
        height, width = colour.shape[:2]
        scale = min(longest_px / max(height, width), 1)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        picture = np.asarray(cv2.resize(colour, size, interpolation=cv2.INTER_AREA), np.uint8)
        camera, parts = camera.resized(*size), []

        def in_perspective(points: Points) -> Points:
            return camera.pixels(np.where(points[:, 2:] > _NEAR_M, points, np.float32(np.nan)))

        for frame, person in self._in_view(stamp_ns):
            if person.space == "image":
                parts.append(_Part(person, named_points(person), lambda p: p[:, :2] * scale))
            elif (named := located(person)) is not None:
                parts.append(_Part(person, in_colour_frame(named, frame.frame_id), in_perspective))
        self._paint(picture, parts, size)
        return picture

    def draw_alone(self, stamp_ns: int) -> Colour:
        """The figures on a blank picture, without perspective, and as large as they fit."""
        people = [person for _, person in self._in_view(stamp_ns)]
        ids = list(dict.fromkeys(person.id for person in people))
        named = [placed(person, ids.index(person.id)) for person in people]
        bodies = {person.id for person in people if person.layout.modality == "body"}
        for person, points in zip(people, named, strict=True):
            if person.layout.modality == "face" and person.id in bodies:
                points += (_FACE_ZOOM - 1) * (points - points[_LIP])
        self._framing.follow(stamp_ns, np.concatenate([np.empty((0, 3)), *named]))
        picture = np.empty((*BLANK_SIZE[::-1], 3), np.uint8)
        picture[:] = np.tile(np.array(DARK, np.uint8), (BLANK_SIZE[0], 1))
        project = self._framing.project
        self._paint(picture, [_Part(*each, project) for each in zip(people, named, strict=True)])
        return picture

    def _in_view(self, stamp_ns: int) -> Iterator[tuple[Frame, TrackedPoints]]:
        for frame in filter(None, map(self._frames.get, MODALITIES)):
            if abs(stamp_ns - frame.stamp_ns) <= _FRESH_NS:
                yield from ((frame, p) for p in frame.people if shows_someone(named_points(p)))

    def _paint(
        self, picture: Colour, parts: list[_Part], box_size: tuple[int, int] | None = None
    ) -> None:
        by_id: dict[str, list[_Part]] = {}
        for part in parts:
            by_id.setdefault(part.tracked.id, []).append(part)
        figures = filter(None, (_figure(own, box_size) for own in by_id.values()))
        paint(picture, [(each, self._captions.get(each.id, Caption())) for each in figures])


def warm_up() -> None:
    """Compile the kernels now, so that the first picture does not wait for them."""
    scene = Scene()
    for frame in demo_frames(seconds=0.1):
        scene.see(frame)
        scene.draw_alone(frame.stamp_ns)


def _figure(parts: list[_Part], box_size: tuple[int, int] | None) -> Figure | None:
    """`box_size` is that of the picture, if the sensor's own boxes apply to it."""
    points = {part.tracked.layout.modality: part.project(part.named) for part in parts}
    first, last = parts[0].tracked, parts[-1]
    pixels = np.concatenate(list(points.values()))
    if not len(pixels := pixels[np.isfinite(pixels).all(axis=1)]):
        return None
    if box_size and first.box is not None:
        box = first.box.reshape(2, 2) * box_size
    else:
        margin = _BOX_MARGIN * np.ptp(pixels, axis=0).max()
        box = np.array([pixels.min(axis=0) - margin, pixels.max(axis=0) + margin])
    return Figure(first.id, points, box, _arrow(last) if "face" in points else None)


def _arrow(face: _Part) -> Points | None:
    forward = orientation(head_pose(face.named, face.tracked.space)).rotate((1, 0, 0))
    length = _ARROW_EYE_SPANS * np.linalg.norm(np.subtract(*face.named[_EYES]))
    arrow = face.project(face.named[_NOSE] + length * np.array([(0, 0, 0), forward], np.float32))
    return arrow if np.isfinite(arrow).all() else None


class _Framing:
    """A view that widens to hold everyone, and begins anew once all have left."""

    def __init__(self) -> None:
        self._seen_ns: int | None = None
        self._wanted = self._corners = np.array([[-1.0, -1], [1, 1]])

    def follow(self, stamp_ns: int, points: Points) -> None:
        """Take all the points (n, 3) of the next picture."""
        if not len(points := points[np.isfinite(points).all(axis=1), :2]):
            return
        low, high = points.min(axis=0), points.max(axis=0)
        margin = _VIEW_MARGIN * max((high - low).max(), _NEAR_M)
        around = np.array([low - margin, high + margin])
        if self._seen_ns is None or not 0 <= stamp_ns - self._seen_ns <= MEMORY_NS:
            self._wanted = self._corners = around
        else:
            inner = np.array([low - 0.7 * margin, high + 0.7 * margin])
            both = np.concatenate([self._wanted, inner])
            self._wanted = np.array([both.min(axis=0), both.max(axis=0)])
            share = -math.expm1((self._seen_ns - stamp_ns) / NS_PER_S / _EASE_S)
            self._corners = self._corners + share * (self._wanted - self._corners)
        self._seen_ns = stamp_ns

    def project(self, points: Points) -> Points:
        """Return pixels (n, 2) for (n, 3)."""
        scale = (BLANK_SIZE / np.ptp(self._corners, axis=0)).min()
        centred = points[:, :2] - self._corners.mean(axis=0)
        return np.asarray(centred * scale + np.multiply(BLANK_SIZE, _MIDDLE), np.float32)
