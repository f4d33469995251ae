"""A stretch of one person's cleaned points: what methods learn from and predict on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from emotion_perception.points.frames import Points, Space
from emotion_perception.points.names import Modality


@dataclass(frozen=True, eq=False)
class Clip:
    """One person's named points, cleaned and evenly spaced at `RATE_HZ`. Slice it by frames."""

    modality: Modality
    positions: Points
    """(frames, named points, 3) in optical axes."""
    space: Space = "metric"
    jitter: float = 0.0
    """The sensor's noise, as the cleaner measured it."""
    windows: tuple[slice, ...] = ()
    """Where the segmenter would cut a body's clip live, so that methods can train on the same."""
    embeddings: Points | None = None
    """(frames, values): a face's expression from its pixels. NaN for a frame that has none."""

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, frames: slice) -> Clip:
        embeddings = None if self.embeddings is None else self.embeddings[frames]
        return Clip(self.modality, self.positions[frames], self.space, self.jitter, (), embeddings)

    def with_context(self, window: slice, frames: int) -> Clip:
        """A window, lengthened backwards to this many frames if it is shorter."""
        return self[max(min(window.start, window.stop - frames), 0) : window.stop]


def concatenate(clips: Sequence[Clip]) -> Clip:
    """Join one or more clips end to end. The space and the jitter are those of the last."""
    if len(clips) == 1:
        return clips[0]
    embeddings = None
    if widths := [clip.embeddings.shape[1] for clip in clips if clip.embeddings is not None]:
        embeddings = np.concatenate([_embeddings(clip, widths[-1]) for clip in clips])
    positions = np.concatenate([clip.positions for clip in clips])
    starts = accumulate(map(len, clips), initial=0)
    windows = tuple(
        slice(start + window.start, start + window.stop)
        for clip, start in zip(clips, starts, strict=False)
        for window in clip.windows
    )
    return replace(clips[-1], positions=positions, windows=windows, embeddings=embeddings)


def _embeddings(clip: Clip, width: int) -> Points:
    if clip.embeddings is not None and clip.embeddings.shape[1] == width:
        return clip.embeddings
    return np.full((len(clip), width), np.nan, np.float32)
