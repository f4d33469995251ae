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
from emotion_perception.models.sss_knn.features import Sss, SssSettings, fit_sss
from emotion_perception.models.sss_knn.levels import Levels
from emotion_perception.models.sss_knn.neighbours import (
    Neighbours,
    NeighbourSettings,
    fit_neighbours,
)
from emotion_perception.models.sss_knn.streams import DEFAULT_POINTS, Streams
from emotion_perception.points.clip import Clip
from emotion_perception.points.names import Modality
from emotion_perception.settings import setting

_FRAMES_PER_PREDICTION = 3
"""A clip is classified at the pace of the live stream, not at each frame."""

_COST_PENALTY = 30.0
"""Beside levels, costs are shrunk this much more: they tell people apart, and are many."""

_LIVE = "live_"
"""Begins the names of the arrays with which a forward model matches backward."""


@dataclass(frozen=True)
class SssKnn(SvmSettings, NeighbourSettings, SssSettings, Method):
    """Classifies each frame by how well the motion that led up to it matches each template."""

    name: ClassVar = "sss_knn"
    made_for: ClassVar[Modality] = "face"

    scaling: str = setting(
        "standard", "Features get mean 0 and deviation 1, or not", choices=("standard", "none")
    )
    classifier: str = setting("knn", "What classifies the features", choices=("knn", "svm"))
    adapt: bool = setting(True, "With the learned distance, take each person's own centre off")
    full_range: float = setting(
        0.5,
        "The share of the training frames' variance at which a person's centre counts in full",
        between=(0.01, 10),
    )
    max_frames: int = setting(2400, "The most training frames to keep", between=(20, 100_000))

    presets: ClassVar = {
        "paper": {
            **{"matching": "forward", "costs": "plain", "levels": False, "scaling": "none"},
            **{"distance": "plain", "k": 1, "scoring": "votes", "adapt": False, "max_frames": 1200},
            **{"balanced": False, "decision": "votes"},
        }
    }
    former_settings: ClassVar = {"levels": False, "full_range": 1.0, "decision": "sum"}

    @property
    def note(self) -> str:
        if self.matching == "backward":
            return ""
        return (
            "Whole clips are matched forward. Live and in annotate, later frames are not known, "
            "so it matches backward: measure that with evaluate --live."
        )

    def sweep(self, modality: Modality) -> Sequence[Mapping[str, Any]]:
        return [
            *({"classifier": "knn", "k": k} for k in range(1, 11)),
            *({"classifier": "svm", "kernel": kernel} for kernel in ("linear", "rbf")),
            *({"classifier": "svm", "kernel": "polynomial", "degree": degree} for degree in (2, 3)),
        ]

    def points_used(self, modality: Modality) -> tuple[str, ...]:
        return self.points or DEFAULT_POINTS[modality]

    def fit(self, examples: Examples) -> tuple[Method, Arrays]:
        frames = _spread_frames(examples, self.max_frames)
        owners = np.repeat(np.arange(len(frames)), [len(kept) for kept in frames])
        classes, groups = examples.classes[owners], examples.groups[owners]
        method = dataclasses.replace(self, points=self.points_used(examples.modality))
        dictionary = self._fit_dictionary(examples)
        rows = self._rows(examples, dictionary, frames)
        method, arrays = method._fit_classifier(rows, classes, groups, examples.modality)
        if self.matching == "forward":
            rows = method.backward()._rows(examples, dictionary, frames)
            _, live = method._fit_classifier(rows, classes, groups, examples.modality)
            arrays |= {_LIVE + name: array for name, array in live.items()}
        return method, dictionary | arrays

    def backward(self) -> SssKnn:
        """The same method as it runs live."""
        return dataclasses.replace(self, matching="backward")

    def predictor(self, modality: Modality, arrays: Arrays) -> SssKnnPredictor:
        return SssKnnPredictor(self, modality, arrays)

    def frame_features(self, examples: Examples, frames: Sequence[Indices]) -> Series:
        return self._rows(examples, self._fit_dictionary(examples), frames)

    def fit_frames(self, features: Series, classes: Indices, modality: Modality) -> FramePredictor:
        method, arrays = self._fit_classifier(features, classes, np.arange(len(classes)), modality)
        return FrameClassifier(method, arrays, features.shape[1]).predict_proba

    def sss(self, modality: Modality, arrays: Arrays) -> Sss:
        """Check a template dictionary, and prepare it for matching."""
        streams = self._streams(modality)
        count = len(streams.pairs)
        check_shapes(arrays, templates=(count, "groups", "frames"), lengths=(count, "groups"))
        templates, lengths = arrays["templates"].astype(np.float32), arrays["lengths"].astype(int)
        if lengths.min() < 1 or lengths.max() > templates.shape[2]:
            raise ModelError("its templates have impossible lengths")
        return Sss(self, streams, templates, lengths)

    def _streams(self, modality: Modality) -> Streams:
        return Streams(modality, self.points_used(modality))

    def _fit_dictionary(self, examples: Examples) -> Arrays:
        clips = [clip.positions for clip in examples.clips]
        templates, lengths = fit_sss(self._streams(examples.modality), clips, self.templates)
        return {"templates": templates, "lengths": lengths}

    def _rows(self, examples: Examples, dictionary: Arrays, frames: Sequence[Indices]) -> Series:
        sss = self.sss(examples.modality, dictionary)
        clips = zip(examples.clips, frames, strict=True)
        return np.concatenate([sss.of_clip(clip.positions, at) for clip, at in clips if len(at)])

    def _fit_classifier(
        self, rows: Series, classes: Indices, groups: Indices, modality: Modality
    ) -> tuple[SssKnn, Arrays]:
        scaling = fit_scaling(rows, self.scaling)
        rows = scale(rows, scaling, clip=self.scaling != "none")
        if self.classifier == "svm":
            method, arrays = fit_svm(self, rows, classes, groups)
        else:
            penalties = np.zeros(rows.shape[1])
            if self.levels:
                penalties[: -Levels(self._streams(modality).pairs).size] = _COST_PENALTY
            method, arrays = fit_neighbours(self, rows, classes, groups, penalties)
        return method, {"scaling": scaling, **arrays}


class FrameClassifier:
    """From frames' features, as `Sss` gives them, to probabilities."""

    def __init__(self, method: SssKnn, arrays: Arrays, features: int) -> None:
        check_shapes(arrays, scaling=(3, features))
        self._scaling, self._clip = arrays["scaling"].astype(np.float32), method.scaling != "none"
        self._model = (Svm if method.classifier == "svm" else Neighbours)(method, arrays, features)
        self._usual: tuple[Series, float] | None = None
        if method.adapt and method.distance == "learned" and method.classifier == "knn":
            # A stranger varies less along the learned directions than the training people.
            variance = method.full_range * float(arrays["rows"].var(axis=0).sum())
            self._usual = arrays["rows"].mean(axis=0), variance

    def new_centring(self) -> Centring | None:
        return Centring(*self._usual) if self._usual else None

    def predict_proba(
        self, features: Series, centring: Centring | None = None, *, learn: bool = True
    ) -> Probabilities:
        """From (frames, features) to (frames, labels)."""
        rows = scale(features, self._scaling, clip=self._clip)
        if centring and isinstance(self._model, Neighbours):
            rows = centring.centred(self._model.project(rows), remember=learn)
            return self._model.predict_projected(rows)
        return self._model.predict_proba(rows)

    def mean_proba(
        self, features: Series, centring: Centring | None, learn: bool
    ) -> Probabilities | None:
        """The mean probabilities of those rows of (frames, features) that show the person."""
        seen = features[np.isfinite(features).any(axis=1)]
        if not len(seen):
            return None
        return np.asarray(self.predict_proba(seen, centring, learn=learn).mean(axis=0))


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
        self.sss = method.sss(modality, arrays)
        self.classifier = FrameClassifier(method, arrays, self.sss.size)
        self.live = self
        if method.matching == "forward":
            own = {name.removeprefix(_LIVE): a for name, a in arrays.items() if _LIVE in name}
            dictionary = {name: arrays[name] for name in ("templates", "lengths")}
            self.live = SssKnnPredictor(method.backward(), modality, dictionary | own)

    def new_adaptation(self) -> Centring | None:
        # A centre learned from forward features would not fit the backward ones.
        return self.classifier.new_centring() if self.live is self else None

    def predict_proba(
        self, clip: Clip, adaptation: Centring | None = None, *, learn: bool = True
    ) -> Probabilities | None:
        frames = np.arange(len(clip))[::-_FRAMES_PER_PREDICTION]
        features = self.sss.of_clip(clip.positions, frames)
        return self.classifier.mean_proba(features, adaptation, learn)

    def stream(self, adaptation: Centring | None = None, *, learn: bool = True) -> Stream:
        return _SssStream(self.live, adaptation, learn)


class _SssStream:
    def __init__(self, predictor: SssKnnPredictor, centring: Centring | None, learn: bool) -> None:
        self._predictor, self._centring, self._learn = predictor, centring, learn
        self._state = predictor.sss.start()
        self._latest = np.empty((0, 0), np.float32)

    def update(self, clip: Clip) -> None:
        self._latest = self._predictor.sss.update(self._state, clip.positions)[-1:]

    def predict_proba(self) -> Probabilities | None:
        return self._predictor.classifier.mean_proba(self._latest, self._centring, self._learn)
