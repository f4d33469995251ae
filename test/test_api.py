import re
import shutil
from pathlib import Path

import acting
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import make_pipeline

import emotion_perception as ep


def test_the_manuals_examples_run(body_study, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(body_study.parent, tmp_path / "study"))
    page = (Path(__file__).parents[1] / "docs/python.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert ep.load_model("lab.npz").card == names["model"].card
    assert all(f"`{name}" in page for name in ep.__all__)


def test_annotate_is_the_pipeline_over_the_recording(face_model):
    model = ep.load_model(face_model)
    records = ep.annotate("demo", body_model="none", face_model=model)
    emotions = list(ep.Pipeline({"face": model}).run(ep.open_recording("demo").frames()))
    assert [record["label"] for record in records] == [emotion.label for emotion in emotions]
    assert {"happy", "sad", "angry"} <= {record["label"] for record in records}


def test_stepping_and_finishing_is_running():
    frames, pipeline = list(ep.open_recording("demo").frames())[:600], ep.Pipeline()

    stepped = [emotion for frame in frames for emotion in pipeline.step(frame)]
    last = pipeline.finish()

    assert repr(stepped + last) == repr(list(ep.Pipeline().run(frames)))
    assert not last[-1].tracked
    assert pipeline.finish() == []


def test_annotate_takes_the_classifiers_settings():
    assert {record["label"] for record in ep.annotate("demo", min_confidence=1)} == {"unknown"}


def test_a_trained_model_classifies_and_is_scored(face_study):
    model = ep.train(face_study, "sss_knn", measure=False, k=1)
    assert [row["label"] for row in ep.classify(face_study, model)[:3]] == list(acting.LABELS)
    assert ep.evaluate(face_study, model=model)["accuracy"] == 1


@pytest.mark.parametrize("modality", ["body", "face"])
@pytest.mark.parametrize(
    ("features", "grid"),
    [
        (ep.AlignedFeatures, {"alignedfeatures__steps": [1, 2]}),
        (ep.SssFeatures, {"sssfeatures__templates": [2, 3]}),
    ],
)
def test_the_papers_features_can_be_tuned_in_a_scikit_learn_pipeline(modality, features, grid):
    examples = acting.examples(modality)
    clips = [clip.positions for clip in examples.clips]
    search = GridSearchCV(
        make_pipeline(features(), LogisticRegression()), grid, cv=LeaveOneGroupOut()
    )
    assert search.fit(clips, examples.classes, groups=examples.people).best_score_ == 1


def test_mistakes_raise_our_error(tmp_path, face_model, body_study):
    (tmp_path / "rows.csv").write_text("path,label\nabsent.csv,sad\n")
    for cause, call in {
        "absent.csv: no such file": lambda: ep.classify(tmp_path / "rows.csv"),
        "a body model is needed": lambda: ep.annotate("demo", body_model=ep.load_model(face_model)),
        "no setting is named 'rate'": lambda: ep.open_recording("demo", rate=3),
        "either a model, or a method": lambda: ep.evaluate(body_study, split="clip"),
        "named points": lambda: ep.SssFeatures().fit([np.zeros((9, 25, 3))]),
    }.items():
        with pytest.raises(ep.EmotionPerceptionError, match=cause):
            call()
