import dataclasses
import functools
import re
import textwrap
from pathlib import Path

import acting
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from emotion_perception.errors import SettingError
from emotion_perception.models.file import load_model, save_model, warm_up
from emotion_perception.models.registry import METHODS, find_method
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.names import JOINT, MODALITIES, NAMED_POINTS
from emotion_perception.study.fitting import fit

every_method = pytest.mark.parametrize("method", METHODS)
either_modality = pytest.mark.parametrize("modality", MODALITIES)


@functools.cache
def trained(method, modality, **settings):
    return fit(find_method(method, settings), acting.examples(modality))


def reads(model, label, seed=99):
    probabilities = acting.predict(model, acting.clip(model.modality, label, seed).positions)
    assert probabilities.sum() == pytest.approx(1)
    return model.labels[probabilities.argmax()]


@every_method
@either_modality
def test_any_method_reads_a_stranger_in_either_modality(method, modality):
    model = trained(method, modality)
    assert tuple(reads(model, label) for label in acting.LABELS) == acting.LABELS


@every_method
@either_modality
def test_a_stream_follows_a_change_of_expression(method, modality):
    model = trained(method, modality)
    observer = acting.Observer(model)
    assert observer.stream.predict_proba() is None
    for label in ("sad", "happy"):
        for _ in range(10):
            for frame in acting.clip(modality, label, 99).positions:
                observer.update(frame[None])
        assert model.labels[observer.stream.predict_proba().argmax()] == label


@every_method
@either_modality
def test_a_saved_model_gives_the_same_probabilities(method, modality, tmp_path):
    model, clip = trained(method, modality), acting.clip(modality, "sad", 99).positions
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model", modality)
    assert (loaded.method, loaded.labels) == (model.method, model.labels)
    np.testing.assert_array_equal(acting.predict(loaded, clip), acting.predict(model, clip))


@every_method
@either_modality
@given(data=st.data())
def test_any_points_give_probabilities_or_nothing(method, modality, data):
    shape = (data.draw(st.integers(1, 5)), len(NAMED_POINTS[modality]), 3)
    numbers = st.floats(-1e6, 1e6, width=32) | st.just(np.nan)
    clip = data.draw(arrays(np.float32, shape, elements=numbers))
    observer = acting.Observer(trained(method, modality))
    observer.update(clip)
    for probabilities in (observer.predict_proba(clip), observer.stream.predict_proba()):
        assert probabilities is None or probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("method", "modality", "settings"),
    [
        ("dtw_svm", "body", {"preset": "paper"}),
        ("dtw_svm", "face", {"groups": "trajectory"}),
        ("sss_knn", "face", {"matching": "forward"}),
        ("dtw_svm", "body", {"preset": "paper_raw"}),
        ("dtw_svm", "body", {"preset": "paper_meta"}),
        ("dtw_svm", "body", {"groups": "posture", "steps": 3}),
        ("sss_knn", "face", {"preset": "paper"}),
        ("sss_knn", "face", {"templates": 2, "k": 3}),
        ("sss_knn", "face", {"classifier": "svm", "kernel": "polynomial"}),
        ("sss_knn", "face", {"points": "brow_inner_left,lid_lower_left,mouth_corner_left,chin"}),
    ],
)
def test_the_papers_settings_and_others_learn(method, modality, settings):
    model = trained(method, modality, **settings)
    assert tuple(reads(model, label) for label in acting.LABELS) == acting.LABELS


@every_method
@either_modality
def test_two_people_with_one_take_of_each_label_are_enough(method, modality):
    examples = acting.examples(modality, people=2, takes=1)
    alone = acting.examples(modality, people=1, takes=1)
    for each in (examples, dataclasses.replace(alone, groups=np.arange(3))):
        assert reads(fit(find_method(method), each), "happy") in acting.LABELS


def test_settings_left_open_are_chosen_and_recorded():
    assert trained("dtw_svm", "body").method.trajectory_weight > 0
    assert trained("dtw_svm", "body", c=0).method.c > 0
    assert trained("sss_knn", "face").method.k > 0


def test_stored_frames_are_capped_and_shared_evenly():
    model = trained("sss_knn", "face", max_frames=60)
    assert np.bincount(model.arrays["classes"]).tolist() == [20, 20, 20]


def test_legs_count_for_people_who_stand_but_not_for_those_who_sit():
    legs = [index for name, index in JOINT.items() if name.startswith(("knee", "ankle", "foot"))]

    def seated(clip):
        positions = clip.positions.copy()
        positions[:, legs] = puppet.placed(puppet.body(legs_forward_deg=90, knees_deg=90))[legs]
        return Clip("body", positions)

    examples, clip = acting.examples("body"), acting.clip("body", "sad", 99)
    sitters = dataclasses.replace(examples, clips=[seated(clip) for clip in examples.clips])
    for model, counts in (
        (trained("dtw_svm", "body"), True),
        (fit(find_method("dtw_svm"), sitters), False),
    ):
        standing, sitting = (acting.predict(model, c.positions) for c in (clip, seated(clip)))
        assert (not np.array_equal(standing, sitting)) == counts
        assert ("knee_left" in model.method.points_used("body")) == counts


@pytest.mark.parametrize(
    ("method", "settings", "cause"),
    [
        ("svm", {}, "unknown method"),
        ("dtw_svm", {"groups": "raw,arms"}, "groups takes raw"),
        ("dtw_svm", {"band": "wide"}, "whole number"),
        ("dtw_svm", {"preset": "fast"}, "paper_raw"),
        ("sss_knn", {"k": -1}, "from 0 to 100"),
        ("sss_knn", {"neighbours": 3}, "no setting is named"),
    ],
)
def test_bad_settings_are_refused_with_the_reason(method, settings, cause):
    with pytest.raises(SettingError, match=cause):
        find_method(method, settings)


def test_the_manuals_own_method_learns_and_reads():
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    names = {"__name__": __name__}
    exec(textwrap.dedent(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1]), names)

    model = fit(names["NearestPose"](), acting.examples("body"))

    warm_up(model)
    for label in model.labels:
        found = acting.predict(model, acting.clip("body", label, seed=99).positions)
        assert model.labels[found.argmax()] == label
