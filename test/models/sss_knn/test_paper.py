"""`preset=paper` beside a slow, literal version of Chanthaphan et al.'s steps."""

import functools
import json
from itertools import combinations, pairwise

import acting
import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from emotion_perception.models.file import load_model, save_model
from emotion_perception.models.method import Examples
from emotion_perception.models.registry import find_method
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.names import FACE_POINTS
from emotion_perception.study.fitting import fit

CHAIN = ("lip_upper", "nose_top", "chin", "lip_lower")
"""Points that follow each other along the skeleton."""
TRAINING = 10
CLASSES = np.arange(TRAINING) % 2
FRAMES = np.arange(7)


def method(**settings):
    return find_method("sss_knn", {"preset": "paper", "points": CHAIN, **settings})


@functools.cache
def clips():
    random = np.random.default_rng(0)
    faces = [np.array([puppet.face()] * n) for n in (4, 6, 9, 5, 7, 3, 8, 5, 6, 4, 7, 7, 7, 7)]
    return [puppet.placed(face + random.normal(0, 0.01, face.shape)) for face in faces]


def examples():
    people, training = np.arange(TRAINING) // 2, [Clip("face", c) for c in clips()[:TRAINING]]
    return Examples(training, ("a", "b"), CLASSES, people, people)


def streams(clip):
    """Equations 1 to 3: (pairs, frames)."""
    points = [np.float64(clip[:, FACE_POINTS.index(name)]) for name in CHAIN]
    return [
        np.linalg.norm(points[i] - points[j], axis=1)
        / sum(np.linalg.norm(a - b, axis=1) for a, b in pairwise(points[i : j + 1]))
        for i, j in combinations(range(len(CHAIN)), 2)
    ]


def dtw(x, y):
    """Equations 7 to 10."""
    f = np.full((len(x) + 1, len(y) + 1), np.inf)
    f[0, 0] = 0
    for i, j in np.ndindex(len(x), len(y)):
        f[i + 1, j + 1] = (x[i] - y[j]) ** 2 + min(f[i + 1, j], f[i, j + 1], f[i, j])
    return f[-1, -1]


def templates(instances):
    """Sect. 3.2 (1): sort by distance to the longest, group in five, shift and average."""
    ranked = sorted(instances, key=lambda instance: dtw(max(instances, key=len), instance))
    for cluster in zip(ranked[::2], ranked[1::2], strict=True):
        shifted = np.full((len(cluster), max(map(len, cluster))), np.nan)
        for row, instance in zip(shifted, cluster, strict=True):
            shift = (len(row) - len(instance)) // 2
            row[shift : shift + len(instance)] = instance
        yield np.nanmean(shifted, axis=0)


@functools.cache
def literal_features(matching):
    """Sect. 3.2 (2): from each frame to the optimal ending frame. A (frames, 30) for each clip."""
    rows = zip(*map(streams, clips()[:TRAINING]), strict=True)
    dictionary = [list(templates(instances)) for instances in rows]

    def stretches(stream, t):
        if matching == "forward":
            return [stream[t : end + 1] for end in range(t, len(stream))]
        return [stream[start : t + 1] for start in range(t + 1)]

    return [
        [
            [
                min(dtw(template, stretch) for stretch in stretches(stream, t))
                for stream, row in zip(streams(clip), dictionary, strict=True)
                for template in row
            ]
            for t in range(len(clip))
        ]
        for clip in clips()
    ]


def voters(matching, k):
    rows = literal_features(matching)[:TRAINING]
    labels = np.repeat(CLASSES, list(map(len, rows)))
    return KNeighborsClassifier(k).fit(np.concatenate(rows), labels)


@pytest.mark.parametrize("k", [1, 5])
def test_the_features_and_each_frames_label_are_the_papers(k):
    predictor = fit(method(k=k), examples()).predictor
    for index in range(TRAINING, len(clips())):
        found, expected = predictor.sss.of_clip(clips()[index], FRAMES), literal_features("forward")
        np.testing.assert_allclose(found, expected[index], rtol=1e-3, atol=1e-8)
        labels = predictor.classifier.predict_proba(found).argmax(axis=1)
        assert labels.tolist() == voters("forward", k).predict(expected[index]).tolist()


def test_live_it_matches_backward_against_backward_neighbours_and_its_file_says_so(tmp_path):
    save_model(fit(method(), examples()), tmp_path / "paper.npz")
    with np.load(tmp_path / "paper.npz") as file:
        assert "matches backward" in json.loads(file["header.json"])["note"]
    for index in range(TRAINING, len(clips())):
        observer, labels = acting.Observer(load_model(tmp_path / "paper.npz")), []
        for frame in clips()[index]:
            observer.update(frame[None])
            labels.append(observer.stream.predict_proba().argmax())
        assert labels == voters("backward", 1).predict(literal_features("backward")[index]).tolist()


def test_the_sweep_has_the_papers_ks_and_kernels_and_changes_nothing_else():
    swept = method().sweep("face")
    assert [settings["k"] for settings in swept[:10]] == list(range(1, 11))
    assert [(s["kernel"], s.get("degree")) for s in swept[10:]] == [
        *[("linear", None), ("rbf", None), ("polynomial", 2), ("polynomial", 3)]
    ]
    assert set().union(*swept) == {"classifier", "k", "kernel", "degree"}
