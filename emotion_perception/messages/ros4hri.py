"""Our people as ROS4HRI (REP-155) has them: what to publish on which topic. It needs no ROS."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from emotion_perception.errors import EmotionPerceptionError
from emotion_perception.labels import UNKNOWN
from emotion_perception.messages.types import TOPIC_TOKEN, generated_class
from emotion_perception.pipeline.placing import HeadFrame, SentFrames, place_heads
from emotion_perception.pipeline.results import Box, Cues, People, Person
from emotion_perception.points.presence import MEMORY_NS
from emotion_perception.points.tf_tree import TransformTree
from emotion_perception.points.transforms import Transform

_IDS, _ROI = "hri_msgs/msg/IdsList", "hri_msgs/msg/NormalizedRegionOfInterest2D"
EXPRESSION_TYPE = "hri_msgs/msg/Expression"

_GAZE = Transform(rotation=(-0.5, 0.5, -0.5, 0.5))
"""Optical axes that look the way a head's x axis points."""


def hri_class(name: str) -> Any:
    """Import a message type, or say what to install."""
    try:
        return generated_class(name)
    except ImportError:
        raise EmotionPerceptionError(
            "ROS4HRI needs the package hri_msgs: install it, and source its workspace"
        ) from None


def expression_words(expression_type: type) -> set[str]:
    """The words that an `Expression` may carry: its constants, each named as its value."""
    names = (name for name in dir(expression_type) if name.isupper())
    return {name.lower() for name in names if getattr(expression_type, name) == name.lower()}


def ros4hri_id(person_id: str) -> str:
    """The id itself if it can be part of a topic's name, or else one that stands for it."""
    if TOPIC_TOKEN.fullmatch(person_id):
        return person_id
    if TOPIC_TOKEN.fullmatch(f"id_{person_id}"):
        return f"id_{person_id}"
    return f"id_{zlib.crc32(person_id.encode(errors='replace')):08x}"


class Expressions:
    """One face's `Expression` messages."""

    def __init__(self, words: Collection[str]) -> None:
        self._words = words
        self._named = False

    def fields(self, verdict: Any) -> dict[str, Any] | None:
        """What to send for a `Person` or an `Emotion`, but for the header. None for nothing.

        libhri clears its expression on a word that it does not know, and logs a warning each
        time. So `unknown` is sent once, when a reading ends.
        """
        was_named, self._named = self._named, verdict.label in self._words
        if self._named:
            numbers = {
                name: getattr(verdict, name) for name in ("confidence", "valence", "arousal")
            }
            return {"expression": verdict.label, **numbers}
        if was_named:
            return {
                "expression": UNKNOWN,
                "confidence": 0.0,
                "valence": math.nan,
                "arousal": math.nan,
            }
        return None


class Publication(NamedTuple):
    """A topic, and the fields of its next message except for the header."""

    topic: str
    type_name: str
    fields: dict[str, Any] | None
    """None if the topic is only to be advertised."""
    latched: bool = False


@dataclass(slots=True)
class _KnownPerson:
    seen_ns: int
    expressions: Expressions
    latched: dict[str, object] = field(default_factory=dict)
    """What each latched topic holds."""


class Humans:
    """Follows `people`. A person's face and body have the person's own id."""

    def __init__(
        self, words: Collection[str], detector_id: Callable[[str], str | None] | None = None
    ) -> None:
        """If the faces are a detector's, only persons are sent. `detector_id` names their faces."""
        self._words, self._with_faces = words, detector_id is None
        self._face_id = detector_id or ros4hri_id
        self._known: dict[str, _KnownPerson] = {}
        self._sent = SentFrames()

    def publications(self, people: People, *, forget: bool = False) -> list[Publication]:
        """Every topic that is to exist now. Someone out of view stays known for a while."""
        now_ns, seen = people.stamp_ns, {ros4hri_id(p.id): p for p in people.people}
        self._known = {
            name: known
            for name, known in self._known.items()
            if name in seen or (not forget and 0 <= now_ns - known.seen_ns <= MEMORY_NS)
        }
        for name in seen:
            self._known.setdefault(
                name, _KnownPerson(now_ns, Expressions(self._words))
            ).seen_ns = now_ns
        lists = {"persons/known": list(self._known), "persons/tracked": list(seen)}
        if self._with_faces:
            faces = [name for name, person in seen.items() if _has_face(person.cues)]
            bodies = [name for name, person in seen.items() if _has_body(person.cues)]
            lists = {"faces/tracked": faces, "bodies/tracked": bodies, **lists}
        return [
            *(each for name in self._known for each in self._of_person(name, seen.get(name))),
            *(Publication(f"/humans/{topic}", _IDS, {"ids": ids}) for topic, ids in lists.items()),
        ]

    def frames(self, people: People) -> list[HeadFrame]:
        """The tf frames that have moved. A face gets one only if the way it points is known."""
        heads = self._sent.take_new(place_heads(people, TransformTree(), ""))
        frames = []
        for person in people.people:
            head, name = heads.get(person.id), ros4hri_id(person.id)
            if not head:
                continue
            frames.append(head._replace(frame_id=f"person_{name}"))
            if self._with_faces and not math.isnan(person.cues.head_pose.yaw_rad):
                frames.append(head._replace(frame_id=f"face_{name}"))
                frames.append(HeadFrame(f"gaze_{name}", f"face_{name}", head.stamp_ns, _GAZE))
        return frames

    def _of_person(self, name: str, person: Person | None) -> Iterator[Publication]:
        known, cues = self._known[name], person.cues if person else Cues()
        face, body = _has_face(cues), bool(person) and self._with_faces and _has_body(cues)
        own = f"/humans/persons/{name}"
        for topic, kind, value in (
            ("anonymous", "Bool", True),
            ("face_id", "String", (self._face_id(person.id) or "") if person and face else ""),
            ("body_id", "String", name if body else ""),
        ):
            fields = None if known.latched.get(topic) == value else {"data": value}
            known.latched[topic] = value
            yield Publication(f"{own}/{topic}", f"std_msgs/msg/{kind}", fields, latched=True)
        located = cues.location.known and bool(cues.location.frame_id)
        yield Publication(
            f"{own}/location_confidence", "std_msgs/msg/Float32", {"data": float(located)}
        )
        if self._with_faces:
            yield Publication(
                f"/humans/bodies/{name}/roi", _ROI, _region(cues.box) if body else None
            )
            yield Publication(f"/humans/faces/{name}/roi", _ROI, _region(cues.face_box))
            expression = known.expressions.fields(person) if face else None
            yield Publication(f"/humans/faces/{name}/expression", EXPRESSION_TYPE, expression)


def _has_face(cues: Cues) -> bool:
    return cues.facing is not None or not math.isnan(cues.face_box[0])


def _has_body(cues: Cues) -> bool:
    """`box` is the face's own when no body is seen."""
    own_box = not math.isnan(cues.box[0]) and cues.box != cues.face_box
    return own_box or not math.isnan(cues.activity) or not _has_face(cues)


def _region(box: Box) -> dict[str, float] | None:
    if math.isnan(box[0]):
        return None
    shares = (min(max(share, 0.0), 1.0) for share in box)
    return dict(zip(("xmin", "ymin", "xmax", "ymax"), shares, strict=True), c=1.0)
