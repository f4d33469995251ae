"""Measure a method by cross-validation, or a trained model as it is."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping
from typing import Any

from emotion_perception.errors import SettingError
from emotion_perception.models.method import Method
from emotion_perception.models.model import Model
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.points.names import Modality
from emotion_perception.study.adapting import AdaptSettings
from emotion_perception.study.batch import Batch
from emotion_perception.study.classifying import classify
from emotion_perception.study.dataset import Dataset
from emotion_perception.study.folds import held_out, predictions_of
from emotion_perception.study.metrics import TARGET_PRECISION, choose_threshold, summarise

logger = logging.getLogger(__name__)

PROTOCOLS = {
    "person": "Each person was judged by a model that had never seen them.",
    "clip": "The same people are in training and test. This overstates accuracy for new people.",
    "frame": "Frames of the same takes are in training and test. "
    "This overstates accuracy for new people, by far.",
    "none": "A trained model, as it is. This holds for new people if it never saw any of these.",
}


def evaluate_method(
    dataset: Dataset,
    method: Method,
    split: str = "person",
    *,
    modality: Modality | None = None,
    live: bool = False,
    batch: Batch | None = None,
) -> dict[str, Any]:
    """Cross-validate by `split`: person, clip or frame. All tuning is inside the training folds."""
    if split not in PROTOCOLS or split == "none":
        raise SettingError(f"split takes person, clip or frame, not {split!r}")
    if live and split == "frame":
        raise SettingError("a split by frame judges single frames, so it cannot be live")
    dataset = dataset.labelled()
    modality = dataset.choose_modality(modality, method.made_for)
    predictions = held_out(dataset, method, modality, split, batch or Batch(), live=live)
    figures = summarise(predictions, choose_threshold(predictions, TARGET_PRECISION[modality]))
    return _result(split, method.name, modality, live, figures)


def evaluate_models(
    dataset: Dataset,
    models: Mapping[str, Model],
    settings: AdaptSettings | None = None,
    *,
    live: bool = False,
    closed_set: bool = False,
) -> dict[str, Any]:
    """Score trained models. With `closed_set`, they choose only among the dataset's labels."""
    dataset = dataset.labelled()
    known = {label for model in models.values() for label in model.labels}
    if strange := [label for label in dataset.labels if label not in known]:
        logger.warning("the model does not know %s: those rows count as wrong", ", ".join(strange))
    verdicts = list(classify(dataset, models, settings, live=live))
    if closed_set:
        labels = dataset.labels
        verdicts = [verdict and _among(verdict, labels) for verdict in verdicts]
    figures = summarise(predictions_of(dataset, verdicts))
    methods = "+".join(model.method.name for model in models.values())
    return _result("none", methods, "+".join(models), live, figures)


def _among(verdict: Verdict, labels: Collection[str]) -> Verdict | None:
    pairs = zip(verdict.labels, verdict.probabilities, strict=True)
    kept = {label: p + 1e-300 for label, p in pairs if label in labels}
    total = sum(kept.values())
    probabilities = [p / total for p in kept.values()]
    return verdict._replace(labels=tuple(kept), probabilities=probabilities) if kept else None


def _result(
    split: str, method: str, modality: str, live: bool, figures: dict[str, Any]
) -> dict[str, Any]:
    context = {"method": method, "modality": modality, "live": live}
    return {"split": split, **context, **figures, "note": PROTOCOLS[split]}
