import dataclasses

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from emotion_perception.errors import EmotionPerceptionError
from emotion_perception.models.dtw_svm.method import DtwSvm
from emotion_perception.models.registry import find_method
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Dataset, load_dataset
from emotion_perception.study.evaluation import evaluate_method, evaluate_models
from emotion_perception.study.metrics import Predictions, choose_threshold, compute_metrics
from emotion_perception.study.training import train

HERE = Batch(jobs=1)


@pytest.fixture(scope="module")
def bodies(body_study):
    return load_dataset(body_study)


def changed(dataset, change):
    """Change each row's fields to those that `change(index, row)` gives."""
    takes = [
        dataclasses.replace(take, row=dataclasses.replace(take.row, **change(index, take.row)))
        for index, take in enumerate(dataset.takes)
    ]
    return Dataset(dataset.path, takes)


def guesswork(count=4000):
    """Predictions that are calibrated by construction."""
    random = np.random.default_rng(0)
    probabilities = random.dirichlet([1.5, 1, 0.5], count)
    truth = (probabilities.cumsum(axis=1) < random.random((count, 1))).sum(axis=1)
    return Predictions(("a", "b", "c"), truth, probabilities, [f"p{i % 8}" for i in range(count)])


def test_figures_agree_with_scikit_learns():
    predictions = guesswork()
    figures, pair = compute_metrics(predictions, 0.5), (predictions.truth, predictions.guesses)
    assert figures["accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    assert figures["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(*pair))
    assert (
        np.array(figures["confusion"])[:, :3].tolist() == metrics.confusion_matrix(*pair).tolist()
    )
    precisions = [each["precision"] for each in figures["per_class"].values()]
    assert precisions == pytest.approx(metrics.precision_score(*pair, average=None))
    low, high = figures["accuracy_interval"]
    assert (
        figures["accuracy"] - 0.04 < low < figures["accuracy"] < high < figures["accuracy"] + 0.04
    )


def test_a_few_rows_that_are_all_right_leave_doubt():
    truth = np.arange(10) % 2
    figures = compute_metrics(Predictions(("a", "b"), truth, np.eye(2)[truth], ["p"] * 10), 0)
    assert figures["accuracy_interval"] == pytest.approx(
        binomtest(10, 10).proportion_ci(method="wilson")
    )


def test_calibration_error_tells_honest_from_overconfident():
    honest = guesswork()
    cocky = dataclasses.replace(honest, probabilities=np.eye(3)[honest.guesses])
    assert compute_metrics(honest, 0)["calibration_error"] < 0.025
    assert compute_metrics(cocky, 0)["calibration_error"] == pytest.approx(1 - honest.right.mean())


def test_the_chosen_threshold_is_the_lowest_that_keeps_its_promise():
    predictions = guesswork()
    threshold = choose_threshold(predictions, 0.75)
    assert compute_metrics(predictions, threshold)["named_accuracy"] >= 0.75
    assert compute_metrics(predictions, threshold - 0.05)["named_accuracy"] < 0.75


def test_no_fold_learns_from_the_person_it_is_tested_on(bodies):
    owner = {id(take.clips["body"]): take.row.person for take in bodies.takes}
    seen = []

    class Watched(DtwSvm):
        def fit(self, examples):
            seen.append(sorted({owner[id(clip)] for clip in examples.clips}))
            return super().fit(examples)

    result = evaluate_method(bodies, Watched(), batch=HERE)
    assert sorted(seen) == [["p1", "p2"], ["p1", "p3"], ["p2", "p3"]]
    assert (result["split"], result["accuracy"]) == ("person", 1)


def test_labels_that_differ_by_person_fool_a_split_by_frame_but_not_by_person(face_study):
    labels = ["angry", "happy", "sad"]
    rotated = changed(
        load_dataset(face_study),
        lambda _, row: {"label": labels[(labels.index(row.label) + int(row.person[1])) % 3]},
    )
    method = find_method("sss_knn", {"preset": "paper"})
    by_person, by_frame = (evaluate_method(rotated, method, split) for split in ("person", "frame"))
    assert by_person["accuracy"] == 0
    assert by_frame["accuracy"] > 0.5
    assert "overstates" in by_frame["note"]


def test_a_row_with_no_result_is_wrong(bodies):
    takes = [dataclasses.replace(bodies.takes[0], clips={}), *bodies.takes[1:]]
    result = evaluate_method(Dataset(bodies.path, takes), DtwSvm(), "clip", batch=HERE)
    assert (result["no_result"], result["accuracy"]) == (1, pytest.approx(17 / 18))


def test_a_trained_model_carries_its_data_and_honest_accuracy(bodies):
    model = train(bodies, DtwSvm(), batch=HERE)
    assert model.card["training_data"]["clips_by_label"] == {"angry": 6, "happy": 6, "sad": 6}
    assert model.card["accuracy"]["split"] == "person"
    for live in (False, True):
        assert evaluate_models(bodies, {"body": model}, live=live)["accuracy"] > 0.6


def test_a_closed_set_leaves_only_the_manifests_labels(bodies):
    models = {"body": train(bodies, DtwSvm(), measure=False)}
    two = changed(bodies, lambda _, row: {"label": row.label.replace("angry", "happy")})
    assert evaluate_models(two, models)["labels"] == ["angry", "happy", "sad"]
    assert evaluate_models(two, models, closed_set=True)["labels"] == ["happy", "sad"]


def test_in_a_closed_set_each_label_keeps_its_own_threshold(bodies):
    model = train(bodies, DtwSvm(), measure=False)
    never = dataclasses.replace(model, min_confidence=1.1, label_thresholds={"angry": 0})
    two = changed(bodies, lambda _, row: {"label": row.label.replace("angry", "happy")})
    assert evaluate_models(two, {"body": never})["named"] > 0
    assert evaluate_models(two, {"body": never}, closed_set=True)["named"] == 0


def test_one_person_trains_but_is_told_what_that_means(bodies, caplog):
    model = train(changed(bodies, lambda *_: {"person": "me"}), DtwSvm(), batch=HERE)
    assert model.card["accuracy"]["split"] == "clip"
    assert "all clips are of one person" in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda *_: {"label": "happy"}, "only the label 'happy'"),
        (lambda *_: {"label": ""}, "no row has a label"),
        (lambda index, row: {"label": row.label if index else "rare"}, "'rare' has 1 clip"),
        (lambda _, row: {"label": row.label.replace("sad", "unknown")}, "cannot be a class"),
    ],
)
def test_training_explains_unusable_data(bodies, change, cause):
    with pytest.raises(EmotionPerceptionError, match=cause):
        train(changed(bodies, change), DtwSvm())


@pytest.mark.parametrize(("person", "cause"), [("", "names its person"), ("me", "one person")])
def test_evaluation_by_person_needs_people(bodies, person, cause):
    with pytest.raises(EmotionPerceptionError, match=f"{cause}.*--split clip"):
        evaluate_method(changed(bodies, lambda *_: {"person": person}), DtwSvm())


def test_dtw_svm_beats_a_plain_svm_on_real_strangers(data):
    result = evaluate_method(load_dataset(data / "body-mpi/manifest.csv"), DtwSvm())
    assert result["no_result"] == 0
    assert result["balanced_accuracy"] > 0.22


def test_sss_knn_tells_real_strangers_happy_from_sad(data):
    dataset = load_dataset(data / "face-ravdess/manifest.csv")
    assert evaluate_method(dataset, find_method("sss_knn"))["accuracy"] > 0.88
