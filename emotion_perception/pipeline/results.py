"""What the pipeline's two stages produce. Each class mirrors the message of the same name."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from emotion_perception.points.frames import NS_PER_S, Points, Space, frame_count, span_ns
from emotion_perception.points.names import Modality

Position = tuple[float, float, float]
"""Metres in the sensor's optical frame."""

NOWHERE: Position = (float("nan"),) * 3

Source = Literal["body", "face", "fused"]

Topic = Literal["emotion", "emotion/body", "emotion/face"]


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

    def within(self, context_frames: int) -> tuple[int, Points]:
        """The first stamp and the frames of the movement, lengthened backwards to this many."""
        own = frame_count((self.end_ns - self.start_ns) / NS_PER_S) + 1
        clip = self.positions[-max(own, context_frames) :]
        return max(self.start_ns - span_ns(max(len(clip) - own, 0)), 0), clip


@dataclass(slots=True, eq=False)
class Segments:
    """The segmenter's answer to one frame of bodies."""

    stamp_ns: int
    people: dict[str, Position]
    """The head of everyone who is followed, by id."""
    segments: list[Segment]
    frame_id: str = ""
    end_of_stream: bool = False
    sequence: int = 0
    modality: Modality = "body"


@dataclass(slots=True)
class Emotion:
    """What one person expresses now."""

    stamp_ns: int
    start_ns: int
    frame_id: str
    person_id: str
    tracked: bool
    position: Position
    source: Source
    label: str
    confidence: float
    labels: tuple[str, ...]
    probabilities: tuple[float, ...]
    valence: float
    arousal: float
