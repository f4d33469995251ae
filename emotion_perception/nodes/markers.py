"""`emotion/markers`: each person's skeleton, face and label, built only while someone looks."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from emotion_perception.messages import frame_from_message
from emotion_perception.msg import BodyJoints
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import ManagedNode
from emotion_perception.nodes.inputs.input import Input
from emotion_perception.pipeline.results import Emotion, Segments
from emotion_perception.points.frames import Frame, Points
from emotion_perception.points.locating import placed
from emotion_perception.points.names import BODY_CHAINS, JOINT, Modality

_PERIOD_S = 0.1
_LIFETIME = Duration(sec=1)
_SPACE_M = 0.04
"""RViz takes a text's x scale for the width of a space."""

_UNNAMED_FRAME = "camera_color_optical_frame"
"""RViz draws nothing that has no frame, and most files name none. Our RViz config shows this."""

_BONES = np.array([(JOINT[a], JOINT[b]) for chain in BODY_CHAINS for a, b in pairwise(chain)])


class MarkerOutput:
    """Keeps the latest frames and verdicts, and draws them."""

    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._publisher = node.output(MarkerArray, topics.MARKERS)
        self._bodies: Input | None = None
        self._frames: dict[Modality, Frame] = {}
        self._verdicts: dict[str, Emotion] = {}
        self._drawn_s = 0.0

    def tick(self) -> None:
        """Listen to `bodies` only while the markers have a subscriber."""
        if not self._publisher.get_subscription_count():
            self.stop()
        elif not self._bodies:
            self._bodies = Input(self._node, BodyJoints, topics.POINTS["body"], self._on_bodies)

    def stop(self) -> None:
        """Unsubscribe and forget."""
        if self._bodies:
            self._bodies.close()
        self._bodies = None
        self._frames.clear()
        self._verdicts.clear()

    def note(self, message: Segments | Frame, due: Iterable[tuple[str, Emotion]]) -> None:
        """Take one of the classifier's inputs, with what it made of it."""
        if not self._bodies:
            return
        for topic, emotion in due:
            if topic == "emotion" and emotion.tracked:
                self._verdicts[emotion.person_id] = emotion
            elif topic == "emotion":
                self._verdicts.pop(emotion.person_id, None)
        if isinstance(message, Frame):
            self._show(message)
        elif message.end_of_stream:
            self._frames.pop("body", None)

    def _on_bodies(self, message: BodyJoints) -> None:
        # The segmenter reports malformed people.
        self._show(frame_from_message(message, "body", lambda _cause: None))

    def _show(self, frame: Frame) -> None:
        self._frames[frame.modality] = frame
        now_s = time.monotonic()
        if now_s - self._drawn_s >= _PERIOD_S or frame.end_of_stream:
            self._drawn_s = now_s
            self._publisher.publish(MarkerArray(markers=list(self._draw())))

    def _draw(self) -> Iterator[Marker]:
        yield Marker(action=Marker.DELETEALL)
        slots: dict[str, int] = {}
        tops: dict[str, tuple[Frame, Points]] = {}
        for frame in sorted(self._frames.values(), key=lambda frame: frame.modality):
            for person in frame.people:
                slot = slots.setdefault(person.id, len(slots))
                named = placed(person, slot)
                if frame.modality == "body":
                    marker = self._marker(frame, "skeleton", slot, Marker.LINE_LIST, 0.02)
                    points = named[_BONES][np.isfinite(named[_BONES]).all((1, 2))].reshape(-1, 3)
                else:
                    marker = self._marker(frame, "face", slot, Marker.SPHERE_LIST, 0.006)
                    points = named[np.isfinite(named).all(1)]
                if len(points):
                    marker.points = [self._node.build.point(point) for point in points.tolist()]
                    tops[person.id] = frame, points[points[:, 1].argmin()]
                    yield marker
        for person_id, (frame, top) in tops.items():
            label = self._marker(frame, "label", slots[person_id], Marker.TEXT_VIEW_FACING, 0.1)
            verdict = self._verdicts.get(person_id)
            label.text = f"{person_id}: {verdict.label if verdict else 'unknown'}"
            label.scale.x = _SPACE_M
            label.pose.position = self._node.build.point((top[0], top[1] - 0.25, top[2]))
            yield label

    def _marker(self, frame: Frame, part: str, slot: int, kind: int, size_m: float) -> Marker:
        return Marker(
            header=self._node.build.header(frame.stamp_ns, frame.frame_id or _UNNAMED_FRAME),
            ns=part,
            id=slot,
            type=kind,
            scale=Vector3(x=size_m, y=size_m, z=size_m),
            color=ColorRGBA(r=0.3, g=0.8, b=1.0, a=1.0),
            lifetime=_LIFETIME,
        )
