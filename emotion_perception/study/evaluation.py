"""Measure a method by cross-validation, or a trained model as it is."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from emotion_perception.errors import SettingError
from emotion_perception.models.method import Method
from emotion_perception.models.model import Model
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.points.names import Modality
from emotion_perception.study.adapting import AdaptSettings
from emotion_perception.study.batch import Batch
from emotion_perception.study.classifying import classify, result_record
from emotion_perception.study.dataset import Dataset
from emotion_perception.study.fingerprints import among
from emotion_perception.study.folds import held_out, predictions_of
from emotion_perception.study.metrics import TARGET_PRECISION, choose_threshold, compute_metrics
from emotion_perception.study.tables import Record

logger = logging.getLogger(__name__)

PROTOCOLS = {
    "person": "Each person was tested on a model that had never seen them.",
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
    with_rows: bool = False,
) -> dict[str, Any]:
    """Cross-validate by `split`: person, clip or frame. All tuning is inside the training folds.

    `with_rows` adds `predictions`, with each row's held-out result.
    """
    if split not in PROTOCOLS or split == "none":
        raise SettingError(f"split takes person, clip or frame, not {split!r}")
    if (live or with_rows) and split == "frame":
        raise SettingError(
            "a split by frame predicts single frames, so it cannot be live, or give rows' results"
        )
    dataset = dataset.labelled()
    modality = dataset.choose_modality(modality, method.made_for)
    predictions = held_out(dataset, method, modality, split, batch or Batch(), live=live)
    threshold = choose_threshold(predictions, TARGET_PRECISION[modality])
    result = _result(split, method.name, modality, live, compute_metrics(predictions, threshold))
    if with_rows:
        verdicts = [
            each.at_threshold(threshold) if each and each.threshold < math.inf else each
            for each in predictions.verdicts
        ]
        result["predictions"] = _rows(dataset, verdicts)
    return result


def evaluate_models(
    dataset: Dataset,
    models: Mapping[str, Model],
    settings: AdaptSettings | None = None,
    *,
    live: bool = False,
    closed_set: bool = False,
    with_rows: bool = False,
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
    figures = compute_metrics(predictions_of(dataset, verdicts))
    methods = "+".join(model.method.name for model in models.values())
    result = _result("none", methods, "+".join(models), live, figures)
    result["training_rows"] = learned = _count_training_rows(dataset, models.values())
    if learned:
        result["note"] = (
            f"The model learned from {learned} of these {len(verdicts)} rows. "
            "This overstates its accuracy for any other clip, and for new people by far."
        )
        logger.warning("%s To hold rows out, evaluate a --method.", result["note"])
    elif any(_may_have_learned(dataset, model) for model in models.values()):
        result["note"] = (
            "The model learned from just as many rows of each label, so likely from these. "
            "If so, this overstates its accuracy by far."
        )
        logger.warning("%s", result["note"])
    return result | ({"predictions": _rows(dataset, verdicts)} if with_rows else {})


def _count_training_rows(dataset: Dataset, models: Collection[Model]) -> int:
    found = [
        among(dataset.fingerprints(model.modality), model.card.get("fingerprints", ""))
        for model in models
    ]
    return sum(map(any, zip(*found, strict=True)))


def _may_have_learned(dataset: Dataset, model: Model) -> bool:
    """For a model of format 1, whose card has only the counts of its training rows."""
    counts = Counter(take.row.label for take in dataset.takes if model.modality in take.clips)
    learned = model.card.get("training_data", {}).get("clips_by_label")
    return "fingerprints" not in model.card and learned == counts


def _rows(dataset: Dataset, verdicts: Sequence[Verdict | None]) -> list[Record]:
    tops = [verdict.top()[0] if verdict else None for verdict in verdicts]
    return [
        result_record(take, verdict, most_probable=top, correct=top == take.row.label)
        for take, verdict, top in zip(dataset.takes, verdicts, tops, strict=True)
    ]


def _among(verdict: Verdict, labels: Collection[str]) -> Verdict | None:
    pairs = zip(verdict.labels, verdict.probabilities, strict=True)
    kept = {label: p + 1e-300 for label, p in pairs if label in labels}
    if not kept:
        return None
    total = sum(kept.values())
    probabilities = [p / total for p in kept.values()]
    closed = verdict._replace(labels=tuple(kept), probabilities=probabilities)
    return closed._replace(threshold=closed.threshold_of(closed.top()[0]))


def _result(
    split: str, method: str, modality: str, live: bool, figures: dict[str, Any]
) -> dict[str, Any]:
    context = {"method": method, "modality": modality, "live": live}
    return {"split": split, **context, **figures, "note": PROTOCOLS[split]}
