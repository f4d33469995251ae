"""Fit the filter to labelled clips and ordinary ones, under a limit on false alarms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import ModelError
from emotion_perception.models.learning.scaling import fit_scaling, scale
from emotion_perception.models.learning.selection import Indices, Scores
from emotion_perception.models.method import Arrays
from emotion_perception.models.ordinary.composites import with_build, with_posture
from emotion_perception.models.ordinary.filter import RAMP, filter_features
from emotion_perception.models.series import Series
from emotion_perception.models.stats_ridge.augmentation import augmented
from emotion_perception.models.stats_ridge.description import ood_scores
from emotion_perception.points import puppet
from emotion_perception.points.body_frame import to_body_frame
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import Points, frame_count

FALSE_ALARMS = 0.03
"""The share of strangers' ordinary clips in which any window may pass the filter."""

_ROWS = 6000
"""About this many training rows of each kind, however many clips there are."""
_MOST_DRAWS = 20
_CROP_FRAMES = (frame_count(1), frame_count(6))
_FOLDS = 3
_INVERSE_PENALTY = 0.01
_OOD_QUANTILE = 0.995


def fit_filter(
    labelled: Sequence[Clip], ordinary: Sequence[Clip], people: Indices, context_frames: int
) -> Arrays:
    """Learn the arrays of a `FilteredPredictor`, around a predictor with this `context_frames`.

    `people` says whose each ordinary clip is.
    """
    readable = [filter_features(clip.positions) is not None for clip in ordinary]
    ordinary = [clip for clip, read in zip(ordinary, readable, strict=True) if read]
    labelled = [clip for clip in labelled if filter_features(clip.positions) is not None]
    people = np.unique(people[readable], return_inverse=True)[1]
    folds = people % _FOLDS
    if not labelled or len(np.unique(folds)) < 2:
        raise ModelError(
            "learning ordinary movement needs bodies with depth and forearms: in the labelled "
            "clips, and in the ordinary ones of two people or more"
        )
    rows = [
        (features, owner)
        for body, owner in _training_bodies(labelled, ordinary, people)
        if (features := filter_features(body)) is not None
    ]
    features, owners = map(np.array, zip(*rows, strict=True))
    expressive = owners < 0
    scaling = fit_scaling(features[expressive])
    scaled = scale(features, scaling)

    peaks = []
    for fold in np.unique(folds):
        kept = expressive | (folds[owners] != fold)
        weights = _logistic(scaled[kept], expressive[kept])
        for index in np.flatnonzero(folds == fold):
            windows = scale(_window_features(ordinary[index], context_frames), scaling)
            peaks.append((windows @ weights[:-1]).max() + weights[-1])
    weights = _logistic(scaled, expressive)
    # Where the two kinds lie far apart, the boundary stays halfway between them.
    weights[-1] -= max(float(np.quantile(peaks, 1 - FALSE_ALARMS, method="higher")), -RAMP)
    ood_limit = np.quantile(ood_scores(features, scaled)[expressive], [_OOD_QUANTILE])
    return {"scaling": scaling, "weights": weights.astype(np.float32), "ood_limit": ood_limit}


def _training_bodies(
    labelled: Sequence[Clip], ordinary: Sequence[Clip], people: Indices
) -> Iterator[tuple[Points, int]]:
    """Augmented crops, each with the number of its ordinary clip, or -1 if it is labelled."""
    random = np.random.default_rng(0)
    acted, plain = ([to_body_frame(c.positions) for c in clips] for clips in (labelled, ordinary))

    def any_of(choices: Sequence[Any]) -> Any:
        return choices[int(random.integers(len(choices)))]

    def crop(body: Points) -> Points:
        length = int(random.integers(*_CROP_FRAMES))
        return body[random.integers(max(len(body) - length, 0) + 1) :][:length]

    def filmed(body: Points) -> Points:
        donor = any_of(any_of((acted, plain)))
        return augmented(puppet.placed(with_build(body, donor)), random)

    for body in acted * min(-(-_ROWS // len(acted)), _MOST_DRAWS):
        yield filmed(crop(body)), -1
    # A person counts by the square root of their time, so that a few hours do not drown the rest.
    frames = np.array([len(body) for body in plain])
    chances = frames / np.sqrt(np.bincount(people, frames))[people]
    draws = min(_ROWS // 2, _MOST_DRAWS * len(plain))
    for owner in random.choice(len(plain), draws, p=chances / chances.sum()):
        yield filmed(crop(plain[owner])), owner
        yield filmed(with_posture(crop(plain[owner]), any_of(acted))), owner


def _logistic(rows: Series, expressive: NDArray[np.bool_]) -> Scores:
    """The weights of the log odds that a row is expressive, with the intercept last."""
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=500)
    fitted.fit(rows, expressive)
    return np.append(fitted.coef_, fitted.intercept_)


def _window_features(clip: Clip, context_frames: int) -> Series:
    """A row for the whole clip, and for each window that a robot would read of it."""
    parts = [clip, *(clip.with_context(window, context_frames) for window in clip.windows)]
    return np.array([row for part in parts if (row := filter_features(part.positions)) is not None])
