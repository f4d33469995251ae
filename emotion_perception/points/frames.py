"""What a driver hands over: people's points at one stamp."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_EMBEDDING_SIZE, MAX_NAME_LENGTH, MAX_PEOPLE
from emotion_perception.points.layouts import Layout
from emotion_perception.points.names import MODALITIES, Modality

Points = NDArray[np.float32]

Space = Literal["metric", "relative", "image"]
"""Metres from the sensor; a 3D shape with no place; or pixels, with z = 0."""

SPACES: tuple[Space, ...] = ("metric", "relative", "image")

NS_PER_S = 1_000_000_000
"""Stamps are whole nanoseconds, as in ROS, so that they survive every round trip."""

RATE_HZ = 15.0
"""The rate that segmenter and features see, whatever the sensor's."""

MIN_CONFIDENCE = 0.3
"""Below this, a limb is the tracker's guess, such as a leg behind a table."""

NO_CONFIDENCES: Points = np.empty(0, dtype=np.float32)


@dataclass(slots=True, eq=False)
class TrackedPoints:
    """One person's body or face in one frame."""

    id: str
    layout: Layout
    space: Space
    positions: Points
    """(points, 3) in optical axes: x right, y down, z forward. NaN for a missing point."""
    confidences: Points | None = None
    """(points,) from 0 to 1. Limbs below 0.3 count as missing."""
    embedding: Points | None = None
    """(n,) A face's expression, computed from its pixels."""
    box: Points | None = None
    """(4,) xmin ymin xmax ymax in the image, as shares of its width and height."""
    head: Points | None = None
    """(3,) The head's estimated position in metres and optical axes, if `space` is not metric."""

    def __post_init__(self) -> None:
        count = len(self.layout.points)
        if self.positions.shape != (count, 3):
            raise InputError(
                f"layout {self.layout.name} needs {count} points of x y z, "
                f"but got {self.positions.size} numbers in shape {self.positions.shape}"
            )
        if self.confidences is not None and self.confidences.shape != (count,):
            raise InputError(
                f"layout {self.layout.name} needs {count} confidences or none, "
                f"but got {self.confidences.size}"
            )
        if self.space not in SPACES:
            raise InputError(f"unknown space {self.space[:40]!r}: choose {', '.join(SPACES)}")
        if not isinstance(self.id, str) or len(self.id) > MAX_NAME_LENGTH:
            raise InputError(f"an id is not text, or is longer than {MAX_NAME_LENGTH} characters")
        _check_vector("an embedding", self.embedding, 1, MAX_EMBEDDING_SIZE)
        _check_vector("a box", self.box, 4, 4)
        _check_vector("a head position", self.head, 3, 3)
        if self.box is not None and (self.box[:2] > self.box[2:]).any():
            raise InputError("a box must be xmin ymin xmax ymax, but a minimum is past its maximum")


@dataclass(slots=True, eq=False)
class Frame:
    """Everyone's body, or everyone's face, at one stamp."""

    modality: Modality
    stamp_ns: int
    people: tuple[TrackedPoints, ...] = ()
    frame_id: str = ""
    end_of_stream: bool = False
    sequence: int = 0
    """The replay node's count across both modalities. 0 from any other source."""
    up: Points | None = None
    """(3,) The unit vector against gravity in optical axes, if a source of bodies knows it."""

    def __post_init__(self) -> None:
        if len(self.people) > MAX_PEOPLE:
            raise InputError(f"{len(self.people)} people in one frame: the limit is {MAX_PEOPLE}")
        for person in self.people:
            if person.layout.modality != self.modality:
                raise InputError(f"{person.layout.name} is not a {self.modality} layout")
        if len(self.people) > 1 and len({person.id for person in self.people}) < len(self.people):
            raise InputError("two people in one frame have the same id")
        _check_vector("`up`", self.up, 3, 3)
        if self.up is not None and abs(math.hypot(*self.up.tolist()) - 1) > 0.01:
            raise InputError("`up` must be a unit vector")
        if self.up is not None and self.modality != "body":
            raise InputError("only a frame of bodies has `up`")


def _check_vector(name: str, values: Points | None, shortest: int, longest: int) -> None:
    if values is None:
        return
    if values.ndim != 1 or not shortest <= values.size <= longest:
        size = longest if shortest == longest else f"at most {longest}"
        raise InputError(f"{name} needs {size} numbers or none, but got {values.size}")
    if not np.isfinite(values).all():
        raise InputError(f"{name} must be finite")


def frame_count(seconds: float) -> int:
    """How many frames at `RATE_HZ` span this time."""
    return round(seconds * RATE_HZ)


def span_ns(frames: int) -> int:
    """The time that this many frames at `RATE_HZ` span."""
    return round(frames * NS_PER_S / RATE_HZ)


def ends_of(last: Collection[Frame]) -> list[Frame]:
    """Given each modality's last frame, those that announce the ends of the open streams."""
    stamp_ns = max((frame.stamp_ns for frame in last), default=0)
    return [
        Frame(frame.modality, stamp_ns, (), frame.frame_id, end_of_stream=True)
        for frame in sorted(last, key=lambda frame: MODALITIES.index(frame.modality))
        if not frame.end_of_stream
    ]


def with_ends(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Pass a recording's frames on, then announce the end of each modality that it held."""
    last: dict[Modality, Frame] = {}
    for frame in frames:
        last[frame.modality] = frame
        yield frame
    yield from ends_of(last.values())
