"""`classify`, `evaluate` and `annotate` agree, and adaptation can be turned off or fixed."""

import dataclasses

import acting
import pytest

import emotion_perception as ep
from emotion_perception.errors import SettingError
from emotion_perception.recordings import write_recording
from emotion_perception.study.classifying import classify
from emotion_perception.study.evaluation import evaluate_models


def manifest_of(folder, *paths):
    manifest = folder / "manifest.csv"
    manifest.write_text("path,label\n" + "".join(f"{path},happy\n" for path in paths))
    return manifest


def motionless(modality):
    pose = acting.pose(modality, "happy", 2.0)
    return acting.frames(lambda _: pose, 3, modality, noise_m=acting.NOISE_M[modality])


def test_a_motionless_skeleton_is_not_fused_with_the_face(tmp_path):
    path = tmp_path / "still.csv"
    write_recording(path, acting.merged(motionless("body"), motionless("face")))
    manifest = manifest_of(tmp_path, path)

    assert {row["source"] for row in ep.annotate(path)} == {"face"}
    assert ep.classify(manifest) == ep.classify(manifest, modality="face")


def test_a_motionless_skeleton_alone_is_never_named(tmp_path, body_model):
    path = tmp_path / "still.csv"
    write_recording(path, motionless("body"))
    manifest = manifest_of(tmp_path, path)
    eager = dataclasses.replace(ep.load_model(body_model), min_confidence=0)

    assert ep.annotate(path, body_model=eager) == []
    assert ep.classify(manifest, eager)[0]["label"] == "unknown"
    assert ep.evaluate(manifest, model=eager)["named"] == 0


def test_a_head_and_shoulders_video_is_read_by_its_face_alone(tmp_path, data):
    path = min((data / "video-ordinary/talk").glob("*.mp*"))
    dataset = ep.load_dataset(manifest_of(tmp_path, path))

    assert {row["source"] for row in ep.annotate(path)} == {"face"}
    assert ep.classify(dataset) == ep.classify(dataset, modality="face")


def test_evaluate_names_a_fused_verdict_when_the_robot_would(tmp_path, body_model, face_model):
    path = tmp_path / "both.csv"
    write_recording(path, acting.merged(*(acting.acted(m, "happy") for m in ("body", "face"))))
    dataset = ep.load_dataset(manifest_of(tmp_path, path))
    models = {
        "body": dataclasses.replace(ep.load_model(body_model), min_confidence=1),
        "face": dataclasses.replace(ep.load_model(face_model), min_confidence=0),
    }

    [fused] = classify(dataset, models)
    result = evaluate_models(dataset, models)

    assert 0 < fused.threshold <= fused.top()[1] < 1
    assert (result["min_confidence"], result["named"]) == (fused.threshold, 1)


@pytest.fixture(scope="module")
def forth_and_back(face_study):
    """A study, its rows in reverse, and a model that adapts."""
    dataset = ep.load_dataset(face_study)
    backwards = dataset.subset(range(len(dataset.takes))[::-1])
    return dataset, backwards, ep.train(dataset, "sss_knn", measure=False)


@pytest.mark.parametrize("settings", [{"adapt": False}, {"baseline": "label=sad"}])
def test_without_running_adaptation_the_order_of_rows_changes_nothing(forth_and_back, settings):
    dataset, backwards, model = forth_and_back
    assert ep.classify(dataset, model) != ep.classify(backwards, model)[::-1]
    forth, back = (ep.classify(each, model, **settings) for each in (dataset, backwards))
    assert forth == back[::-1]


def test_a_baseline_corrects_for_the_person(forth_and_back):
    dataset, _, model = forth_and_back
    plain = ep.classify(dataset, model, adapt=False)
    assert ep.classify(dataset, model, baseline="label=sad") != plain


def test_a_baseline_needs_a_row_of_each_person(forth_and_back):
    dataset, _, model = forth_and_back
    with pytest.raises(SettingError, match="has no row of person="):
        ep.evaluate(dataset, model=model, baseline=f"person={dataset.people[0]}")
