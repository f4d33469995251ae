"""Train and predict with `stats_ridge`, the method of the default body model."""

from __future__ import annotations

import dataclasses
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.models.learning.scaling import fit_scaling, scale
from emotion_perception.models.learning.selection import Indices, Scores, choose
from emotion_perception.models.method import (
    Arrays,
    Examples,
    Method,
    check_shapes,
)
from emotion_perception.models.predictor import Predictor, Probabilities
from emotion_perception.models.series import Series
from emotion_perception.models.stats_ridge.augmentation import augmented
from emotion_perception.models.stats_ridge.confidence import fit_confidence, probabilities
from emotion_perception.models.stats_ridge.description import describe, feature_offsets, ood_scores
from emotion_perception.models.stats_ridge.ridge import Ridge
from emotion_perception.models.stats_ridge.running_bias import (
    RunningBias,
    fit_running_bias,
    replayed,
)
from emotion_perception.models.stats_ridge.signals import UPPER_BODY
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import Points, frame_count
from emotion_perception.points.names import FACE_POINTS, Modality
from emotion_perception.settings import setting

_PENALTIES = (0.25, 0.04, 1.5)
_LEAST_PENALTY = 0.001
"""Any less is lost in rounding, and leaves the equations without a solution."""
_STREAM_WINDOW_S = 2.0
_USUAL_QUANTILE = 0.99
_CALM_LEGS = 0.2
"""A swing in radians that never counts as unusual."""

# The kinds of training row.
_WHOLE, _WINDOW, _AUGMENTED = range(3)
_DRAWS = 3
_WHOLE_WEIGHT = 3.0 * _DRAWS


class Usual(NamedTuple):
    """What training clips are like. Evidence from a clip that is not counts for less."""

    frames: float
    ood_score: float
    leg_swing: float

    def length(self, frames: float) -> float:
        """As a share of a usual clip. More than that proves no more."""
        return min(frames / self.frames, 1.0)

    def trust(self, ood_score: float, swing: float) -> float:
        """1 within what training saw, and falling quickly beyond."""
        return 1 / (max(ood_score / self.ood_score, 1) * max(swing / self.leg_swing, 1)) ** 2


@dataclass(frozen=True)
class StatsRidge(Method):
    """Classifies a clip as a whole, by the upper body. A face is read in sliding windows."""

    name: ClassVar = "stats_ridge"
    made_for: ClassVar[Modality] = "body"

    penalty: float = setting(
        0.0, "How strongly weights shrink; 0 to choose by cross-validation", between=(0, 1000)
    )
    adapt: bool = setting(True, "Subtract each person's running bias")

    def points_used(self, modality: Modality) -> tuple[str, ...]:
        return UPPER_BODY if modality == "body" else FACE_POINTS

    def fit(self, examples: Examples) -> tuple[Method, Arrays]:
        modality = examples.modality
        features, swings, frames, kinds, owners = _training_rows(examples)
        classes, people, whole = examples.classes[owners], examples.people[owners], kinds == _WHOLE
        if len(np.unique(classes[whole])) < len(examples.labels):
            raise ModelError(f"for some label, no clip shows enough of a {modality}")

        offsets = feature_offsets(modality)
        scaling = _tolerant_scaling(features, offsets)
        rows = scale(features, scaling)
        emphasis = np.where(whole, _WHOLE_WEIGHT, 1.0)
        ridge = Ridge(rows, classes, examples.groups[owners], emphasis, offsets * scaling[1])
        penalties = (max(self.penalty, _LEAST_PENALTY),) if self.penalty else _PENALTIES
        held_out = ridge.held_out(penalties)
        penalty, _ = choose(held_out, classes)

        ood_score = ood_scores(features, rows)
        usual = Usual(
            float(np.median(frames[whole])),
            max(float(np.quantile(ood_score, _USUAL_QUANTILE)), 1.0),
            max(float(np.quantile(swings, _USUAL_QUANTILE)), _CALM_LEGS),
        )
        scores = held_out[penalty]
        final = whole & ~np.isnan(scores[:, 0])
        bias = fit_running_bias(scores[final], classes[final], people[final]) * (self.adapt, 1)
        real = kinds != _AUGMENTED
        scores = replayed(scores[real], people[real], final[real], bias)
        lengths = np.array([usual.length(count) for count in frames[real]])
        return dataclasses.replace(self, penalty=penalty), {
            "scaling": scaling,
            "weights": ridge.weights(penalty).astype(np.float32),
            "usual": np.array(usual),
            "running_bias": bias,
            **fit_confidence(scores, lengths, classes[real]),
        }

    def predictor(self, modality: Modality, arrays: Arrays) -> StatsRidgePredictor:
        count = feature_offsets(modality).shape[1]
        check_shapes(
            arrays,
            scaling=(3, count),
            weights=(count + 1, "labels"),
            usual=(3,),
            running_bias=(2,),
            sharpness=(2,),
            frequencies=("labels",),
        )
        if min(*arrays["usual"], arrays["running_bias"][1]) <= 0 or arrays["sharpness"].min() < 0:
            raise ModelError("its arrays 'usual', 'running_bias' and 'sharpness' must be positive")
        return StatsRidgePredictor({name: array.astype(float) for name, array in arrays.items()})


class StatsRidgePredictor(Predictor[RunningBias]):
    """A fitted `StatsRidge`."""

    window_frames = frame_count(_STREAM_WINDOW_S)

    def __init__(self, arrays: Arrays) -> None:
        self._arrays, self._usual = arrays, Usual(*arrays["usual"])
        self.context_frames = round(self._usual.frames)

    def new_adaptation(self) -> RunningBias:
        return RunningBias(*self._arrays["running_bias"])

    def predict_proba(
        self, clip: Clip, adaptation: RunningBias | None = None, *, learn: bool = True
    ) -> Probabilities | None:
        described = describe(clip.positions, clip.modality)
        if described is None:
            return None
        (features, swing), arrays = described, self._arrays
        row = scale(features, arrays["scaling"])
        scores = row @ arrays["weights"][:-1] + arrays["weights"][-1]
        length = self._usual.length(len(clip))
        trust = self._usual.trust(float(ood_scores(features, row)), swing)
        own = adaptation.corrected(scores) if adaptation else scores
        if adaptation and learn:
            adaptation.learn(scores, length)
        return probabilities(own, length, trust, arrays["sharpness"], arrays["frequencies"])


_Row = tuple[Series, float, int, int]
_ROWS: WeakKeyDictionary[Clip, list[_Row]] = WeakKeyDictionary()
"""A clip's rows depend on nothing else, so the folds of an evaluation share them."""


def _training_rows(examples: Examples) -> tuple[Series, Scores, Indices, Indices, Indices]:
    """For each variant of each clip: its features, legs' swing, frames, kind and clip's place."""
    for clip in examples.clips:
        if clip not in _ROWS:
            _ROWS[clip] = [
                (*described, len(variant), kind)
                for variant, kind in _variants(clip)
                if (described := describe(variant, clip.modality))
            ]
    rows = [(*row, owner) for owner, clip in enumerate(examples.clips) for row in _ROWS[clip]]
    if not rows:
        raise ModelError(f"no clip shows enough of a {examples.modality}")
    features, swings, frames, kinds, owners = map(np.array, zip(*rows, strict=True))
    return features, swings, frames, kinds, owners


def _variants(clip: Clip) -> Iterator[tuple[Points, int]]:
    """What the live path and other trackers would make of a clip, and last the clip itself."""
    whole = clip.positions
    random = np.random.default_rng(zlib.crc32(np.nan_to_num(whole[0]).tobytes()))
    if clip.modality == "face":
        length = frame_count(_STREAM_WINDOW_S)
        for start in random.integers(max(len(whole) - length, 0) + 1, size=2 * _DRAWS):
            yield whole[start : start + length], _WINDOW
    else:
        windows = [whole[window] for window in clip.windows] or [whole]
        for _ in range(_DRAWS):
            # One from each quarter, so that luck plays a smaller part.
            a, b, c, d = (windows[int((i + random.random()) * len(windows) / 4)] for i in range(4))
            yield from ((a, _WINDOW), (c, _WINDOW))
            for part in (b, d, whole, whole):
                yield augmented(part, random), _AUGMENTED
            yield augmented(whole, random, flat=True), _AUGMENTED
    yield whole, _WHOLE


def _tolerant_scaling(features: Series, offsets: Series) -> Series:
    """Standardise, counting the disagreement of trackers into each feature's spread."""
    scaling = fit_scaling(features)
    scaling[1] /= np.sqrt(1 + np.square(offsets * scaling[1]).sum(axis=0))
    return scaling
