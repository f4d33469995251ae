import os

import acting
import numpy as np
import pytest

import emotion_perception as ep
from emotion_perception.recordings import write_recording
from emotion_perception.study.fingerprints import copy_groups


@pytest.fixture
def study(face_study, tmp_path):
    """The puppets' manifest with more lines. copy.mcap is the most of p1's first take."""
    frames = list(ep.open_recording(face_study.with_name("p1-angry-0.csv")).frames())
    write_recording(tmp_path / "copy.mcap", frames[3:])
    folder = os.path.relpath(face_study.parent, tmp_path)
    own = [f"{folder}/{line}" for line in face_study.read_text().splitlines()[1:]]

    def study(*lines, alone=False):
        rows = ["path,label,person", *([] if alone else own), *lines]
        (tmp_path / "study.csv").write_text("\n".join(rows))
        return tmp_path / "study.csv"

    return study


def test_clips_are_copies_if_half_of_either_is_in_the_other():
    spans = [(0, 100), (10, 20), (98, 110), (200, 210), (200, 210), (300, 300), (300, 300)]
    groups = copy_groups([np.arange(*span, dtype=np.uint64) for span in spans])
    assert groups.tolist() == [0, 0, 1, 2, 2, 3, 4]


@pytest.mark.parametrize("command", [ep.evaluate, ep.train])
def test_one_clip_under_two_people_is_refused_whatever_its_file(study, command):
    with pytest.raises(ep.EmotionPerceptionError, match=r"lines 2 and 20 .* as p1 and as p9"):
        command(study("copy.mcap,angry,p9"), "sss_knn")


def test_a_split_by_clip_holds_copies_out_together(study, caplog):
    # Only its own copies could teach a model to call this face "odd".
    data = study(*["copy.mcap,odd,p1"] * 6)
    assert ep.evaluate(data, "sss_knn", split="clip", k=1)["per_class"]["odd"]["recall"] == 0
    assert "6 rows repeat another's clip" in caplog.text


def test_a_saved_model_knows_its_own_training_rows(study, face_study, tmp_path, caplog):
    ep.save_model(ep.train(face_study, "sss_knn", measure=False), tmp_path / "model.npz")
    write_recording(tmp_path / "new.csv", acting.acted("face", "sad", noise_m=2e-4, seed=99))
    new = ep.evaluate(study("new.csv,sad,p9", alone=True), model=tmp_path / "model.npz")
    assert (new["training_rows"], "learned from" in caplog.text) == (0, False)

    mixed = study("new.csv,sad,p9", "copy.mcap,angry,p9", alone=True)
    result = ep.evaluate(mixed, model=tmp_path / "model.npz")

    assert result["training_rows"] == 1
    assert "learned from 1 of these 2 rows" in result["note"]
    assert result["note"] in caplog.text


def test_a_model_without_fingerprints_is_suspected_by_its_counts(face_study):
    model = ep.train(face_study, "sss_knn", measure=False)
    del model.card["fingerprints"]
    assert "likely from these" in ep.evaluate(face_study, model=model)["note"]


@pytest.mark.parametrize("name", ["body-mpi/manifest.csv", "face-fer2013/train.csv"])
def test_the_shipped_models_know_their_training_data(data, tmp_path, name):
    header, *lines = (data / name).read_text().splitlines()[:4]
    rows = (f"{(data / name).parent}/{line}" for line in lines)
    (tmp_path / "some.csv").write_text("\n".join([header, *rows]))
    result = ep.evaluate(ep.load_dataset(tmp_path / "some.csv", crops=True))
    assert result["training_rows"] == 3
