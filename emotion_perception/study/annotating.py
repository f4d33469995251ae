"""Run the pipeline over a recording, with times counted from its first frame."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from emotion_perception.errors import ModelError, SettingError
from emotion_perception.models.model import Model
from emotion_perception.outputs import check_writable
from emotion_perception.pipeline.facial_actions import ACTION_UNITS, with_actions
from emotion_perception.pipeline.pipeline import Pipeline, StepResult
from emotion_perception.pipeline.settings import ClassifierSettings, SegmenterSettings
from emotion_perception.points.frames import Frame
from emotion_perception.recordings import ReadOptions, Recording, open_recording
from emotion_perception.recordings.writing import (
    EMOTION_COLUMNS,
    EVENT_COLUMNS,
    emotion_record,
    event_record,
    output_suffix,
    write_emotions,
)
from emotion_perception.study.batch import Batch
from emotion_perception.study.coding.exporting import EPISODE_SUFFIXES, write_episodes
from emotion_perception.study.manifest import Row
from emotion_perception.study.robot_events import EventSource
from emotion_perception.study.tables import Record, in_usual_order, stream_table
from emotion_perception.study.timeline import Timeline


@dataclass(frozen=True)
class Annotator:
    """Gives each recording a fresh pipeline with these models and settings."""

    models: Mapping[str, Model]
    options: ReadOptions = field(default_factory=ReadOptions)
    segmenter: SegmenterSettings | None = None
    classifier: ClassifierSettings | None = None
    events: bool = False
    """Whether the records are the events, in place of the emotions."""
    robot_events: EventSource | None = None
    actions: bool = False
    """Whether the emotions' records also have the facial actions."""

    def __post_init__(self) -> None:
        if self.actions and self.events:
            raise SettingError("events have no facial actions: ask for one or the other")

    @property
    def labels(self) -> list[str]:
        """All that the models know."""
        return in_usual_order(label for model in self.models.values() for label in model.labels)

    def results(
        self, path: str | Path, timelines: list[Timeline] | None = None
    ) -> tuple[int, Iterator[StepResult]]:
        """The first frame's stamp, and what the pipeline makes of each frame.

        Here and below, a list of `timelines` gains one for each recording, filled in the same pass.
        """
        recording = open_recording(path, self.options)
        read = {model.modality for model in self.models.values()}
        if recording.modalities and read.isdisjoint(recording.modalities):
            raise ModelError(f"{path}: it shows a {recording.modalities[0]}, whose model is none")
        origin_ns, frames = from_origin(recording)
        pipeline = Pipeline(self.models, self.segmenter, self.classifier)
        results = pipeline.process_all(frames)
        if timelines is None:
            return origin_ns, results
        source = self.robot_events
        events = source.events([whole_recording(path)], origin_ns)[0] if source else []
        timelines.append(Timeline(path, origin_ns, pipeline.classifier.settings.publish_hz, events))
        return origin_ns, _noted(results, timelines[-1])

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
        """Write a .csv or .jsonl, or for one recording a bag, a drawn .mp4, an .eaf or an .xlsx."""
        check_writable(output, overwrite)
        suffix = output_suffix(output, ".csv", ".jsonl", ".mp4", *EPISODE_SUFFIXES)
        if suffix in (".csv", ".jsonl"):
            columns = ("path",) * (len(paths) > 1) + (
                EVENT_COLUMNS if self.events else EMOTION_COLUMNS
            )
            columns += tuple(ACTION_UNITS) * self.actions
            labels = [] if self.events else self.labels
            stream_table(output, self.records(paths, batch, timelines), columns, labels, overwrite)
            return
        if len(paths) > 1 or self.actions or (self.events and suffix not in EPISODE_SUFFIXES):
            raise SettingError(
                f"cannot write {output}: several inputs, events or actions need a .csv or a .jsonl"
            )
        origin_ns, results = self.results(paths[0], timelines)
        if suffix == ".mp4":
            from emotion_perception.drawing.video import write_video

            recording = open_recording(paths[0], self.options)
            write_video(output, results, recording, self.options, overwrite)
        elif suffix in EPISODE_SUFFIXES:
            events = (event for result in results for event in result.events)
            recording = open_recording(paths[0], self.options)
            write_episodes(output, events, origin_ns, recording, overwrite)
        else:
            emotions = (emotion for result in results for emotion in result.emotions)
            write_emotions(output, emotions, origin_ns, overwrite)

    def _stream(self, path: str | Path, timelines: list[Timeline] | None) -> Iterator[Record]:
        origin_ns, results = self.results(path, timelines)
        if self.events:
            return (event_record(each, origin_ns) for result in results for each in result.events)
        if self.actions:
            pairs = with_actions(results)
            return (emotion_record(each, origin_ns) | actions for each, actions in pairs)
        return (emotion_record(each, origin_ns) for result in results for each in result.emotions)

    def _whole(self, noting: bool, path: str | Path) -> tuple[list[Record], list[Timeline]]:
        timelines: list[Timeline] = []
        return list(self._stream(path, timelines if noting else None)), timelines


def whole_recording(path: str | Path) -> Row:
    """The row that stands for an input outside any manifest."""
    return Row(Path(path).parent.resolve() / Path(path).name, str(path))


def from_origin(recording: Recording) -> tuple[int, Iterator[Frame]]:
    """The first frame's stamp, and all the frames."""
    frames = recording.frames()
    first = next(frames, None)
    return (first.stamp_ns, chain([first], frames)) if first else (0, frames)


def _noted(results: Iterator[StepResult], timeline: Timeline) -> Iterator[StepResult]:
    for result in results:
        timeline.add(result)
        yield result
