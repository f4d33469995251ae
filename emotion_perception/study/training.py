"""Train a model, and measure its accuracy for its card."""

from __future__ import annotations

import dataclasses
import logging
from functools import partial
from typing import Any

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.models.method import Examples, Method
from emotion_perception.models.model import Model
from emotion_perception.points.frames import RATE_HZ
from emotion_perception.points.names import Modality
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Dataset
from emotion_perception.study.evaluation import evaluate_method
from emotion_perception.study.fingerprints import pack
from emotion_perception.study.fitting import examples_of, fit, with_filter

logger = logging.getLogger(__name__)

_FEW_CLIPS = 5


def train(
    dataset: Dataset,
    method: Method,
    *,
    modality: Modality | None = None,
    measure: bool = True,
    ordinary: Dataset | None = None,
    batch: Batch | None = None,
) -> Model:
    """Learn from every labelled take.

    With `measure`, cross-validation first finds the accuracy for the model's card, by person where
    the data allows, and with it the model's `min_confidence`. With `ordinary`, a body model learns
    to say `unknown` of such movement. The accuracy is measured without that.
    """
    dataset = dataset.labelled()
    modality = dataset.choose_modality(modality, method.made_for)
    examples = examples_of(dataset, modality)
    _check_amounts(dataset, examples)
    accuracy = None
    if measure:  # First, since it may refuse the dataset.
        split = _choose_split(dataset, examples)
        accuracy = evaluate_method(dataset, method, split, modality=modality, batch=batch)
    (model,) = Batch(jobs=1).map(partial(fit, method), [examples], "training")
    model.card["training_data"] = _describe(dataset, examples)
    if ordinary is not None:
        model = with_filter(model, examples, ordinary)
        model.card["training_data"]["ordinary_clips"] = len(ordinary.takes)
    model.card["fingerprints"] = pack(dataset.fingerprints(modality))
    if accuracy is None:
        return model
    if accuracy["balanced_accuracy_interval"][0] <= accuracy["chance"]:
        logger.warning("the model is not clearly better than chance: record more people and takes")
    model.card["accuracy"] = accuracy
    return dataclasses.replace(model, min_confidence=accuracy["min_confidence"])


def _check_amounts(dataset: Dataset, examples: Examples) -> None:
    counts = dict.fromkeys(dataset.labels, 0) | _clips_by_label(examples)
    label, fewest = min(counts.items(), key=lambda item: item[1])
    if fewest < 2:
        raise ModelError(
            f"{dataset.path}: too little data: {label!r} has {fewest} clip with a "
            f"{examples.modality} in it. Each label needs two, and had better have ten or more"
        )
    if fewest < _FEW_CLIPS:
        logger.warning("%r has only %d clips: expect a poor model, and record more", label, fewest)
    if unseen := len(dataset.takes) - len(examples.clips):
        logger.warning("%d rows show no %s, and are left out", unseen, examples.modality)


def _choose_split(dataset: Dataset, examples: Examples) -> str:
    if len(dataset.people) < 2:
        cause = (
            "all clips are of one person" if dataset.people else "not every row names its person"
        )
    elif any(
        len(set(examples.classes[examples.people != one])) < 2 for one in set(examples.people)
    ):
        cause = "the labels are not shared between people"
    else:
        return "person"
    logger.warning("%s, so accuracy is measured by clip: expect less for new people", cause)
    return "clip"


def _clips_by_label(examples: Examples) -> dict[str, int]:
    return dict(zip(examples.labels, np.bincount(examples.classes).tolist(), strict=True))


def _describe(dataset: Dataset, examples: Examples) -> dict[str, Any]:
    return {
        "manifest": dataset.path.name,
        "clips": len(examples.clips),
        "people": len(dataset.people) or None,
        "seconds": round(sum(len(clip.positions) for clip in examples.clips) / RATE_HZ),
        "clips_by_label": _clips_by_label(examples),
    }
