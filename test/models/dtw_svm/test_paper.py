"""The presets beside a slow, literal version of Kiforenko and Kraft's steps."""

import functools

import acting
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from emotion_perception.models.dtw_svm.features import GROUPS, MEMBERS, channels
from emotion_perception.models.dtw_svm.posture import LIMBS, POSTURE_FEATURES, posture_features
from emotion_perception.models.dtw_svm.rotations import ROTATED_JOINTS
from emotion_perception.models.method import Examples
from emotion_perception.models.registry import find_method
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.names import BODY_POINTS, JOINT
from emotion_perception.study.fitting import fit

TRAINING = 12
CLASSES = np.array([0, 0, 1, 2] * 3)


@functools.cache
def clips():
    """Noisy acts of unequal lengths, which dwell so long on their start that a band matters."""
    random, made = np.random.default_rng(0), []
    for index, frames in enumerate([*random.integers(10, 40, 10), 75, 72, 70, 12, 30, 25]):
        times = 3 * np.linspace(0, 1, frames) ** (0.2, 8)[index % 2]
        act = acting.LABELS[CLASSES[index % TRAINING]]
        poses = np.array([acting.pose("body", act, time_s) for time_s in times])
        made.append(puppet.placed(poses + random.normal(0, 0.02, poses.shape)))
    return made


def aligned(series, rotations, longest, metric, band):
    """Sect. 4.2: extend a sequence to the length of the longest, by DTW on its rotations."""
    n, m = len(rotations), len(longest)
    distances, table = cdist(rotations, longest, metric), np.full((n + 1, m + 1), np.inf)
    table[0, 0] = 0

    def before(i, j):
        return min((i - 1, j - 1), (i - 1, j), (i, j - 1), key=table.__getitem__)

    for i, j in np.ndindex(n, m):
        if -band <= j - i <= band + m - n:
            table[i + 1, j + 1] = distances[i, j] + table[before(i + 1, j + 1)]
    matched, (i, j) = [[] for _ in range(m)], (n, m)
    while i:
        matched[j - 1].append(series[i - 1])
        i, j = before(i, j)
    return np.array([np.mean(frames, axis=0) for frames in matched])


def body_openness(frame):
    """The pseudo code of Sect. 4.1, in which x falls outward."""
    result = 0
    for side, sign in (("left", -1), ("right", 1)):
        shoulder, elbow, hand = (
            sign * frame[JOINT[f"{part}_{side}"], 0] for part in ("shoulder", "elbow", "hand")
        )
        if shoulder >= elbow and shoulder >= hand:
            result += 0.5
        elif shoulder >= elbow and shoulder <= hand:
            result += 0.25
    return result


def movement(signals):
    """Table 2's three measures of signals (frames, dimensions), in windows of 20%."""
    frames = len(signals[0])
    half, found = round(0.1 * frames), np.zeros((frames, 3, len(signals)))
    for index, signal in enumerate(np.float64(signals)):
        steps = np.linalg.norm(np.diff(signal, axis=0), axis=1)
        for t in range(frames if steps.any() else 0):
            first, last = max(t - half, 0), min(t + half, frames - 1)
            found[t, :, index] = (
                15 * steps[first:last].mean(),
                steps[first:last].sum() / steps.sum(),
                signal[first : last + 1].var(axis=0).sum() / signal.var(axis=0).sum(),
            )
    return found


@functools.cache
def literal_groups(index):
    longest = channels(max(clips()[:TRAINING], key=len), "body", BODY_POINTS)[0]
    raw, body = channels(clips()[index], "body", BODY_POINTS)
    rotations, points = (
        aligned(series, raw, longest, "euclidean", 50).reshape(len(longest), -1, 3)
        for series in (raw, body)
    )
    posture = posture_features(points, rotations)
    posture[:, POSTURE_FEATURES.index("body_openness")] = list(map(body_openness, points))
    limbs = [
        rotations[:, [ROTATED_JOINTS.index(joint) for joint in joints]].mean(axis=1)
        for joints in LIMBS.values()
    ]
    return {
        "raw": aligned(raw, raw, longest, "cityblock", np.inf),
        "posture": posture,
        "limb_movement": movement(limbs),
        "posture_movement": movement(posture.T[..., None]),
    }


def features(method, index):
    reference = method.reference(channels(c, "body", BODY_POINTS)[0] for c in clips()[:TRAINING])
    return method.features(*channels(clips()[index], "body", BODY_POINTS), reference)


@pytest.mark.parametrize(
    ("preset", "groups", "svm"),
    [
        ("paper_raw", GROUPS[:1], SVC(C=23, kernel="poly", degree=4, gamma=1)),
        ("paper_meta", GROUPS[1:], SVC(C=18, gamma=1e-4)),
        ("paper", GROUPS, SVC(C=18, gamma=1e-4)),
    ],
)
def test_a_preset_gives_the_papers_features_machines_and_labels(preset, groups, svm):
    method, every = find_method("dtw_svm", {"preset": preset}), range(len(clips()))
    rows = np.array(
        [np.concatenate([literal_groups(i)[group] for group in groups], axis=None) for i in every]
    )
    np.testing.assert_allclose([features(method, i) for i in every], rows, rtol=1e-3, atol=1e-4)

    people, training = np.arange(TRAINING) // 4, [Clip("body", c) for c in clips()[:TRAINING]]
    model = fit(method, Examples(training, acting.LABELS, CLASSES, people, people))
    rows = MinMaxScaler().fit(rows[:TRAINING]).transform(rows)
    svm.fit(rows[:TRAINING], CLASSES)
    assert model.arrays["offsets"][np.triu_indices(3, 1)] == pytest.approx(svm.intercept_, abs=0.01)
    assert [acting.predict(model, c).argmax() for c in clips()] == svm.predict(rows).tolist()


@pytest.mark.parametrize(
    ("name", "group", "columns"),
    [
        ("knee_right", "raw", np.s_[:, 42:45]),
        ("body_lean", "posture", np.s_[:, 10]),
        ("limb_smooth_jerk", "limb_movement", np.s_[:, 2]),
        ("posture_rate_of_change", "posture_movement", np.s_[:, 0]),
    ],
)
def test_a_joint_or_a_meta_feature_can_stand_alone(name, group, columns):
    found = features(find_method("dtw_svm", {"preset": "paper", "groups": name}), 3)
    np.testing.assert_allclose(found, literal_groups(3)[group][columns].ravel(), 1e-3, 1e-4)


def test_the_sweep_has_the_papers_40_results_each_with_its_own_svm():
    method = find_method("dtw_svm", {"preset": "paper"})
    swept = [method.updated(settings) for settings in method.sweep("body")]
    assert [each.groups for each in swept] == [*zip(GROUPS), GROUPS[1:], GROUPS, *zip(MEMBERS)]
    assert [each.kernel for each in swept[6:]] == ["polynomial"] * 16 + ["rbf"] * 18
    for place, preset in ((0, "paper_raw"), (4, "paper_meta"), (5, "paper")):
        assert swept[place] == find_method("dtw_svm", {"preset": preset})
