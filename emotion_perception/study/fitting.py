"""Fit a method to a dataset, once."""

from __future__ import annotations

import dataclasses

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.labels import UNKNOWN
from emotion_perception.models.learning.selection import Indices
from emotion_perception.models.method import Examples, Method
from emotion_perception.models.model import Model
from emotion_perception.models.ordinary.fitting import fit_filter
from emotion_perception.points.names import Modality
from emotion_perception.study.dataset import Dataset, Take
from emotion_perception.study.metrics import TARGET_PRECISION, lowest_threshold


def examples_of(dataset: Dataset, modality: Modality, *, for_strangers: bool = True) -> Examples:
    """The takes that show this modality. Inner folds keep people whole if `for_strangers`."""
    takes = [take for take in dataset.takes if modality in take.clips]
    labels, classes = np.unique([take.row.label for take in takes], return_inverse=True)
    if len(labels) < 2:
        found = f"only the label {str(labels[0])!r}" if len(labels) else "no label"
        raise ModelError(
            f"{dataset.path}: the clips to learn from have {found}. "
            "A model tells labels apart, so it needs two or more, from each of several people"
        )
    if UNKNOWN in labels:
        raise ModelError(f"{dataset.path}: {UNKNOWN!r} means 'not sure', and cannot be a class")
    people = _people(takes)
    shared = all(len(set(people[classes == index])) > 1 for index in range(len(labels)))
    groups = people if for_strangers and shared else np.arange(len(takes))
    clips = [take.clips[modality] for take in takes]
    return Examples(clips, tuple(map(str, labels)), classes, people, groups)


def fit(method: Method, examples: Examples) -> Model:
    """Learn a model, with an empty card."""
    tuned, arrays = method.fit(examples)
    threshold = max(TARGET_PRECISION[examples.modality], lowest_threshold(len(examples.labels)))
    return Model(tuned, examples.modality, examples.labels, arrays, threshold)


def with_filter(model: Model, examples: Examples, ordinary: Dataset) -> Model:
    """Make a body model of these examples say `unknown` of movement like that in `ordinary`."""
    if model.modality != "body":
        raise ModelError(f"{ordinary.path}: only a body model can learn ordinary movement")
    takes = [take for take in ordinary.takes if "body" in take.clips]
    clips, context = [take.clips["body"] for take in takes], model.predictor.context_frames
    arrays = fit_filter(examples.clips, clips, _people(takes), context)
    return dataclasses.replace(model, ordinary_filter=arrays)


def _people(takes: list[Take]) -> Indices:
    """Number the people. Without a person, each row stands alone."""
    names = [take.row.person or f" row {index}" for index, take in enumerate(takes)]
    return np.unique(names, return_inverse=True)[1]
