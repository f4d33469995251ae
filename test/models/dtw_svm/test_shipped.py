import shutil

import pytest

from emotion_perception.errors import ModelError
from emotion_perception.models.archive import model_path
from emotion_perception.models.file import load_model, load_models
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.describing import describe


def test_dtw_svm_names_a_small_body_model_that_knows_ordinary_movement():
    model = load_models(body="dtw_svm", face="none")["body"]
    assert (model.method.name, model.labels) == ("dtw_svm", load_model("default", "body").labels)
    assert model.ordinary_filter
    assert model_path("dtw_svm").stat().st_size < 1e6
    assert describe("dtw_svm", ReadOptions())[0]["card"]["accuracy"]["split"] == "person"
    with pytest.raises(ModelError, match="a body model, but a face model is needed"):
        load_models(body="none", face="dtw_svm")


def test_a_users_own_file_of_that_name_comes_first(body_model, tmp_path, monkeypatch):
    shutil.copy(body_model, tmp_path / "dtw_svm")
    monkeypatch.chdir(tmp_path)
    assert load_model("dtw_svm").labels == ("angry", "happy", "sad")
