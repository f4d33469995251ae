"""Cut the clips that a manifest's rows mean out of their recordings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_CLIP_S
from emotion_perception.pipeline.following import Follower
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.points.clip import Clip, concatenate
from emotion_perception.points.frames import (
    NS_PER_S,
    RATE_HZ,
    Frame,
    frame_count,
    with_ends,
)
from emotion_perception.points.names import Modality
from emotion_perception.points.tracks import Track
from emotion_perception.study.coverage import Attendance, Selection
from emotion_perception.study.fingerprints import Fingerprints, fingerprint
from emotion_perception.study.manifest import Row

_SLACK_S = 0.002
"""Times in manifests are rounded."""


@dataclass
class RecordedTrack:
    """One track of a recording, cleaned."""

    track: Track
    origin_ns: int
    """The recording's first stamp."""
    clip: Clip
    """All of its samples, with the windows that the segmenter cut from them."""
    jitters: list[float]
    """The sensor's noise at each sample."""
    stamps_ns: NDArray[np.int64]
    """Those of the sensor's own frames."""
    fingerprints: Fingerprints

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

    def fingerprints_of(self, span: range) -> Fingerprints:
        """Those of the sensor's frames from the first sample of a span to the last."""
        first_ns, last_ns = self.track.stamp_ns(span[0]), self.track.stamp_ns(span[-1])
        return self.fingerprints[slice(*np.searchsorted(self.stamps_ns, (first_ns, last_ns + 1)))]


def find_tracks(
    frames: Iterable[Frame], attendance: Attendance | None = None
) -> list[RecordedTrack]:
    """Follow and segment everyone in a recording, with the stages of the live pipeline."""
    segmenter = Segmenter()
    followers = {"body": segmenter.follower, "face": Follower("face")}
    pieces: defaultdict[Track, list[Clip]] = defaultdict(list)
    windows: defaultdict[Track, list[slice]] = defaultdict(list)
    stamps: defaultdict[Track, list[int]] = defaultdict(list)
    prints: defaultdict[Track, list[int]] = defaultdict(list)
    origin_ns = None
    for frame in with_ends(frames):
        origin_ns = frame.stamp_ns if origin_ns is None else origin_ns
        seen = followers[frame.modality].step(frame)
        if attendance:
            attendance.add(seen)
        positions = {person.id: person.positions for person in frame.people}
        for track, samples in seen.updates:
            stamps[track].append(frame.stamp_ns)
            prints[track].append(fingerprint(positions[track.person_id]))
            if samples or track not in pieces:
                pieces[track].append(samples)
        for track, window in segmenter.windows(seen) if frame.modality == "body" else ():
            windows[track].append(slice(window.first, window.last + 1))
    return [
        RecordedTrack(
            track,
            origin_ns or 0,
            replace(concatenate(own), windows=tuple(windows[track])),
            [piece.jitter for piece in own for _ in range(len(piece))],
            np.array(stamps[track]),
            np.array(prints[track], np.uint64),
        )
        for track, own in pieces.items()
    ]


def cut_clips(
    tracks: Sequence[RecordedTrack], row: Row, selection: Selection
) -> tuple[dict[Modality, Clip], dict[Modality, Fingerprints]]:
    """The row's person in each modality that shows enough of them, with their fingerprints."""
    theirs = (each for each in tracks if each.track.person_id in selection.ids)
    spans = [(each, span) for each in theirs if (span := each.span(row))]
    clips, prints = {}, {}
    for modality in selection.modalities:
        own = [(each, span) for each, span in spans if each.clip.modality == modality]
        if sum(len(span) for _, span in own) > frame_count(MAX_CLIP_S):
            raise InputError(f"{row.path}: a clip may last {MAX_CLIP_S:g} s: give start and end")
        if own:
            clips[modality] = concatenate([each.cut(span) for each, span in own])
            prints[modality] = np.concatenate([each.fingerprints_of(span) for each, span in own])
    return clips, prints
