"""Predict each row with a model that did not learn from it: by person, by clip or by frame."""

from __future__ import annotations

import logging
from functools import partial

import numpy as np
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from emotion_perception.errors import InputError, ModelError, SettingError
from emotion_perception.models.learning.selection import Indices, deal_folds
from emotion_perception.models.method import FrameMethod, Method
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.points.names import Modality
from emotion_perception.study.batch import Batch
from emotion_perception.study.classifying import classify
from emotion_perception.study.dataset import Dataset
from emotion_perception.study.fingerprints import copy_groups
from emotion_perception.study.fitting import examples_of, fit
from emotion_perception.study.manifest import Row
from emotion_perception.study.metrics import Predictions

logger = logging.getLogger(__name__)

FOLDS = 10
SAMPLED_FRAMES = 1200


def predictions_of(dataset: Dataset, verdicts: list[Verdict | None]) -> Predictions:
    """Set a verdict of each take beside its label."""
    rows = [take.row for take in dataset.takes]
    return Predictions.collect([row.label for row in rows], verdicts, [row.person for row in rows])


def held_out(
    dataset: Dataset,
    method: Method,
    modality: Modality,
    split: str,
    batch: Batch,
    *,
    live: bool = False,
) -> Predictions:
    """Cross-validate. Up to `FOLDS` people are each left out alone; more share the folds."""
    examples_of(dataset, modality)  # refuses a dataset that no fold could learn from
    if split == "frame":
        return _by_frame(dataset, method, modality)
    rows = [take.row for take in dataset.takes]
    copies = copy_groups(dataset.fingerprints(modality))
    if split == "person":
        _require_people(dataset)
        _refuse_shared_clips(dataset, copies)
        splitter = GroupKFold(min(FOLDS, len(dataset.people)))
        tests = [test for _, test in splitter.split(rows, groups=[row.person for row in rows])]
    else:
        classes = np.unique([row.label for row in rows], return_inverse=True)[1]
        if repeats := len(rows) - len(set(copies)):
            message = "%s: %d rows repeat another's clip, and are held out together with it"
            logger.warning(message, dataset.path, repeats)
        folds = deal_folds(classes, copies, FOLDS)
        tests = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    run = partial(_run_fold, dataset, method, modality, split, live)
    verdicts: dict[int, Verdict | None] = {}
    for test, found in zip(tests, batch.map(run, tests, "folds"), strict=True):
        verdicts.update(zip(test.tolist(), found, strict=True))
    return predictions_of(dataset, [verdicts[index] for index in range(len(rows))])


def _require_people(dataset: Dataset) -> None:
    if len(dataset.people) < 2:
        cause = "all rows are of one person" if dataset.people else "not every row names its person"
        raise SettingError(
            f"{dataset.path}: {cause}, so accuracy on unseen people cannot be measured. "
            "Add people in a person column, or pass --split clip, which overstates it"
        )


def _refuse_shared_clips(dataset: Dataset, copies: Indices) -> None:
    first: dict[int, Row] = {}
    for row, group in zip((take.row for take in dataset.takes), copies, strict=True):
        if (other := first.setdefault(group, row)).person != row.person:
            raise InputError(
                f"{dataset.path}: lines {other.line} and {row.line} ({other.text}, {row.text}) "
                f"hold the same clip, as {other.person} and as {row.person}. It would be in "
                "training and test at once: remove one of them, or give both the same person"
            )


def _run_fold(
    dataset: Dataset, method: Method, modality: Modality, split: str, live: bool, test: Indices
) -> list[Verdict | None]:
    training = dataset.subset(np.setdiff1d(np.arange(len(dataset.takes)), test))
    try:
        examples = examples_of(training, modality, for_strangers=split == "person")
    except ModelError:
        raise ModelError(
            f"{dataset.path}: with one {split} left out, a single label remains. "
            f"Each label needs more than one {split}"
        ) from None
    # Sums depend on the number of threads, which a worker process has fewer of.
    with threadpool_limits(1):
        return list(classify(dataset.subset(test), {modality: fit(method, examples)}, live=live))


def _by_frame(dataset: Dataset, method: Method, modality: Modality) -> Predictions:
    """Chanthaphan et al.'s protocol: features of all takes, then folds over sampled frames."""
    if not isinstance(method, FrameMethod):
        raise SettingError(f"{method.name} classifies whole clips, not frames: use --split clip")
    examples = examples_of(dataset, modality)
    lengths = np.array([len(clip.positions) for clip in examples.clips])
    stops = np.cumsum(lengths)
    drawn = np.sort(np.random.default_rng(0).permutation(stops[-1])[:SAMPLED_FRAMES])
    owners = np.searchsorted(stops, drawn, side="right")
    frames = [drawn[owners == clip] - (stops - lengths)[clip] for clip in range(len(lengths))]
    features, classes = method.frame_features(examples, frames), examples.classes[owners]
    if np.bincount(classes, minlength=len(examples.labels)).min() < 2:
        raise ModelError(f"{dataset.path}: some label has too few frames to split by frame")
    folds = deal_folds(classes, np.arange(len(drawn)), FOLDS)
    probabilities = np.zeros((len(drawn), len(examples.labels)))
    for fold in np.unique(folds):
        predict = method.fit_frames(features[folds != fold], classes[folds != fold], modality)
        probabilities[folds == fold] = predict(features[folds == fold])
    people = np.array([take.row.person for take in dataset.takes if modality in take.clips])
    return Predictions(examples.labels, classes, probabilities, people[owners].tolist())
