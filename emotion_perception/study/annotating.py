"""Run the pipeline over a recording, with times counted from its first frame."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

from emotion_perception.errors import InputError
from emotion_perception.pipeline.segmenter import Segmenter, SegmenterSettings
from emotion_perception.points.frames import NS_PER_S, Frame, with_ends
from emotion_perception.recordings import Recording


def from_origin(recording: Recording) -> tuple[int, Iterator[Frame]]:
    """The first frame's stamp, and all the frames."""
    frames = recording.frames()
    first = next(frames, None)
    return (first.stamp_ns, chain([first], frames)) if first else (0, frames)


def movements(
    recording: Recording, settings: SegmenterSettings | None = None
) -> Iterator[dict[str, Any]]:
    """Yield each finished movement's `person_id`, and its `start` and `end` in seconds."""
    if "body" not in recording.modalities:
        raise InputError(f"{recording.path}: it holds no bodies, and only they are segmented")
    origin_ns, frames = from_origin(recording)
    segmenter = Segmenter(settings)
    for frame in with_ends(frames):
        for segment in segmenter.step(frame).segments if frame.modality == "body" else ():
            if segment.final:
                yield {
                    "person_id": segment.person_id,
                    "start": (segment.start_ns - origin_ns) / NS_PER_S,
                    "end": (segment.end_ns - origin_ns) / NS_PER_S,
                }
