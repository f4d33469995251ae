"""Structured Streaming Skeleton features: streams, matched against their template dictionary."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emotion_perception.models.series import Series
from emotion_perception.models.sss_knn.levels import Levels
from emotion_perception.models.sss_knn.spring import Spring
from emotion_perception.models.sss_knn.streams import Streams
from emotion_perception.models.sss_knn.templates import build_templates
from emotion_perception.points.frames import Points, frame_count
from emotion_perception.settings import Settings, setting

_EXACT = np.float32(1e-8)
"""A match this close is as good as exact. That keeps rounding errors out of constant streams."""

_MAX_INSTANCE = frame_count(7.2)
"""Longer clips are cut into instances. Templates, and the work per frame, are as long as these."""


@dataclass(frozen=True)
class SssSettings(Settings):
    """How a frame's features are made."""

    points: tuple[str, ...] = setting(
        (), "The named points; none means the 18 FACS points, or the upper body"
    )
    templates: int = setting(5, "Templates for each stream", between=(1, 50))
    matching: str = setting(
        "backward",
        "Matches end at the frame, or start at it. Live they always end at it",
        choices=("backward", "forward"),
    )
    costs: str = setting(
        "log",
        "The logarithm of a match's cost per template frame, or the cost as it is",
        choices=("log", "plain"),
    )
    levels: bool = setting(True, "Add each stream's recent level and spread")


def fit_sss(
    streams: Streams, clips: Sequence[Points], per_stream: int
) -> tuple[Series, NDArray[np.int64]]:
    """Build the dictionary from clips (frames, named points, 3). See `build_templates`."""
    measured = [streams.measure(clip) for clip in clips]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # for streams that are never there
        usual = np.nan_to_num(np.nanmean(np.concatenate(measured), axis=0))
    instances = [
        piece
        for values in measured
        for piece in np.array_split(
            np.where(np.isfinite(values), values, usual), -(-len(values) // _MAX_INSTANCE)
        )
    ]
    return build_templates(instances, per_stream)


class SssState(NamedTuple):
    """What is remembered of one person's earlier frames."""

    costs: Series
    levels: Series


class Sss:
    """Turns frames into features. One serves any number of people, each with a state."""

    def __init__(
        self, settings: SssSettings, streams: Streams, templates: Series, lengths: NDArray[np.int64]
    ) -> None:
        self._settings, self._streams = settings, streams
        self._usual = templates[:, :, 0].mean(axis=1)
        if settings.matching == "forward":
            # A match that starts at a frame ends at it, once stream and template are reversed.
            backwards = lengths[..., None] - 1 - np.arange(templates.shape[2])
            templates = np.take_along_axis(templates, backwards, axis=2)
        self._spring, self._levels = Spring(templates, lengths), Levels(streams.pairs)
        self._per_frame = (1 / lengths).astype(np.float32)
        self.size = lengths.size + self._levels.size * settings.levels

    def of_clip(self, clip: Points, frames: NDArray[np.int64]) -> Series:
        """The features of some frames of a clip (frames, named points, 3). See `update`."""
        if self._settings.matching == "forward":
            clip, frames = np.ascontiguousarray(clip[::-1]), len(clip) - 1 - frames
        return self.update(self.start(), clip[: frames.max() + 1])[frames]

    def start(self) -> SssState:
        """The state of someone who has not been seen yet."""
        return SssState(self._spring.start(), self._levels.start())

    def update(self, state: SssState, frames: Points) -> Series:
        """Advance `state` by (frames, named points, 3). Returns (frames, features).

        First comes the cost of the best match to each template, stream by stream, and then any
        levels. A feature is NaN while its stream cannot be measured.
        """
        values = self._streams.measure(frames)
        known = np.isfinite(values)
        costs = self._spring.match(state.costs, np.where(known, values, self._usual))
        costs = costs.reshape(-1, *self._per_frame.shape)
        if self._settings.costs == "log":
            costs = np.log(costs * self._per_frame + _EXACT)
        costs[~known] = np.nan
        costs = costs.reshape(len(frames), -1)
        if not self._settings.levels:
            return costs
        return np.hstack([costs, self._levels.follow(state.levels, values)])
