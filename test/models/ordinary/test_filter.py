import dataclasses

import acting
import numpy as np
import pytest

from emotion_perception.cli.main import main
from emotion_perception.errors import ModelError
from emotion_perception.models.file import load_model, save_model
from emotion_perception.models.ordinary.composites import with_build, with_posture
from emotion_perception.models.registry import find_method
from emotion_perception.pipeline.evidence import verdict_of
from emotion_perception.pipeline.fusion import Verdict, fuse
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.names import JOINT, both
from emotion_perception.recordings import write_recording
from emotion_perception.study.fitting import fit, with_filter


@pytest.fixture(scope="module", params=["stats_ridge", "dtw_svm"])
def model(request, tmp_path_factory):
    path, examples = tmp_path_factory.mktemp("filtered") / "body.npz", acting.examples("body")
    save_model(
        with_filter(fit(find_method(request.param), examples), examples, acting.wavers(path)), path
    )
    return load_model(path)


def verdict(model, clip):
    return verdict_of(model, model.predictor.predict_proba(clip))


def test_any_method_learns_to_say_unknown_of_a_strangers_wave(model):
    unfiltered = verdict(dataclasses.replace(model, ordinary_filter={}), acting.waving(99))
    assert verdict(model, acting.waving(99)).label() == "unknown"
    assert verdict(model, acting.waving(99)).top()[1] < 0.34 < 0.4 < unfiltered.top()[1]
    assert verdict(model, acting.waving(99)).top()[0] == unfiltered.top()[0]


@pytest.mark.parametrize("emotion", acting.LABELS)
def test_the_emotions_are_still_named(model, emotion):
    assert verdict(model, acting.clip("body", emotion, 99)).label() == emotion


def cartwheel():
    angles = np.random.default_rng(0).uniform(-170, 170, (8, 4)).repeat(5, axis=0)
    return acting.filmed(
        [puppet.body(lean_deg=a, nod_deg=b, arms_out_deg=c, elbows_deg=d) for a, b, c, d in angles]
    )


def flat():
    return Clip("body", acting.clip("body", "happy").positions * np.float32((1, 1, 0)), "image")


def without_wrists():
    clip = acting.clip("body", "sad")
    clip.positions[:, [JOINT[name] for name in both("wrist", "hand")]] = np.nan
    return clip


@pytest.mark.parametrize("clip", [lambda: acting.waving(99), cartwheel, flat, without_wrists])
def test_what_it_cannot_vouch_for_leaves_a_face_alone(model, clip):
    face = Verdict(acting.LABELS, [0.3, 0.4, 0.3], 0.7, decisive=True)
    assert fuse([verdict(model, clip()), face]) is face


def test_ordinary_movement_teaches_nothing_of_a_persons_bias():
    predictor, clip = load_model("default", "body").predictor, acting.clip("body", "sad")
    adaptation = predictor.new_adaptation()
    for seed in range(5):
        predictor.predict_proba(acting.waving(seed), adaptation)
    found = predictor.predict_proba(clip, adaptation)
    np.testing.assert_array_equal(found, predictor.predict_proba(clip))


def test_one_ordinary_person_cannot_show_how_strangers_fare(model, tmp_path):
    with pytest.raises(ModelError, match="two people or more"):
        with_filter(model, acting.examples("body"), acting.wavers(tmp_path, "a"))


@pytest.mark.parametrize("damage", [{"weights": np.zeros(3)}, {"ood_limit": np.zeros(1)}])
def test_a_damaged_filter_is_refused(model, tmp_path, damage):
    damaged = dataclasses.replace(model, ordinary_filter=model.ordinary_filter | damage)
    save_model(damaged, tmp_path / "damaged.npz")
    with pytest.raises(ModelError, match=next(iter(damage))):
        load_model(tmp_path / "damaged.npz")


def test_a_hanging_arm_takes_the_hosts_rest_and_a_raised_one_stays_raised():
    body = np.array([puppet.body(arms_out_deg=(0, 150), elbows_deg=0)] * 5)
    host = np.array([puppet.body(arms_out_deg=0, elbows_deg=90)] * 2)
    left, right = JOINT["wrist_left"], JOINT["wrist_right"]
    seated = with_posture(body, host)[-1]
    np.testing.assert_allclose(seated[[left, right]], [host[0, left], body[0, right]], atol=1e-5)


def test_a_body_in_a_donors_build_is_the_donor_in_that_pose():
    body, joints = np.array([puppet.body(elbows_deg=70)] * 3), slice(JOINT["shoulder_center"], 12)
    rebuilt = with_build(body, 1.2 * np.array([puppet.body()]))
    np.testing.assert_allclose(rebuilt[:, joints], 1.2 * body[:, joints], atol=1e-5)


def test_the_train_command_takes_a_manifest_of_ordinary_movement(body_study, tmp_path):
    def wave(time_s):
        return puppet.body(arms_out_deg=(8, 120 + 25 * np.sin(9 * time_s)))

    for seed in range(3):
        write_recording(tmp_path / f"{seed}.csv", acting.frames(wave, 3, noise_m=0.003, seed=seed))
    (ordinary := tmp_path / "ordinary.csv").write_text("path\n0.csv\n1.csv\n2.csv\n")
    output = tmp_path / "body.npz"
    options = ["--method", "stats_ridge", "--no-measure", "--jobs", "1", "-o", str(output)]

    assert main(["train", str(body_study), "--ordinary", str(ordinary), *options]) == 0
    assert verdict(load_model(output), acting.waving(99)).top()[1] < 0.34
