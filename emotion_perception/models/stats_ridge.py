"""Statistics of posture and movement, a linear classifier, and a discount for each person's habit.

It is built for strangers and for other trackers, and is the method of the default body model.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import ModelError
from emotion_perception.features.dtw import Series
from emotion_perception.features.retracking import retracked
from emotion_perception.features.signals import (
    SIDED_COUNT,
    UPPER_BODY,
    leg_swing,
    signals,
    tracker_offsets,
)
from emotion_perception.features.statistics import pooled, shifts, statistics
from emotion_perception.jit import kernel
from emotion_perception.models.habit import Habit, fit_habit
from emotion_perception.models.method import (
    Arrays,
    Clip,
    Examples,
    Method,
    Probabilities,
    Reader,
    WindowReader,
    check_shapes,
)
from emotion_perception.models.ridge import Ridge
from emotion_perception.models.scaling import fit_scaling, scale
from emotion_perception.models.selection import Indices, Scores, calibrate, choose, softmax
from emotion_perception.points.frames import Points
from emotion_perception.points.names import FACE_POINTS, Modality
from emotion_perception.points.resampling import frame_count
from emotion_perception.settings import setting

_PENALTIES = (0.6, 0.1, 3.0)
_STREAM_WINDOW_S = 2.0
_LEAST_SEEN = 0.2
"""A clip needs this share of the features: about a trunk and a head, or an arm."""
_USUAL_QUANTILE = 0.6
_CALM_LEGS = 0.2


class Usual(NamedTuple):
    """What training clips are like. Evidence from a clip that is not counts for less."""

    frames: float
    strangeness: float
    leg_swing: float

    def trust(self, frames: float, strangeness: float, swing: float) -> float:
        """From 0 to 1."""
        return (
            math.sqrt(min(frames / self.frames, 1))
            * (self.strangeness / max(strangeness, self.strangeness))
            * (self.leg_swing / max(swing, self.leg_swing)) ** 2
        )


@dataclass(frozen=True)
class StatsRidge(Method):
    """Judges a clip as a whole, by the upper body. A face is read in sliding windows."""

    name: ClassVar = "stats_ridge"
    made_for: ClassVar[Modality] = "body"

    penalty: float = setting(
        0.0, "How strongly weights shrink; 0 to choose by cross-validation", between=(0, 1000)
    )
    adapt: bool = setting(True, "Discount what each person always does")

    def points_used(self, modality: Modality) -> tuple[str, ...]:
        return UPPER_BODY if modality == "body" else FACE_POINTS

    def fit(self, examples: Examples) -> tuple[Method, Arrays]:
        modality = examples.modality
        features, owners, frames, swings = _training_rows(examples)
        classes = examples.classes[owners]
        if len(np.unique(classes)) < len(examples.labels):
            raise ModelError(f"for some label, no clip shows enough of a {modality}")
        offsets = shifts(tracker_offsets(modality), SIDED_COUNT[modality])
        scaling = _tolerant_scaling(features, offsets)
        rows = scale(features, scaling)
        ridge = Ridge(rows, classes, offsets * scaling[1])
        held_out = ridge.held_out(
            examples.groups[owners], (self.penalty,) if self.penalty else _PENALTIES
        )
        penalty, _ = choose(held_out, classes)

        whole = np.diff(owners, prepend=-1) > 0
        strangeness = np.array([_strangeness(*pair) for pair in zip(features, rows, strict=True)])
        usual = Usual(
            float(np.median(frames[whole])),
            max(float(np.quantile(strangeness, _USUAL_QUANTILE)), 1e-3),
            max(float(np.quantile(swings, 0.95)), _CALM_LEGS),
        )
        trusts = [usual.trust(*row) for row in zip(frames, strangeness, swings, strict=True)]
        scores, people = held_out[penalty], examples.people[owners]
        judged = whole & ~np.isnan(scores[:, 0])
        habit = fit_habit(scores[judged], classes[judged], people[judged]) * (self.adapt, 1)
        factor, _ = calibrate(_discounted(scores, people, judged, habit) * np.c_[trusts], classes)
        return dataclasses.replace(self, penalty=penalty), {
            "scaling": scaling,
            "weights": (factor * ridge.weights(penalty)).astype(np.float32),
            "usual": np.array(usual),
            "habit": habit,
        }

    def readers(self, modality: Modality, arrays: Arrays) -> Callable[[], Reader]:
        count = shifts(tracker_offsets(modality), SIDED_COUNT[modality]).shape[1]
        check_shapes(
            arrays, scaling=(3, count), weights=(count + 1, "labels"), usual=(3,), habit=(2,)
        )
        if arrays["usual"].min() <= 0 or arrays["habit"][1] <= 0:
            raise ModelError("its arrays 'usual' and 'habit' must hold positive numbers")
        scaling, weights = (arrays[name].astype(np.float32) for name in ("scaling", "weights"))
        usual, habit = Usual(*arrays["usual"].tolist()), arrays["habit"].tolist()
        return partial(_Reader, modality, scaling, weights, usual, habit)


class _Reader(WindowReader):
    def __init__(
        self, modality: Modality, scaling: Series, weights: Series, usual: Usual, habit: list[float]
    ) -> None:
        super().__init__(_STREAM_WINDOW_S)
        self._modality, self._scaling, self._weights = modality, scaling, weights
        self._usual, self._habit = usual, Habit(*habit)

    def read(self, clip: Points, *, final: bool = True) -> Probabilities | None:
        described = _describe(clip, self._modality)
        if described is None:
            return None
        features, swing = described
        row = scale(features[np.newaxis], self._scaling)[0]
        scores = (row @ self._weights[:-1] + self._weights[-1]).astype(np.float64)
        trust = self._usual.trust(len(clip), _strangeness(features, row), swing)
        probabilities = softmax(trust * self._habit.discounted(scores))
        if final:
            self._habit.learn(scores, min(len(clip) / self._usual.frames, 1))
        return probabilities


def _describe(clip: Points, modality: Modality) -> tuple[Series, float] | None:
    """A clip's features and its legs' swing, or None if too little of the person is in it."""
    if not len(clip):
        return None
    features = pooled(statistics(signals(clip, modality)), SIDED_COUNT[modality])
    if np.count_nonzero(np.isfinite(features)) < _LEAST_SEEN * len(features):
        return None
    return features, leg_swing(clip) if modality == "body" else 0.0


def _training_rows(examples: Examples) -> tuple[Series, Indices, Indices, Scores]:
    """For each view of each clip: its features, its clip's place, its frames, its legs' swing."""
    random = np.random.default_rng(0)
    rows = [
        (described[0], owner, len(view), described[1])
        for owner, clip in enumerate(examples.clips)
        for view in _views(clip, random)
        if (described := _describe(view, clip.modality))
    ]
    features, owners, frames, swings = (np.array([row[i] for row in rows]) for i in range(4))
    return features, owners.astype(np.int64), frames, swings


def _views(clip: Clip, random: np.random.Generator) -> Iterator[Points]:
    """The clip itself, then what the live path and other trackers would make of it."""
    whole = clip.positions
    yield whole
    if clip.modality == "face":
        length = frame_count(_STREAM_WINDOW_S)
        for start in random.integers(max(len(whole) - length, 0) + 1, size=2):
            yield whole[start : start + length]
        return
    windows = [whole[window] for window in clip.windows] or [whole]
    first, second = (windows[index] for index in random.integers(len(windows), size=2))
    yield from (whole, retracked(whole, random), retracked(whole, random, flat=True))
    yield from (first, retracked(second, random))


def _tolerant_scaling(features: Series, offsets: Series) -> Series:
    """Standardise, counting the disagreement of trackers into each feature's spread."""
    scaling = fit_scaling(features)
    scaling[1] /= np.sqrt(1 + np.square(offsets * scaling[1]).sum(axis=0))
    return scaling


def _discounted(
    scores: Scores, people: Indices, judged: NDArray[np.bool_], habit: Scores
) -> Scores:
    """Held-out scores as readers would give them. Each person's `judged` rows teach their habit."""
    habits = {person: Habit(*habit) for person in people}
    result = np.empty_like(scores)
    # A clip's other views follow it, and must be judged before it is learned.
    for rows in np.split(np.arange(len(scores)), np.flatnonzero(judged)):
        for row in rows:
            result[row] = habits[people[row]].discounted(scores[row])
        if len(rows) and judged[rows[0]]:
            habits[people[rows[0]]].learn(scores[rows[0]], 1.0)
    return result


@kernel
def _strangeness(features: Series, scaled: Series) -> float:
    """The mean square of the scaled features that were seen: about 1 for a training clip."""
    seen = scaled[np.isfinite(features)]
    return float((seen * seen).mean())
