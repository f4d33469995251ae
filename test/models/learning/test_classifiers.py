import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

from emotion_perception.models.learning import svm
from emotion_perception.models.learning.scaling import fit_scaling, scale
from emotion_perception.models.learning.selection import calibrate, deal_folds
from emotion_perception.models.learning.svm import Svm, SvmSettings, fit_svm


def blobs(classes, count=90, features=5, spread=5):
    rows, labels = make_blobs(
        2 * count, features, centers=classes, cluster_std=spread, random_state=0
    )
    rows = (rows / 5).astype(np.float32)
    return rows[:count], labels[:count], rows[count:], labels[count:]


@pytest.mark.parametrize("decision", ["sum", "least", "votes"])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "polynomial"])
def test_the_svms_odds_follow_scikit_learns_margins(kernel, classes, decision):
    rows, labels, queries, _ = blobs(classes)
    settings = SvmSettings(
        kernel, degree=3, c=2, gamma=1 if kernel == "linear" else 0.1, decision=decision
    )
    _, arrays = fit_svm(settings, rows, labels, np.arange(len(rows)))
    odds = np.log(Svm(settings, arrays, 5).predict_proba(queries))
    oracle = SVC(
        C=2, kernel=kernel.replace("polynomial", "poly"), gamma=0.1, coef0=1, tol=1e-3,
        class_weight="balanced", decision_function_shape="ovo",
    ).fit(rows, labels)  # fmt: skip
    pairs = oracle.decision_function(queries).reshape(len(queries), -1) * (
        -1 if classes == 2 else 1
    )
    margins = np.zeros((len(queries), classes, classes))
    first, second = np.triu_indices(classes, 1)
    margins[:, first, second] = pairs
    margins[:, second, first] = -pairs
    least = (margins + np.diag([np.inf] * classes)).min(axis=2)
    scores = {
        "sum": margins.sum(axis=2),
        "least": least,
        "votes": (margins > 0).sum(axis=2) + np.tanh(least) / 2,
    }[decision]
    scores -= scores.mean(axis=1, keepdims=True)
    assert np.corrcoef((odds - odds.mean(1, keepdims=True)).ravel(), scores.ravel())[0, 1] > 0.9999


def test_rows_beyond_one_gram_matrix_are_all_learned_from_in_parts(monkeypatch):
    rows, labels, queries, _ = blobs(3, count=300, spread=3)
    labels[0] = 3
    settings, sizes, fit = SvmSettings(c=2, gamma=0.2), [], SVC.fit
    whole = Svm(*fit_svm(settings, rows, labels, np.arange(300)), 5).predict_proba(queries)
    monkeypatch.setattr(svm, "MAX_ROWS", 100)
    monkeypatch.setattr(SVC, "fit", lambda own, x, y: sizes.append(len(x)) or fit(own, x, y))

    parts = Svm(*fit_svm(settings, rows, labels, np.arange(300)), 5).predict_proba(queries)

    assert max(sizes) <= 100 + 4
    assert sum(sizes[-3:]) == 300 + 2  # The one row of the last class is in each part.
    assert np.mean(parts.argmax(axis=1) == whole.argmax(axis=1)) > 0.95


def test_calibration_recovers_the_factor_that_made_the_labels():
    random = np.random.default_rng(0)
    scores = random.normal(size=(5000, 4))
    classes = (softmax(2.5 * scores, axis=1).cumsum(axis=1) < random.random((5000, 1))).sum(axis=1)
    assert calibrate(scores, classes)[0] == pytest.approx(2.5, rel=0.07)


def test_a_few_right_answers_do_not_prove_certainty():
    classes = np.array([0, 1, 0, 1])
    scores = np.eye(2)[classes]
    assert softmax(calibrate(scores, classes)[0] * scores[0]).max() == pytest.approx(
        5 / 6, abs=0.01
    )


def test_folds_keep_groups_whole_and_spread_each_class():
    classes, groups = np.repeat([0, 1], 20), np.arange(40) // 2
    folds = deal_folds(classes, groups, 5)
    assert (folds[::2] == folds[1::2]).all()
    assert [np.bincount(classes[folds == fold]).tolist() for fold in range(5)] == [[4, 4]] * 5


@pytest.mark.parametrize(("kind", "expected"), [("standard", (1, 0)), ("range", (1, 0.5))])
def test_constant_and_missing_features_do_no_harm(kind, expected):
    training = np.array([[0, 1, np.nan], [4, 1, np.nan]], np.float32)
    scaled = scale(np.array([[4, 9, 9], [np.nan] * 3], np.float32), fit_scaling(training, kind))
    assert scaled.tolist() == [[expected[0], 0, 0], [expected[1], 0, 0]]
