"""Other people's classifiers of time series, with one person left out."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from dtaidistance import dtw_ndim

from emotion_perception.models.dtw_svm.features import stretch
from emotion_perception.models.registry import METHODS, find_method
from emotion_perception.models.series import Series
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Dataset, Take
from emotion_perception.study.evaluation import evaluate_method
from emotion_perception.study.folds import predictions_of
from emotion_perception.study.metrics import compute_metrics

Figures = dict[str, Any]
View = Callable[[Take], Series]
"""What a peer sees of a take: (frames, channels)."""


def nearest_by_dtw(actors: Dataset, view: View) -> Figures:
    people = np.array([take.row.person for take in actors.takes])
    series = [view(take).astype(float) for take in actors.takes]
    distances = dtw_ndim.distance_matrix_fast(series, inner_dist="euclidean", parallel=False)
    nearest = np.where(people == people[:, None], np.inf, distances).argmin(axis=1)
    return _scored(actors, (actors.takes[index].row.label for index in nearest))


def minirocket(actors: Dataset, view: View) -> Figures:
    from aeon.classification.convolution_based import MiniRocketClassifier
    from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

    stacked = np.array([stretch(view(take), 64).T for take in actors.takes])
    labels, people = np.array([(take.row.label, take.row.person) for take in actors.takes]).T
    peer = MiniRocketClassifier(class_weight="balanced", random_state=0)
    found = cross_val_predict(peer, stacked, labels, groups=people, cv=LeaveOneGroupOut())
    return _scored(actors, found.tolist())


def compared(actors: Dataset, view: View, batch: Batch) -> Iterator[tuple[str, Figures]]:
    """The peers, and then each of our methods."""
    yield "1-NN with DTW", nearest_by_dtw(actors, view)
    if importlib.util.find_spec("aeon"):
        yield "MiniRocket + ridge", minirocket(actors, view)
    for name in METHODS:
        yield f"`{name}`", evaluate_method(actors, find_method(name), batch=batch)


def _scored(actors: Dataset, guesses: Iterable[str]) -> Figures:
    return compute_metrics(predictions_of(actors, [Verdict((x,), [1.0], 0) for x in guesses]), 0)
