"""Run the pipeline over a recording, with times counted from its first frame."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from emotion_perception.errors import EmotionPerceptionError, InputError, ModelError, SettingError
from emotion_perception.models.model import Model
from emotion_perception.pipeline.classifier import ClassifierSettings
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.pipeline.results import Emotion
from emotion_perception.pipeline.segmenter import Segmenter, SegmenterSettings
from emotion_perception.points.frames import NS_PER_S, Frame, with_ends
from emotion_perception.points.names import Modality
from emotion_perception.recordings import ReadOptions, Recording, open_recording
from emotion_perception.recordings.writing import (
    EMOTION_COLUMNS,
    emotion_record,
    write_emotions,
    write_records,
)
from emotion_perception.study.batch import Batch

logger = logging.getLogger(__name__)

Record = dict[str, Any]


@dataclass(frozen=True)
class Annotator:
    """Gives each recording a fresh pipeline with these models and settings."""

    models: Mapping[Modality, Model]
    options: ReadOptions = field(default_factory=ReadOptions)
    segmenter: SegmenterSettings | None = None
    classifier: ClassifierSettings | None = None

    def emotions(self, path: str | Path) -> tuple[int, Iterator[Emotion]]:
        """The first frame's stamp, and what `emotion` would carry."""
        recording = open_recording(path, self.options)
        if recording.modalities and not set(recording.modalities) & set(self.models):
            raise ModelError(f"{path}: it shows a {recording.modalities[0]}, whose model is none")
        origin_ns, frames = from_origin(recording)
        return origin_ns, Pipeline(self.models, self.segmenter, self.classifier).run(frames)

    def records(self, paths: Sequence[str | Path], batch: Batch) -> Iterator[Record]:
        """Stream one recording's records, or give several's in turn, each with its `path`.

        Among several, a bad recording is logged as an error, and the others go on.
        """
        if len(paths) == 1 and not batch.scheduler:
            yield from self._stream(paths[0])
            return
        for path, result in zip(
            paths, batch.attempt(self._whole, paths, "annotating"), strict=True
        ):
            if isinstance(result, EmotionPerceptionError):
                logger.error("%s", result)
            else:
                named = {"path": str(path)} if len(paths) > 1 else {}
                yield from (named | record for record in result)

    def write(
        self,
        paths: Sequence[str | Path],
        output: str | Path,
        batch: Batch,
        *,
        overwrite: bool = False,
    ) -> None:
        """Write a .csv or .jsonl, or for one recording a bag."""
        if len(paths) == 1:
            origin_ns, emotions = self.emotions(paths[0])
            write_emotions(output, emotions, origin_ns, overwrite)
        elif Path(output).suffix.lower() in (".csv", ".jsonl"):
            write_records(output, self.records(paths, batch), ("path", *EMOTION_COLUMNS), overwrite)
        else:
            raise SettingError(f"cannot write {output}: several inputs need a .csv or a .jsonl")

    def _stream(self, path: str | Path) -> Iterator[Record]:
        origin_ns, emotions = self.emotions(path)
        return (emotion_record(emotion, origin_ns) for emotion in emotions)

    def _whole(self, path: str | Path) -> list[Record]:
        return list(self._stream(path))


def from_origin(recording: Recording) -> tuple[int, Iterator[Frame]]:
    """The first frame's stamp, and all the frames."""
    frames = recording.frames()
    first = next(frames, None)
    return (first.stamp_ns, chain([first], frames)) if first else (0, frames)


def movements(recording: Recording, settings: SegmenterSettings | None = None) -> Iterator[Record]:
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
