import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from emotion_perception.models.sss_knn.neighbours import (
    Neighbours,
    NeighbourSettings,
    fit_neighbours,
)


@given(st.integers(1, 6), st.sampled_from([2, 60]), st.integers(0, 20))
def test_the_distances_are_those_to_scikit_learns_neighbours(k, features, seed):
    random = np.random.default_rng(seed)
    rows = (random.normal(size=(220, features)) * 0.9 ** np.arange(features)).astype(np.float32)
    rows, queries, classes = rows[:200], rows[200:], random.integers(3, size=200)
    arrays = {"rows": rows, "classes": classes, "factor": np.ones(1)}
    distances = Neighbours(NeighbourSettings(k, "plain"), arrays, features).distances(queries, k)
    for label in range(3):
        own = np.flatnonzero(classes == label)
        expected, _ = NearestNeighbors(n_neighbors=k).fit(rows[own]).kneighbors(queries)
        np.testing.assert_allclose(distances[:, label], expected, atol=2e-3)


def test_one_neighbour_picks_its_class_with_graded_and_honest_probabilities():
    points, classes = make_blobs(6000, 5, centers=3, cluster_std=8, random_state=0)
    (rows, queries), (labels, truth) = np.split(np.float32(points / 5), 2), np.split(classes, 2)
    settings, arrays = fit_neighbours(NeighbourSettings(1, "plain"), rows, labels, np.arange(3000))
    probabilities = Neighbours(settings, arrays, 5).predict_proba(queries)
    guesses, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    np.testing.assert_array_equal(
        guesses, KNeighborsClassifier(1).fit(rows, labels).predict(queries)
    )
    assert len(np.unique(confidence)) > 500
    assert confidence.mean() == pytest.approx((guesses == truth).mean(), abs=0.05)


def test_a_learned_distance_ignores_what_varies_within_the_classes():
    random = np.random.default_rng(0)
    labels = np.arange(400) % 2
    rows = np.column_stack([labels + random.normal(0, 0.1, 400), random.normal(0, 1, (400, 30))])
    rows = rows.astype(np.float32)
    accuracy = {}
    for distance in ("plain", "learned"):
        fitted = fit_neighbours(
            NeighbourSettings(1, distance), rows[:200], labels[:200], np.arange(200)
        )
        accuracy[distance] = (
            Neighbours(*fitted, 31).predict_proba(rows[200:]).argmax(1) == labels[200:]
        ).mean()
    assert accuracy["plain"] < 0.8 < 0.95 < accuracy["learned"]
