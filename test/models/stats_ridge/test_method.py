import dataclasses
import pickle

import acting
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn import linear_model
from sklearn.utils.class_weight import compute_sample_weight

from emotion_perception.errors import ModelError
from emotion_perception.models.file import load_model
from emotion_perception.models.learning.selection import softmax
from emotion_perception.models.registry import find_method
from emotion_perception.models.stats_ridge.confidence import fit_confidence, probabilities
from emotion_perception.models.stats_ridge.ridge import Ridge
from emotion_perception.models.stats_ridge.running_bias import RunningBias, fit_running_bias
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.names import JOINT, both
from emotion_perception.study.clips import find_tracks
from emotion_perception.study.dataset import load_dataset
from emotion_perception.study.evaluation import evaluate_method
from emotion_perception.study.fitting import fit


@pytest.fixture(scope="module")
def shipped():
    return load_model("default", "body")


@pytest.fixture(scope="module")
def puppets():
    return fit(find_method("stats_ridge"), acting.examples("body"))


def act(emotion, seed=99):
    return acting.clip("body", emotion, seed).positions


def test_ridge_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    rows, classes = random.normal(size=(90, 8)).astype(np.float32), random.integers(3, size=90)
    weights = Ridge(
        rows, classes, np.arange(90), np.ones(90), np.zeros((1, 8), np.float32)
    ).weights(0.3)
    shares = compute_sample_weight("balanced", classes) / 90
    oracle = linear_model.Ridge(0.3).fit(rows, np.eye(3)[classes] - 1 / 3, shares)
    np.testing.assert_allclose(weights, np.vstack([oracle.coef_.T, oracle.intercept_]), atol=1e-5)


def test_ridge_prefers_the_feature_that_trackers_agree_on():
    classes = np.arange(40) % 2
    rows = np.c_[classes, classes].astype(np.float32)
    weights = Ridge(
        rows, classes, np.arange(40), np.ones(40), np.array([[2, 0]], np.float32)
    ).weights(0.1)
    assert 0 < weights[0, 1] < weights[1, 1] / 20


def test_the_biases_share_is_the_peoples_part_of_the_variance():
    random = np.random.default_rng(0)
    people, classes = np.repeat(np.arange(200), 30), random.integers(4, size=6000)
    labels = np.eye(4)[classes] / np.eye(4).std()
    noise = random.normal(size=(6000, 4))
    biases = random.normal(0, np.sqrt(3), (200, 4))[people]
    assert fit_running_bias(labels + biases + noise, classes, people)[0] == pytest.approx(
        0.75, abs=0.03
    )
    assert fit_running_bias(labels + noise, classes, people)[0] < 0.01


def test_a_running_bias_follows_a_change_of_seat():
    running = RunningBias(1.0, 4.0)
    for bias in [np.array([1.0, -1.0])] * 1000 + [np.array([-1.0, 1.0])] * 1000:
        running.learn(bias, 1.0)
    np.testing.assert_allclose(running.corrected(bias), 0, atol=0.05)


def test_confidence_matches_accuracy_and_keeps_the_leading_label():
    random = np.random.default_rng(0)
    odds = random.normal(0, 0.7, (3000, 5))
    classes = (softmax(odds).cumsum(axis=1) < random.random((3000, 1))).sum(axis=1)
    learned = fit_confidence(odds / 20, np.ones(3000), classes)
    found = np.array([probabilities(row, 1.0, 1.0, **learned) for row in odds / 20])
    np.testing.assert_array_equal(found.argmax(axis=1), odds.argmax(axis=1))
    assert found.max(axis=1).mean() == pytest.approx(np.mean(odds.argmax(1) == classes), abs=0.03)


@pytest.mark.parametrize("emotion", acting.LABELS)
def test_an_emotion_that_lasts_for_minutes_keeps_its_label(puppets, shipped, emotion):
    for model in (puppets, shipped):
        observer, clip = acting.Observer(model), act(emotion)
        first, *_, last = (observer.predict_proba(clip) for _ in range(200))
        assert last.argmax() == first.argmax()


def test_only_final_windows_adapt_and_memory_stays_flat(shipped):
    observer, clip = acting.Observer(shipped), act("angry")
    first = observer.predict_proba(clip, learn=False)
    np.testing.assert_array_equal(observer.predict_proba(clip), first)
    size = len(pickle.dumps(observer))
    for _ in range(50):
        later = observer.predict_proba(clip)
    assert later[first.argmax()] < first.max()
    assert len(pickle.dumps(observer)) == size


@pytest.mark.parametrize(
    "seen",
    [
        lambda clip: clip * 1000,
        lambda clip: clip * 0.6 + 1,
        lambda clip: clip @ Rotation.from_euler("y", 40, degrees=True).as_matrix(),
    ],
    ids=["millimetres", "child", "turned"],
)
def test_size_place_and_heading_change_nothing(shipped, seen):
    clip = act("angry")
    found = acting.predict(shipped, seen(clip).astype(np.float32))
    np.testing.assert_allclose(found, acting.predict(shipped, clip), atol=1e-3)


@pytest.mark.parametrize("emotion", acting.LABELS)
@pytest.mark.parametrize("fps", [5, 15])
def test_a_slow_sensor_gives_close_probabilities(shipped, emotion, fps):
    runs = (find_tracks(acting.acted("body", emotion, fps=rate))[0] for rate in (fps, 30))
    slow, fast = (acting.predict(shipped, run.clip.positions) for run in runs)
    np.testing.assert_allclose(slow, fast, atol=0.1)


@pytest.mark.parametrize(
    "missing",
    [
        ("nose",),
        both("hand"),
        ("hip_center", "spine", *both("hip", "knee", "ankle", "foot")),
        ("elbow_left", "wrist_left", "hand_left"),
        "depth",
    ],
)
def test_it_works_on_what_is_there(puppets, missing):
    for emotion in acting.LABELS:
        clip = act(emotion)
        if missing == "depth":
            clip[..., 2] = 0
        else:
            clip[:, [JOINT[name] for name in missing]] = np.nan
        assert puppets.labels[acting.predict(puppets, clip).argmax()] == emotion


def test_without_shoulders_there_is_no_verdict_and_nothing_to_learn(shipped):
    clip = act("sad")
    clip[:, JOINT["shoulder_left"]] = np.nan
    assert acting.predict(shipped, clip) is None
    examples = acting.examples("body")
    blind = dataclasses.replace(examples, clips=[Clip("body", clip)] * len(examples.clips))
    with pytest.raises(ModelError, match="shows enough of a body"):
        find_method("stats_ridge").fit(blind)


def test_a_kick_takes_the_confidence_out_of_the_same_upper_body(puppets):
    calm = act("angry")
    legs = [JOINT[name] for name in both("knee", "ankle", "foot")]
    kicking = calm.copy()
    for frame, share in zip(kicking, np.sin(np.linspace(0, np.pi, len(calm))), strict=True):
        frame[legs] = puppet.placed(puppet.body(legs_forward_deg=(110 * share, 0)))[legs]
    assert acting.predict(puppets, calm).max() > 0.8
    assert acting.predict(puppets, kicking).max() < 0.6


def test_arrays_that_would_divide_by_zero_are_refused(puppets):
    with pytest.raises(ModelError, match="positive"):
        puppets.method.predictor("body", puppets.arrays | {"usual": np.zeros(3)})


def test_real_strangers_are_read_at_twice_chance_and_calibrated(data):
    dataset = load_dataset(data / "body-mpi" / "manifest.csv")
    figures = evaluate_method(dataset, find_method("stats_ridge"))
    assert figures["balanced_accuracy"] > 0.31
    assert figures["calibration_error"] < 0.08
