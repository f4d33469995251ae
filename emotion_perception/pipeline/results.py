"""What the pipeline produces. Most classes mirror the message of the same name."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import NS_PER_S, Points, Space, frame_count, span_ns
from emotion_perception.points.names import Modality

Position = tuple[float, float, float]
"""Metres in a sensor's optical frame."""
NOWHERE: Position = (math.nan,) * 3

Box = tuple[float, float, float, float]
"""xmin, ymin, xmax and ymax, as shares of the image's width and height."""
NO_BOX: Box = (math.nan,) * 4

FUSED_TOPIC = "emotion"
"""Carries the verdict of all sources together. Each source alone is on `emotion/SOURCE`."""

EventKind = Literal[
    "entered", "left", "emotion_started", "emotion_ended", "facing_started", "facing_ended"
]


class Presence(NamedTuple):
    """What one frame shows of one person, in that frame's `frame_id`. NaN if absent."""

    position: Position = NOWHERE
    """The head, as measured with depth."""
    estimate: Position = NOWHERE
    """The head, as estimated from its size in the image."""
    box: Box = NO_BOX
    activity: float = math.nan


@dataclass(slots=True, eq=False)
class Segment:
    """A window of one person's movement, from its beginning up to now."""

    person_id: str
    start_ns: int
    end_ns: int
    final: bool
    """False while the movement goes on: a longer window with the same start follows."""
    space: Space
    positions: Points
    """(frames, len(BODY_POINTS), 3): cleaned, and evenly spaced at `RATE_HZ`.

    They end at `end_ns`, and may begin before `start_ns`, with what led up to the movement.
    """

    def within(self, context_frames: int) -> tuple[int, Clip]:
        """The first stamp and the frames of the movement, lengthened backwards to this many."""
        own = frame_count((self.end_ns - self.start_ns) / NS_PER_S) + 1
        clip = Clip("body", self.positions[-max(own, context_frames) :], self.space)
        return max(self.start_ns - span_ns(max(len(clip) - own, 0)), 0), clip


@dataclass(slots=True, eq=False)
class Segments:
    """The segmenter's answer to one frame of bodies."""

    stamp_ns: int
    people: dict[str, Presence]
    """Everyone in that frame, by id."""
    segments: list[Segment]
    frame_id: str = ""
    end_of_stream: bool = False
    sequence: int = 0
    modality: Modality = "body"


class Location(NamedTuple):
    """A head's position, with the frame that it is given in."""

    frame_id: str = ""
    position: Position = NOWHERE
    measured: bool = False
    """Whether depth gave the distance. If not, it is estimated."""
    stamp_ns: int = 0
    """Of the image that showed the head there."""

    @property
    def known(self) -> bool:
        return not math.isnan(self.position[0])

    @property
    def distance_m(self) -> float:
        return math.hypot(*self.position)

    @property
    def azimuth_rad(self) -> float:
        """Positive to the camera's left, as in REP-103."""
        x, _, z = self.position
        return math.atan2(-x, z)

    @property
    def elevation_rad(self) -> float:
        """Positive above the camera's axis."""
        x, y, z = self.position
        return math.atan2(-y, math.hypot(x, z))


class HeadPose(NamedTuple):
    """A head's rotation, as in REP-103. All are 0 for a face that is parallel to the image."""

    yaw_rad: float = math.nan
    """Positive when turned to the person's own left."""
    pitch_rad: float = math.nan
    """Positive when looking down."""
    roll_rad: float = math.nan
    """Positive when tilted to the person's right shoulder."""


class Cues(NamedTuple):
    """What is measured of a person now, beside emotion. NaN or None if no sensor gives it."""

    location: Location = Location()
    box: Box = NO_BOX
    face_box: Box = NO_BOX
    head_pose: HeadPose = HeadPose()
    facing: bool | None = None
    speaking: bool | None = None
    activity: float = math.nan


@dataclass(slots=True)
class Emotion:
    """What one person expresses now."""

    stamp_ns: int
    start_ns: int
    frame_id: str
    person_id: str
    tracked: bool
    position: Position
    source: str
    """The name of the one source behind it, or "fused"."""
    label: str
    confidence: float
    labels: tuple[str, ...]
    probabilities: tuple[float, ...]
    valence: float
    arousal: float
    cues: Cues = field(default_factory=Cues)
    """Not in the message, since `people` carries them live."""


class Person(NamedTuple):
    """One person in view. With no verdict, `labels` is empty and the numbers are NaN."""

    id: str
    first_seen_ns: int
    label: str
    label_since_ns: int
    confidence: float
    labels: tuple[str, ...]
    probabilities: tuple[float, ...]
    valence: float
    arousal: float
    cues: Cues


class People(NamedTuple):
    """Everyone in view, in the order in which they came."""

    stamp_ns: int
    frame_id: str
    people: tuple[Person, ...]


class Event(NamedTuple):
    """The start or the end of a visit, an emotion or a look."""

    stamp_ns: int
    """The onset, which lies before the moment at which the event is confirmed."""
    frame_id: str
    person_id: str
    event: EventKind
    label: str = ""
    """The emotion that starts or ends."""


class Output(NamedTuple):
    """What is to be published after one message."""

    emotions: tuple[tuple[str, Emotion], ...] = ()
    """Each with its topic."""
    events: tuple[Event, ...] = ()
    people: People | None = None

    def then(self, later: Output) -> Output:
        """This output, followed by a later one."""
        people = later.people or self.people
        return Output(self.emotions + later.emotions, self.events + later.events, people)
