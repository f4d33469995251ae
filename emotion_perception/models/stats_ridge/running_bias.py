"""Subtract a person's running bias from their scores, without erasing an emotion that lasts.

The mean of someone's scores so far mixes a bias, their own and their tracker's, with what they have
been expressing. Held-out people show how large each part tends to be, and only the bias's share of
that mean is subtracted. Where labels differ far more than people do, nothing is.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from emotion_perception.models.learning.selection import Indices, Scores

_ALIKE = 2.0
"""So many clips in a row tell as much about a bias as one independent clip."""
_MEMORY = 200.0
"""In typical clips. Older ones fade, so that a change of seat or of camera is followed."""
_NO_BIAS = np.array([0.0, 1.0])


class RunningBias:
    """One person's running mean of scores."""

    def __init__(self, share: float, prior_clips: float) -> None:
        """The mean counts for half of `share` after `prior_clips` clips."""
        self._share, self._prior_clips = share, prior_clips
        self._total: Scores | float = 0.0
        self._clips = 0.0

    def corrected(self, scores: Scores) -> Scores:
        return scores - self._total * (self._share / (self._clips + self._prior_clips))

    def learn(self, scores: Scores, clips: float) -> None:
        """Take the scores of a finished movement, which is worth this many typical clips."""
        kept = 1 - clips / _MEMORY
        self._total, self._clips = kept * self._total + clips * scores, kept * self._clips + clips


def fit_running_bias(scores: Scores, classes: Indices, people: Indices) -> Scores:
    """Fit a `RunningBias` from held-out scores (clips, labels), by analysis of variance."""
    persons = len(np.unique(people))
    if not 1 < persons < len(scores):
        return _NO_BIAS
    labels = _means(scores, classes)
    biases = _means(scores - labels, people)
    noise = np.square(scores - labels - biases).mean() * len(scores) / (len(scores) - persons)
    bias = np.square(biases).mean() - noise * persons / len(scores)
    if bias <= 0:
        return _NO_BIAS
    lasting = bias + labels.var(axis=0).mean()
    return np.array([bias / lasting, _ALIKE * max(noise / lasting, 1.0)])


def replayed(scores: Scores, people: Indices, final: NDArray[np.bool_], bias: Scores) -> Scores:
    """Correct rows of scores in order, as a predictor would. Only `final` rows update the bias."""
    biases: defaultdict[int, RunningBias] = defaultdict(lambda: RunningBias(*bias))
    result = np.empty_like(scores)
    for row, person in enumerate(people):
        result[row] = biases[person].corrected(scores[row])
        if final[row]:
            biases[person].learn(scores[row], 1.0)
    return result


def _means(scores: Scores, groups: Indices) -> Scores:
    """Replace each row by the mean of its group."""
    totals = np.zeros((groups.max() + 1, scores.shape[1]))
    np.add.at(totals, groups, scores)
    return np.asarray(totals[groups] / np.bincount(groups)[groups, None])
