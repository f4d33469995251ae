"""Cut the clips that a manifest's rows mean out of their recordings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_CLIP_S
from emotion_perception.models.method import Clip
from emotion_perception.pipeline.movements import find_windows
from emotion_perception.pipeline.sighting import sight
from emotion_perception.points.frames import NS_PER_S, RATE_HZ, Frame, Points, Space, frame_count
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.stamps import StampWatch, Step
from emotion_perception.points.tracks import Track
from emotion_perception.study.manifest import Row

_SLACK_S = 0.002
"""Times in manifests are rounded."""


@dataclass
class Appearance:
    """An unbroken run of one person's body or face in a recording."""

    person_id: str
    track: Track
    origin_ns: int
    """The recording's first stamp."""
    samples: list[Points] = field(default_factory=list)
    jitters: list[float] = field(default_factory=list)

    def span(self, row: Row) -> range:
        """The samples that lie between a row's start and end."""
        first_s = (self.track.stamp_ns(0) - self.origin_ns) / NS_PER_S
        start = np.ceil(((row.start_s or 0) - first_s - _SLACK_S) * RATE_HZ)
        stop = np.inf if row.end_s is None else (row.end_s - first_s + _SLACK_S) * RATE_HZ // 1 + 1
        return range(
            int(np.clip(start, 0, len(self.samples))), int(np.clip(stop, 0, len(self.samples)))
        )


def find_appearances(frames: Iterable[Frame]) -> list[Appearance]:
    """Clean and resample everyone in a recording, just as the pipeline does."""
    found: list[Appearance] = []
    current: dict[Modality, dict[str, Appearance]] = {modality: {} for modality in MODALITIES}
    stamps = {modality: StampWatch(modality) for modality in MODALITIES}
    origin_ns = None
    for frame in frames:
        origin_ns = frame.stamp_ns if origin_ns is None else origin_ns
        step = stamps[frame.modality].judge(frame.stamp_ns) if frame.people else Step.STALE
        followed = current[frame.modality]
        if step is Step.RESTART:
            followed.clear()
        for person in frame.people if step is not Step.STALE else ():
            if (sighting := sight(person)) is None:
                continue
            run = followed.get(person.id)
            if run is None or not run.track.continues(frame.stamp_ns, person):
                run = Appearance(person.id, Track(frame.stamp_ns, person), origin_ns)
                followed[person.id] = run
                found.append(run)
            samples = run.track.push(frame.stamp_ns, sighting[0])
            for index in range(len(samples)):
                run.samples.append(samples[index])
                run.jitters.append(run.track.jitter)
    return found


def cut_clips(appearances: Sequence[Appearance], row: Row) -> dict[Modality, Clip]:
    """The row's person, in each modality that shows them."""
    clips = {}
    for modality in MODALITIES:
        runs = [
            (run, span)
            for run in appearances
            if run.track.layout.modality == modality and (span := run.span(row))
        ]
        person_id = _whom(runs, row)
        runs = [(run, span) for run, span in runs if run.person_id == person_id]
        if sum(len(span) for _, span in runs) > frame_count(MAX_CLIP_S):
            raise InputError(f"{row.path}: a clip may last {MAX_CLIP_S:g} s: give start and end")
        if runs:
            positions = np.array([run.samples[index] for run, span in runs for index in span])
            run, span = runs[-1]
            clips[modality] = make_clip(modality, positions, run.track.space, run.jitters[span[-1]])
    return clips


def make_clip(modality: Modality, positions: Points, space: Space, jitter: float) -> Clip:
    """A clip that knows its live windows."""
    found = find_windows(positions, jitter) if modality == "body" else []
    windows = tuple(slice(window.first, window.last + 1) for window in found)
    return Clip(modality, positions, space, jitter, windows)


def _whom(runs: Sequence[tuple[Appearance, range]], row: Row) -> str | None:
    """Whoever the row names, or else is seen the most. A second, steady presence is ambiguous."""
    seen: Counter[str] = Counter()
    for run, span in runs:
        seen[run.person_id] += len(span)
    if row.person_id or not seen:
        return row.person_id or None
    if row.person in seen:
        return row.person
    (main, most), *others = seen.most_common()
    for other, count in others:
        if 2 * count >= most and _together(runs, main, other):
            raise InputError(
                f"{row.path}: several people are in view ({', '.join(seen)}): "
                f"say which one line {row.line} means, in a person_id column"
            )
    return main


def _together(runs: Sequence[tuple[Appearance, range]], a: str, b: str) -> bool:
    times = {
        person_id: [
            (run.track.stamp_ns(span[0]), run.track.stamp_ns(span[-1]))
            for run, span in runs
            if run.person_id == person_id
        ]
        for person_id in (a, b)
    }
    return any(x[0] <= y[1] and y[0] <= x[1] for x in times[a] for y in times[b])
