"""Cut the clips that a manifest's rows mean out of their recordings."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_CLIP_S
from emotion_perception.pipeline.following import Follower
from emotion_perception.pipeline.movements import find_windows
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.points.clip import Clip, concatenate
from emotion_perception.points.frames import (
    NS_PER_S,
    RATE_HZ,
    Frame,
    Points,
    Space,
    frame_count,
    with_ends,
)
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.tracks import Track
from emotion_perception.recordings.images.folders import STILLS
from emotion_perception.study.manifest import Row

logger = logging.getLogger(__name__)

_SLACK_S = 0.002
"""Times in manifests are rounded."""


@dataclass
class Visit:
    """One track of a recording, cleaned."""

    track: Track
    origin_ns: int
    """The recording's first stamp."""
    clip: Clip
    """All of its samples, with the windows that the segmenter cut from them."""
    jitters: list[float]
    """The sensor's noise at each sample."""

    def span(self, row: Row) -> range:
        """The samples that lie between a row's start and end."""
        first_s = (self.track.stamp_ns(0) - self.origin_ns) / NS_PER_S
        start = np.ceil(((row.start_s or 0) - first_s - _SLACK_S) * RATE_HZ)
        stop = np.inf if row.end_s is None else (row.end_s - first_s + _SLACK_S) * RATE_HZ // 1 + 1
        return range(int(np.clip(start, 0, len(self.clip))), int(np.clip(stop, 0, len(self.clip))))

    def cut(self, span: range) -> Clip:
        """The samples of a span, with the parts of the windows that lie within it."""
        parts = (
            (max(window.start, span.start) - span.start, min(window.stop, span.stop) - span.start)
            for window in self.clip.windows
        )
        windows = tuple(slice(start, stop) for start, stop in dict.fromkeys(parts) if start < stop)
        clip = self.clip[span.start : span.stop]
        return replace(clip, windows=windows, jitter=self.jitters[span[-1]])


def find_appearances(frames: Iterable[Frame]) -> list[Visit]:
    """Follow and segment everyone in a recording, with the stages of the live pipeline."""
    segmenter = Segmenter()
    followers = {"body": segmenter.follower, "face": Follower("face")}
    pieces: defaultdict[Track, list[Clip]] = defaultdict(list)
    windows: defaultdict[Track, list[slice]] = defaultdict(list)
    origin_ns = None
    for frame in with_ends(frames):
        origin_ns = frame.stamp_ns if origin_ns is None else origin_ns
        seen = followers[frame.modality].step(frame)
        for track, samples in seen.updates:
            if samples or track not in pieces:
                pieces[track].append(samples)
        for track, window in segmenter.windows(seen) if frame.modality == "body" else ():
            windows[track].append(slice(window.first, window.last + 1))
    return [
        Visit(
            track,
            origin_ns or 0,
            replace(concatenate(own), windows=tuple(windows[track])),
            [piece.jitter for piece in own for _ in range(len(piece))],
        )
        for track, own in pieces.items()
    ]


def cut_clips(appearances: Sequence[Visit], row: Row) -> dict[Modality, Clip]:
    """The row's person, in each modality that shows them."""
    runs = [(run, span) for run in appearances if (span := run.span(row))]
    ids = {row.person_id} if row.person_id else _whom(runs, row)
    clips = {}
    for modality in MODALITIES:
        own = [(r, s) for r, s in runs if r.track.person_id in ids and r.clip.modality == modality]
        if sum(len(span) for _, span in own) > frame_count(MAX_CLIP_S):
            raise InputError(f"{row.path}: a clip may last {MAX_CLIP_S:g} s: give start and end")
        if own:
            clips[modality] = concatenate([run.cut(span) for run, span in own])
    if appearances and not clips and row.path.suffix.lower() not in STILLS:
        logger.warning("%s: line %d selects nobody: %s", row.path, row.line, _contents(appearances))
    return clips


def make_clip(modality: Modality, positions: Points, space: Space, jitter: float) -> Clip:
    """A clip of points that are already clean, with the windows that they would give live."""
    found = find_windows(positions, jitter) if modality == "body" else []
    windows = tuple(slice(window.first, window.last + 1) for window in found)
    return Clip(modality, positions, space, jitter, windows)


def _whom(runs: Sequence[tuple[Visit, range]], row: Row) -> set[str]:
    """The ids of the one steady presence, which a tracker may have renamed along the way."""
    times: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for run, span in runs:
        times[run.track.person_id].append(
            (run.track.stamp_ns(span[0]), run.track.stamp_ns(span[-1]))
        )
        seen[run.track.person_id] += len(span)
    most = max(seen.values(), default=0)
    if 2 * seen[row.person] >= most and row.person in times:
        return {row.person}
    chosen: set[str] = set()
    taken: list[tuple[int, int]] = []
    for person_id, count in seen.most_common():
        if not any(a <= d and c <= b for a, b in times[person_id] for c, d in taken):
            chosen.add(person_id)
            taken += times[person_id]
        elif 2 * count >= most:
            raise InputError(
                f"{row.path}: several people are in view ({', '.join(seen)}): "
                f"say which one line {row.line} means, in a person_id column"
            )
    return chosen


def _contents(appearances: Sequence[Visit]) -> str:
    runs = [run for run in appearances if run.clip]
    if not runs:
        return "a body needs three frames or more"
    ids = ", ".join(list(dict.fromkeys(run.track.person_id for run in runs))[:10])
    end_s = max(run.track.seen_ns - run.origin_ns for run in runs) / NS_PER_S
    return f"the recording shows {ids}, until {end_s:.1f} s"
