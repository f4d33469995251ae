"""Chanthaphan et al.'s method: Structured Streaming Skeleton features, and k-NN or an SVM."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.features.series import Series
from emotion_perception.features.sss import Sss, fit_sss
from emotion_perception.features.streams import DEFAULT_POINTS, Streams
from emotion_perception.models.adapting.centring import Centring
from emotion_perception.models.learning.neighbours import (
    Neighbours,
    NeighbourSettings,
    fit_neighbours,
)
from emotion_perception.models.learning.scaling import fit_scaling, scale
from emotion_perception.models.learning.selection import Indices
from emotion_perception.models.learning.svm import Svm, SvmSettings, fit_svm
from emotion_perception.models.method import (
    Arrays,
    Examples,
    FrameJudge,
    Method,
    Probabilities,
    Reader,
    check_shapes,
)
from emotion_perception.points.frames import Points
from emotion_perception.points.names import Modality
from emotion_perception.settings import setting

_FRAMES_PER_VERDICT = 3
"""A clip is judged at the pace of the live stream, not at each frame."""


@dataclass(frozen=True)
class SssKnn(SvmSettings, NeighbourSettings, Method):
    """Judges each frame by how well the motion that led up to it matches each template."""

    name: ClassVar = "sss_knn"
    made_for: ClassVar[Modality] = "face"

    points: tuple[str, ...] = setting(
        (), "The named points; none means the 18 FACS points, or the upper body"
    )
    templates: int = setting(5, "Templates for each stream", between=(1, 50))
    classifier: str = setting("knn", "What judges the features", choices=("knn", "svm"))
    adapt: bool = setting(True, "With the learned distance, take each person's own centre off")
    max_frames: int = setting(2400, "The most training frames to keep", between=(20, 100_000))

    presets: ClassVar = {"paper": {"k": 1, "distance": "plain"}}

    def sweep(self, modality: Modality) -> Sequence[Mapping[str, Any]]:
        return [
            *({"classifier": "knn", "distance": "plain", "k": k} for k in range(1, 11)),
            *({"classifier": "svm", "kernel": kernel} for kernel in ("linear", "rbf")),
            *({"classifier": "svm", "kernel": "polynomial", "degree": degree} for degree in (2, 3)),
        ]

    def points_used(self, modality: Modality) -> tuple[str, ...]:
        return self.points or DEFAULT_POINTS[modality]

    def fit(self, examples: Examples) -> tuple[Method, Arrays]:
        frames = _spread_frames(examples, self.max_frames)
        dictionary, rows = self._extract(examples, frames)
        owners = np.repeat(np.arange(len(frames)), [len(kept) for kept in frames])
        method, arrays = self._fit_judge(rows, examples.classes[owners], examples.groups[owners])
        points = self.points_used(examples.modality)
        return dataclasses.replace(method, points=points), dictionary | arrays

    def readers(self, modality: Modality, arrays: Arrays) -> Callable[[], Reader]:
        streams = Streams(modality, self.points_used(modality))
        count = len(streams.pairs)
        check_shapes(arrays, templates=(count, "groups", "frames"), lengths=(count, "groups"))
        templates, lengths = arrays["templates"].astype(np.float32), arrays["lengths"].astype(int)
        if lengths.min() < 1 or lengths.max() > templates.shape[2]:
            raise ModelError("its templates have impossible lengths")
        sss = Sss(streams, templates, lengths)
        scaling, classify = self._prepare(arrays, lengths.size)
        if not (self.adapt and self.distance == "learned" and isinstance(classify, Neighbours)):
            return lambda: _Reader(sss, lambda rows, _: classify(scale(rows, scaling)))
        usual = arrays["rows"].mean(axis=0), float(arrays["rows"].var(axis=0).sum())

        def judge(centring: Centring, rows: Series, final: bool) -> Probabilities:
            viewed = classify.viewed(scale(rows, scaling))
            return classify.judge(centring.centred(viewed, remember=final))

        return lambda: _Reader(sss, partial(judge, Centring(*usual)))

    def frame_features(self, examples: Examples, frames: Sequence[Indices]) -> Series:
        return self._extract(examples, frames)[1]

    def fit_frames(self, features: Series, classes: Indices) -> FrameJudge:
        method, arrays = self._fit_judge(features, classes, np.arange(len(classes)))
        scaling, classify = method._prepare(arrays, features.shape[1])
        return lambda rows: classify(scale(rows, scaling))

    def _extract(self, examples: Examples, frames: Sequence[Indices]) -> tuple[Arrays, Series]:
        streams = Streams(examples.modality, self.points_used(examples.modality))
        clips = [clip.positions for clip in examples.clips]
        templates, lengths = fit_sss(streams, clips, self.templates)
        sss = Sss(streams, templates, lengths)
        rows = [
            sss.features(sss.start(), clip[: kept[-1] + 1])[kept]
            for clip, kept in zip(clips, frames, strict=True)
            if len(kept)
        ]
        return {"templates": templates, "lengths": lengths}, np.concatenate(rows)

    def _fit_judge(self, rows: Series, classes: Indices, groups: Indices) -> tuple[SssKnn, Arrays]:
        scaling = fit_scaling(rows)
        rows = scale(rows, scaling)
        if self.classifier == "svm":
            method, arrays = fit_svm(self, rows, classes, groups)
        else:
            method, arrays = fit_neighbours(self, rows, classes, groups)
        return method, {"scaling": scaling, **arrays}

    def _prepare(self, arrays: Arrays, count: int) -> tuple[Series, Svm | Neighbours]:
        check_shapes(arrays, scaling=(3, count))
        kind = Svm if self.classifier == "svm" else Neighbours
        return arrays["scaling"].astype(np.float32), kind(self, arrays, count)


def _spread_frames(examples: Examples, most: int) -> list[Indices]:
    """Choose each clip's frames to keep: as many for each label, evenly spread over its clips."""
    lengths = np.array([len(clip.positions) for clip in examples.clips])
    frames: list[Indices] = [np.empty(0, np.int64)] * len(lengths)
    for label in range(len(examples.labels)):
        members = np.flatnonzero(examples.classes == label)
        stops = np.cumsum(lengths[members])
        count = min(max(most // len(examples.labels), 1), stops[-1])
        places = ((np.arange(count) + 0.5) * stops[-1] / count).astype(np.int64)
        shares = np.split(places, np.searchsorted(places, stops[:-1]))
        for member, share, stop in zip(members, shares, stops, strict=True):
            frames[member] = share - (stop - lengths[member])
    return frames


class _Reader(Reader):
    def __init__(self, sss: Sss, judge: Callable[[Series, bool], Probabilities]) -> None:
        self._sss, self._judge = sss, judge
        self._state: Series | None = None
        self._latest = np.empty((0, 0), np.float32)

    def read(self, clip: Points, *, final: bool = True) -> Probabilities | None:
        features = self._sss.features(self._sss.start(), clip)
        return self._mean(features[::-_FRAMES_PER_VERDICT], final)

    def follow(self, frames: Points) -> None:
        if self._state is None:
            self._state = self._sss.start()
        self._latest = self._sss.features(self._state, frames)[-1:]

    def verdict(self) -> Probabilities | None:
        return self._mean(self._latest, final=True)

    def _mean(self, features: Series, final: bool) -> Probabilities | None:
        seen = features[np.isfinite(features).any(axis=1)]
        return self._judge(seen, final).mean(axis=0) if len(seen) else None
