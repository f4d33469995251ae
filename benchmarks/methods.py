"""Whole methods beside the same work done with other libraries."""

from __future__ import annotations

import copy
import sys
import warnings
from pathlib import Path

import numpy as np

from benchmarks.body_accuracy import ONE_CORE, bone_directions
from benchmarks.measuring import best_times, faster
from benchmarks.peers import minirocket
from emotion_perception.features import dtw
from emotion_perception.models.dtw_svm import DtwSvm
from emotion_perception.models.learning.scaling import scale
from emotion_perception.models.stats_ridge import StatsRidge
from emotion_perception.points.clip import Clip
from emotion_perception.study.dataset import Dataset, load_dataset
from emotion_perception.study.evaluation import evaluate_method
from emotion_perception.study.fitting import examples_of, fit


def one_segment(dataset: Dataset) -> None:
    """The peer has dtaidistance align and scikit-learn classify. The other steps are shared."""
    from unittest.mock import patch

    from dtaidistance import dtw_cc
    from sklearn import config_context
    from sklearn.svm import SVC

    examples = examples_of(dataset.subset(range(700)), "body")
    model = fit(DtwSvm(live_windows=0), examples)
    method, arrays = model.method, model.arrays
    reference = dtw.Reference(arrays["reference"])
    doubles = reference.frames.astype(float)
    segments = [take.clips["body"].positions[:45] for take in dataset.takes[700:]]

    def row(clip: np.ndarray) -> np.ndarray:
        features = method.features(*method.describe(clip, "body")[0], reference)
        return scale(features[None], arrays["scaling"])

    def peer_align(clip: np.ndarray, _: str, band: int) -> tuple:
        # Its Python wrapper is slower, and does not pass `inner_dist` on.
        path = dtw_cc.warping_path_ndim(
            clip.astype(float), doubles, clip.shape[1], window=band + 1, inner_dist="euclidean"
        )
        return 0.0, np.array(path)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        machine = SVC(C=method.c, gamma=method.gamma, class_weight="balanced", probability=True)
        machine.fit(
            np.concatenate([row(clip.positions) for clip in examples.clips]), examples.classes
        )

    def peer() -> list[np.ndarray]:
        with patch.object(reference, "align", peer_align), config_context(assume_finite=True):
            return [machine.predict_proba(row(segment))[0] for segment in segments]

    def ours() -> list[np.ndarray]:
        return [model.predictor.predict_proba(Clip("body", segment)) for segment in segments]

    expected = np.concatenate([row(segment) for segment in segments])
    with patch.object(reference, "align", peer_align):
        np.testing.assert_allclose(
            np.concatenate([row(segment) for segment in segments]), expected, atol=1e-4
        )
    # The two turn the same machine's margins into probabilities in different ways.
    votes = machine.predict(expected)
    assert np.mean(np.argmax(ours(), axis=1) == votes) > 0.75
    ours_s, peer_s = np.array(best_times(ours, peer)) / len(segments)
    faster(
        "One segment to probabilities, `dtw_svm`", ours_s, "dtaidistance, scikit-learn", peer_s, 5
    )


def by_person(dataset: Dataset) -> None:
    def ours() -> dict:
        # A copy, so that nothing is remembered from an earlier round.
        return evaluate_method(copy.deepcopy(dataset), StatsRidge(), batch=ONE_CORE)

    assert ours()["balanced_accuracy"] > minirocket(dataset, bone_directions)["balanced_accuracy"]
    ours_s, peer_s = best_times(ours, lambda: minirocket(dataset, bone_directions), least_rounds=2)
    faster("Train and evaluate `stats_ridge` by person", ours_s, "MiniRocket + ridge", peer_s, 2)


if __name__ == "__main__":
    actors = load_dataset(Path(sys.argv[1], "body-mpi/manifest.csv"), batch=ONE_CORE)
    one_segment(actors)
    by_person(actors)
