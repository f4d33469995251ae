"""From a file's rows, one person at one time each, to frames."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.points.frames import NS_PER_S, Frame, Points, Space, TrackedPoints
from emotion_perception.points.layouts import Layout
from emotion_perception.points.names import Modality
from emotion_perception.recordings.recording import METRES_PER_UNIT, ReadOptions, parse_axes

logger = logging.getLogger(__name__)

LAST_ROS_STAMP_NS = 2**31 * NS_PER_S
_MAX_STAMP_NS = 2**62


class Moment(NamedTuple):
    """What the rows of one frame share."""

    modality: Modality
    stamp_ns: int
    number: str = ""
    """The file's own count, which tells frames with equal stamps apart."""
    frame_id: str = ""
    end_of_stream: bool = False
    up: tuple[float, ...] = ()


Observation = tuple[Moment, TrackedPoints | None]


@dataclass(frozen=True)
class Convention:
    """How a file writes its positions."""

    layout: Layout
    units: str
    axes: str
    zero_is_missing: bool = True
    image_size: tuple[int, int] | None = None
    """The width and height of which x and y are shares, if they are. z is scaled like x."""

    @classmethod
    def of(cls, layout: Layout, units: str, options: ReadOptions) -> Convention:
        """Take a format's usual units and its sensor's axes, unless the user gave others."""
        return cls(layout, options.units or units, options.axes or layout.axes)

    @property
    def space(self) -> Space:
        if self.units in METRES_PER_UNIT:
            return "metric"
        return "image" if self.units == "px" else "relative"

    def optical(self, positions: Points) -> Points:
        """Convert (rows, points, 2 or 3) to (rows, points, 3), with NaN for missing points."""
        if positions.shape[2] == 2:
            positions = np.pad(positions, ((0, 0), (0, 0), (0, 1)))
        missing = ~np.isfinite(positions).all(axis=2)
        if self.zero_is_missing:
            zero = np.count_nonzero(positions, axis=2) == 0
            root = self.layout.named.get("hip_center")
            if self.space == "relative" and isinstance(root, int):
                # A shape with no place is often centred on the hips.
                zero[:, root] = (zero | missing).all(axis=1)
            missing |= zero
        order, signs = parse_axes(self.axes)
        factors = np.array(signs, dtype=np.float32) * METRES_PER_UNIT.get(self.units, 1.0)
        if self.image_size:
            factors *= np.array([*self.image_size, self.image_size[0]], np.float32)
        optical = np.ascontiguousarray(positions[..., order] * factors, dtype=np.float32)
        if self.space == "image":
            optical[..., 2] = 0
        optical[missing] = np.nan
        return optical

    def people(
        self,
        positions: Points,
        ids: Sequence[str] | None = None,
        confidences: Points | None = None,
    ) -> list[TrackedPoints | None]:
        """Make each row a person, or None where it has no points. Confidences: (rows, points)."""
        optical = self.optical(positions)
        present = np.isfinite(optical[..., 0]).sum(axis=1).tolist()
        layout, space = self.layout, self.space
        return [
            TrackedPoints(person_id, layout, space, points, confidence) if seen else None
            for points, seen, person_id, confidence in zip(
                optical,
                present,
                repeat("0") if ids is None else ids,
                repeat(None) if confidences is None else confidences,
                strict=False,
            )
        ]

    def observations(
        self,
        stamps_ns: Iterable[int],
        positions: Points,
        ids: Sequence[str] | None = None,
        confidences: Points | None = None,
    ) -> Iterator[Observation]:
        """Pair `people` with their stamps."""
        moments = (Moment(self.layout.modality, stamp_ns) for stamp_ns in stamps_ns)
        return zip(moments, self.people(positions, ids, confidences), strict=True)


def gather(observations: Iterable[Observation]) -> Iterator[Frame]:
    """Put neighbouring rows of one moment in one frame. A clock below 0 is shifted to 0."""
    current: Moment | None = None
    people: dict[str, TrackedPoints] = {}
    shift_ns = 0
    for moment, person in observations:
        if current is None:
            shift_ns = max(0, -moment.stamp_ns)
        elif moment != current or (person and person.id in people) or len(people) > MAX_PEOPLE:
            yield _frame(current, shift_ns, people)
            people = {}
        current = moment
        if person:
            people[person.id] = person
    if current is None:
        raise InputError("the recording has no frames")
    yield _frame(current, shift_ns, people)


def _frame(moment: Moment, shift_ns: int, people: dict[str, TrackedPoints]) -> Frame:
    stamp_ns = max(0, moment.stamp_ns + shift_ns)
    return Frame(
        moment.modality,
        stamp_ns,
        tuple(people.values()),
        moment.frame_id,
        moment.end_of_stream,
        up=np.array(moment.up, np.float32) if moment.up else None,
    )


def apply_states(positions: Points, states: Points) -> Points:
    """Blank the untracked joints, and return confidences. States: 0 no, 1 inferred, 2 tracked."""
    positions[states == 0] = np.nan
    return np.select([states == 0, states == 1], [0.0, 0.25], 1.0).astype(np.float32)


def to_stamp(value: Decimal | float | str, ns_per_unit: int, place: str) -> int:
    """Convert a file's time to nanoseconds. `place` says where it stands, for the error."""
    time, limit = Decimal(value), _MAX_STAMP_NS // ns_per_unit
    if not time.is_finite():
        raise InputError(f"{place}: time must be a number, not {time}")
    if not -limit < time < limit:
        raise InputError(f"{place}: the time {time:.6g} is out of range: is it in another unit?")
    return round(time * ns_per_unit)


def same_rate(own_fps: float, fps: float) -> bool:
    """Whether a file's times agree with the user's rate. They are then kept, with their gaps."""
    return abs(own_fps / fps - 1) < 0.08


def warn_of_other_rate(path: Path, own_fps: float, fps: float) -> None:
    """Say that the user's rate replaces the file's, since --fps may be meant for other files."""
    logger.warning("%s: its times say %.4g fps, and are replaced by --fps %g", path, own_fps, fps)


def rate_to_use(path: Path, own_fps: float, fps: float) -> float:
    """The user's rate, unless it is not given or the file's own agrees with it. 0 is unknown."""
    if not (own_fps and fps) or same_rate(own_fps, fps):
        return own_fps or fps
    warn_of_other_rate(path, own_fps, fps)
    return fps


def at_rate(path: Path, frames: Iterator[Frame], fps: float) -> Iterator[Frame]:
    """Stretch the frames' times to the user's rate, if that is given and theirs is another."""
    first = list(islice(frames, 128 if fps else 0))
    steps_ns = np.diff([f.stamp_ns for f in first if f.modality == first[0].modality])
    own_fps = NS_PER_S / float(np.median(steps_ns[steps_ns > 0])) if (steps_ns > 0).any() else fps
    if not fps or rate_to_use(path, own_fps, fps) == own_fps:
        yield from chain(first, frames)
        return
    for frame in chain(first, frames):
        (stamp_ns,) = even_stamps([(frame.stamp_ns - first[0].stamp_ns) / NS_PER_S * own_fps], fps)
        yield replace(frame, stamp_ns=max(stamp_ns, 0))


def even_stamps(numbers: Sequence[float] | NDArray[Any], fps: float) -> list[int]:
    """Stamp frames by their numbers."""
    if not fps:
        raise InputError(
            "the file has no times: give its frame rate with --fps (launch: fps:=, make: FPS=)"
        )
    stamps = np.rint(np.asarray(numbers, dtype=np.float64) * (NS_PER_S / fps))
    if not (np.abs(stamps) < _MAX_STAMP_NS).all():
        raise InputError(f"a frame's number is missing, or out of range at {fps:g} fps")
    return stamps.astype(np.int64).tolist()
