"""What a recording or a model file holds."""

from __future__ import annotations

import logging
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from emotion_perception.errors import InputError
from emotion_perception.models import archive
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.recordings import ReadOptions, Recording, open_recording
from emotion_perception.recordings.opening import BAG_SUFFIXES

logger = logging.getLogger(__name__)

_IDS_LISTED = 100


def describe(source: str | Path, options: ReadOptions) -> list[dict[str, Any]]:
    """One description, or one for each default model if `source` is "default"."""
    path = Path(source)
    if source == "default" and not path.exists():
        return [_describe_model(archive.DEFAULT_FOLDER / f"{name}.npz") for name in MODALITIES]
    if archive.is_model(file := archive.model_path(source)):
        return [_describe_model(file)]
    topics = _topics(path)
    try:
        return [_describe_recording(open_recording(path, options)) | topics]
    except InputError as error:
        if not topics:
            raise
        logger.error("%s", error)  # The topics of a bag with nobody in it are still of use.
        return [{"path": str(path), **topics}]


def _topics(path: Path) -> dict[str, Any]:
    if path.suffix.lower() not in BAG_SUFFIXES and not path.is_dir():
        return {}
    from emotion_perception.recordings.bags.topics import bag_topics

    try:
        topics = bag_topics(path)
    except InputError:  # Not a bag, or one that `open_recording` will refuse.
        return {}
    return {"topics": {name: {"type": kind, "messages": count} for name, kind, count in topics}}


def _describe_model(path: Path) -> dict[str, Any]:
    with archive.reading(path) as (header, _):
        if isinstance(card := header.get("card"), dict):
            card.pop("fingerprints", None)
        return {"path": str(path), **header}


@dataclass
class _Tally:
    first_ns: int
    last_ns: int
    frames: int = 0
    frames_by_id: Counter[str] = field(default_factory=Counter)
    kinds: set[tuple[str, str]] = field(default_factory=set)

    def add(self, frame: Frame) -> None:
        self.frames += 1
        self.last_ns = max(self.last_ns, frame.stamp_ns)
        for person in frame.people:
            self.frames_by_id[person.id] += 1
            self.kinds.add((person.layout.name, person.space))

    def summary(self) -> dict[str, Any]:
        duration_s = (self.last_ns - self.first_ns) / NS_PER_S
        return {
            "frames": self.frames,
            "fps": round((self.frames - 1) / duration_s, 3) if duration_s else None,
            "layouts": sorted({layout for layout, _ in self.kinds}),
            "spaces": sorted({space for _, space in self.kinds}),
            "people": len(self.frames_by_id),
            "ids": list(islice(self.frames_by_id, _IDS_LISTED)),
        }


def _describe_recording(recording: Recording) -> dict[str, Any]:
    tallies: dict[Modality, _Tally] = {}
    for frame in recording.frames():
        if not frame.end_of_stream:
            if frame.modality not in tallies:
                tallies[frame.modality] = _Tally(frame.stamp_ns, frame.stamp_ns)
            tallies[frame.modality].add(frame)
    first_ns = min((tally.first_ns for tally in tallies.values()), default=0)
    last_ns = max((tally.last_ns for tally in tallies.values()), default=0)
    return {
        "path": str(recording.path),
        "format": recording.format,
        "first_stamp": first_ns / NS_PER_S,
        "duration": (last_ns - first_ns) / NS_PER_S,
        **{modality: tally.summary() for modality, tally in tallies.items()},
    }
