"""Train and predict with `sss_knn`."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.models.learning.scaling import fit_scaling, scale
from emotion_perception.models.learning.selection import Indices
from emotion_perception.models.learning.svm import Svm, SvmSettings, fit_svm
from emotion_perception.models.method import (
    Arrays,
    Examples,
    FramePredictor,
    Method,
    check_shapes,
)
from emotion_perception.models.predictor import Predictor, Probabilities, Stream
from emotion_perception.models.series import Series
from emotion_perception.models.sss_knn.centring import Centring
from emotion_perception.models.sss_knn.features import Sss, fit_sss
from emotion_perception.models.sss_knn.neighbours import (
    Neighbours,
    NeighbourSettings,
    fit_neighbours,
)
from emotion_perception.models.sss_knn.streams import DEFAULT_POINTS, Streams
from emotion_perception.points.clip import Clip
from emotion_perception.points.names import Modality
from emotion_perception.settings import setting

_FRAMES_PER_VERDICT = 3
"""A clip is classified at the pace of the live stream, not at each frame."""


@dataclass(frozen=True)
class SssKnn(SvmSettings, NeighbourSettings, Method):
    """Classifies each frame by how well the motion that led up to it matches each template."""

    name: ClassVar = "sss_knn"
    made_for: ClassVar[Modality] = "face"

    points: tuple[str, ...] = setting(
        (), "The named points; none means the 18 FACS points, or the upper body"
    )
    templates: int = setting(5, "Templates for each stream", between=(1, 50))
    classifier: str = setting("knn", "What classifies the features", choices=("knn", "svm"))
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
        method, arrays = self._fit_classifier(
            rows, examples.classes[owners], examples.groups[owners]
        )
        points = self.points_used(examples.modality)
        return dataclasses.replace(method, points=points), dictionary | arrays

    def predictor(self, modality: Modality, arrays: Arrays) -> SssKnnPredictor:
        return SssKnnPredictor(self, modality, arrays)

    def frame_features(self, examples: Examples, frames: Sequence[Indices]) -> Series:
        return self._extract(examples, frames)[1]

    def fit_frames(self, features: Series, classes: Indices) -> FramePredictor:
        method, arrays = self._fit_classifier(features, classes, np.arange(len(classes)))
        scaling, classifier = method.prepare(arrays, features.shape[1])
        return lambda rows: classifier.predict_proba(scale(rows, scaling))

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

    def _fit_classifier(
        self, rows: Series, classes: Indices, groups: Indices
    ) -> tuple[SssKnn, Arrays]:
        scaling = fit_scaling(rows)
        rows = scale(rows, scaling)
        if self.classifier == "svm":
            method, arrays = fit_svm(self, rows, classes, groups)
        else:
            method, arrays = fit_neighbours(self, rows, classes, groups)
        return method, {"scaling": scaling, **arrays}

    def prepare(self, arrays: Arrays, count: int) -> tuple[Series, Svm | Neighbours]:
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


class SssKnnPredictor(Predictor[Centring]):
    """A fitted `SssKnn`."""

    def __init__(self, method: SssKnn, modality: Modality, arrays: Arrays) -> None:
        streams = Streams(modality, method.points_used(modality))
        count = len(streams.pairs)
        check_shapes(arrays, templates=(count, "groups", "frames"), lengths=(count, "groups"))
        templates, lengths = arrays["templates"].astype(np.float32), arrays["lengths"].astype(int)
        if lengths.min() < 1 or lengths.max() > templates.shape[2]:
            raise ModelError("its templates have impossible lengths")
        self.sss = Sss(streams, templates, lengths)
        self.scaling, self.classifier = method.prepare(arrays, lengths.size)
        self._usual: tuple[Series, float] | None = None
        if method.adapt and method.distance == "learned" and method.classifier == "knn":
            self._usual = arrays["rows"].mean(axis=0), float(arrays["rows"].var(axis=0).sum())

    def new_adaptation(self) -> Centring | None:
        return Centring(*self._usual) if self._usual else None

    def predict_proba(
        self, clip: Clip, adaptation: Centring | None = None, *, learn: bool = True
    ) -> Probabilities | None:
        features = self.sss.features(self.sss.start(), clip.positions)
        return self.mean_proba(features[::-_FRAMES_PER_VERDICT], adaptation, learn)

    def stream(self, adaptation: Centring | None = None, *, learn: bool = True) -> Stream:
        return _SssStream(self, adaptation, learn)

    def mean_proba(
        self, features: Series, centring: Centring | None, learn: bool
    ) -> Probabilities | None:
        """The mean probabilities of those rows of (frames, features) that show the person."""
        seen = features[np.isfinite(features).any(axis=1)]
        if not len(seen):
            return None
        rows = scale(seen, self.scaling)
        if centring and isinstance(self.classifier, Neighbours):
            rows = centring.centred(self.classifier.project(rows), remember=learn)
            return np.asarray(self.classifier.predict_projected(rows).mean(axis=0))
        return np.asarray(self.classifier.predict_proba(rows).mean(axis=0))


class _SssStream:
    def __init__(self, predictor: SssKnnPredictor, centring: Centring | None, learn: bool) -> None:
        self._predictor, self._centring, self._learn = predictor, centring, learn
        self._state = predictor.sss.start()
        self._latest = np.empty((0, 0), np.float32)

    def update(self, clip: Clip) -> None:
        self._latest = self._predictor.sss.features(self._state, clip.positions)[-1:]

    def predict_proba(self) -> Probabilities | None:
        return self._predictor.mean_proba(self._latest, self._centring, self._learn)
