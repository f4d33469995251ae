"""Run the pipeline over a recording, with times counted from its first frame."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from emotion_perception.errors import EmotionPerceptionError, ModelError, SettingError
from emotion_perception.models.model import Model
from emotion_perception.outputs import check_writable
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.pipeline.results import Emotion
from emotion_perception.pipeline.settings import ClassifierSettings, SegmenterSettings
from emotion_perception.points.frames import Frame
from emotion_perception.points.names import Modality
from emotion_perception.recordings import ReadOptions, Recording, open_recording
from emotion_perception.recordings.writing import (
    EMOTION_COLUMNS,
    emotion_record,
    write_emotions,
    write_records,
)
from emotion_perception.study.batch import Batch
from emotion_perception.study.timeline import Timeline

Record = dict[str, Any]
R = TypeVar("R")

_RUN_LENGTH = 256


@dataclass(frozen=True)
class Annotator:
    """Gives each recording a fresh pipeline with these models and settings."""

    models: Mapping[Modality, Model]
    options: ReadOptions = field(default_factory=ReadOptions)
    segmenter: SegmenterSettings | None = None
    classifier: ClassifierSettings | None = None

    def emotions(
        self, path: str | Path, timelines: list[Timeline] | None = None
    ) -> tuple[int, Iterator[Emotion]]:
        """The first frame's stamp, and what `emotion` would carry.

        Here and below, a list of `timelines` gains one for each recording, filled in the same pass.
        """
        recording = open_recording(path, self.options)
        if recording.modalities and not set(recording.modalities) & set(self.models):
            raise ModelError(f"{path}: it shows a {recording.modalities[0]}, whose model is none")
        origin_ns, frames = from_origin(recording)
        pipeline = Pipeline(self.models, self.segmenter, self.classifier)
        if timelines is None:
            return origin_ns, _in_runs(pipeline.run(frames))
        timelines.append(Timeline(str(path)))
        return origin_ns, timelines[-1].run(pipeline, frames, origin_ns)

    def records(
        self, paths: Sequence[str | Path], batch: Batch, timelines: list[Timeline] | None = None
    ) -> Iterator[Record]:
        """Stream one recording's records, or give several's in turn, each with its `path`.

        Among several, a bad recording is logged as an error, and the others go on.
        """
        if len(paths) == 1 and not batch.scheduler:
            yield from self._stream(paths[0], timelines)
            return
        whole = partial(self._whole, timelines is not None)
        for path, (records, noted) in batch.each_good(whole, paths, "annotating"):
            if timelines is not None:
                timelines.extend(noted)
            named = {"path": str(path)} if len(paths) > 1 else {}
            yield from (named | record for record in records)

    def write(
        self,
        paths: Sequence[str | Path],
        output: str | Path,
        batch: Batch,
        *,
        overwrite: bool = False,
        timelines: list[Timeline] | None = None,
    ) -> None:
        """Write a .csv or .jsonl, or for one recording a bag."""
        check_writable(output, overwrite)
        if len(paths) == 1:
            origin_ns, emotions = self.emotions(paths[0], timelines)
            write_emotions(output, emotions, origin_ns, overwrite)
        elif Path(output).suffix.lower() in (".csv", ".jsonl"):
            records = self.records(paths, batch, timelines)
            write_records(output, records, ("path", *EMOTION_COLUMNS), overwrite)
        else:
            raise SettingError(f"cannot write {output}: several inputs need a .csv or a .jsonl")

    def _stream(self, path: str | Path, timelines: list[Timeline] | None) -> Iterator[Record]:
        origin_ns, emotions = self.emotions(path, timelines)
        return (emotion_record(emotion, origin_ns) for emotion in emotions)

    def _whole(self, noting: bool, path: str | Path) -> tuple[list[Record], list[Timeline]]:
        timelines: list[Timeline] = []
        return list(self._stream(path, timelines if noting else None)), timelines


def from_origin(recording: Recording) -> tuple[int, Iterator[Frame]]:
    """The first frame's stamp, and all the frames."""
    frames = _in_runs(recording.frames())
    first = next(frames, None)
    return (first.stamp_ns, chain([first], frames)) if first else (0, frames)


def _in_runs(items: Iterator[R]) -> Iterator[R]:
    """Let each stage run for a while, which keeps its code in the processor's caches."""
    while True:
        run: list[R] = []
        try:
            run.extend(islice(items, _RUN_LENGTH))
        except EmotionPerceptionError:
            yield from run  # what came before the fault is not lost
            raise
        if not run:
            return
        yield from run
