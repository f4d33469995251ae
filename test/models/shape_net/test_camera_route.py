"""`shape_net` on faces that carry the camera tracker's embedding."""

import csv
import dataclasses

import numpy as np
import pytest

pytest.importorskip("ai_edge_litert")

from emotion_perception.errors import ModelError
from emotion_perception.features.speech import lip_gaps
from emotion_perception.models.file import load_model, save_model
from emotion_perception.models.registry import find_method
from emotion_perception.pipeline.evidence import verdict_of
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.points.clip import Clip, concatenate
from emotion_perception.points.frames import Frame, TrackedPoints, span_ns
from emotion_perception.points.layouts import FACE_MESH, HRI_FACE_DETECT
from emotion_perception.points.naming import named_points
from emotion_perception.points.puppet import in_layout
from emotion_perception.recordings import ReadOptions, open_recording
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Dataset, Take, load_dataset
from emotion_perception.study.evaluation import evaluate_models
from emotion_perception.study.fitting import examples_of, fit


@pytest.fixture(scope="module")
def model():
    return load_model("default", "face")


@pytest.fixture(scope="module")
def stills(data, tmp_path_factory):
    """Sixty validation faces of each of four labels."""
    folder = data / "face-fer2013"
    with (folder / "validation_ferplus.csv").open() as file:
        rows = list(csv.DictReader(file))
    lines = ["path,label"]
    for label in ("angry", "happy", "neutral", "surprised"):
        lines += [f"{folder / r['path']},{label}" for r in rows if r["label"] == label][:60]
    (manifest := tmp_path_factory.mktemp("stills") / "faces.csv").write_text("\n".join(lines))
    dataset = load_dataset(manifest, ReadOptions(crops=True, cache_mb=0), Batch(1))
    return Dataset(manifest, [take for take in dataset.takes if take.clips])


def faces(stills, label):
    return [take.clips["face"] for take in stills.takes if take.row.label == label]


def label_of(model, clip, adaptation=None):
    return verdict_of(model, model.predictor.predict_proba(clip, adaptation, learn=False)).label()


def without_embeddings(dataset):
    takes = [Take(t.row, {"face": Clip("face", t.clips["face"].positions)}) for t in dataset.takes]
    return Dataset(dataset.path, takes)


def last_emotion(model, clips):
    """Hold each face for four seconds, before the whole pipeline."""
    shown, pipeline, emotions = (
        [clip for clip in clips for _ in range(60)],
        Pipeline({"face": model}),
        [],
    )
    for number, clip in enumerate(shown):
        positions = in_layout(clip.positions[0], FACE_MESH)
        face = TrackedPoints("a", FACE_MESH, "relative", positions, embedding=clip.embeddings[0])
        emotions += pipeline.step(Frame("face", span_ns(number), (face,)))
    return emotions[-1]


def test_pixels_are_read_better_than_points_alone(model, stills):
    both, points = (
        evaluate_models(each, {"face": model}) for each in (stills, without_embeddings(stills))
    )
    assert both["accuracy"] > max(0.85, points["accuracy"] + 0.05)
    assert both["named_accuracy"] > 0.92


@pytest.mark.parametrize("label", ["happy", "neutral"])
def test_the_same_face_reads_the_same_whatever_came_before(model, stills, label):
    face = faces(stills, label)[0]
    earlier = [faces(stills, other)[1] for other in ("neutral", "angry", "happy")]
    alone, later = last_emotion(model, [face]), last_emotion(model, [*earlier, face])
    assert later.label == alone.label == label
    np.testing.assert_allclose(later.probabilities, alone.probabilities, atol=1e-3)


def test_a_fixed_baseline_makes_a_stern_resting_face_neutral(model, stills):
    stern = [face for face in faces(stills, "angry") if label_of(model, face) == "angry"][:20]
    camera, points = (
        [label_of(model, face, model.predictor.fit_baseline(face)) for face in route]
        for route in (stern, [Clip("face", face.positions) for face in stern])
    )
    assert camera.count("neutral") > 15
    assert set(points) <= {"neutral", "unknown"}


def test_a_smile_still_shows_against_a_baseline(model, stills):
    pairs = list(zip(faces(stills, "neutral"), faces(stills, "happy"), strict=False))
    labels = [label_of(model, smile, model.predictor.fit_baseline(rest)) for rest, smile in pairs]
    assert labels.count("happy") > 0.7 * len(labels)


def test_a_mouth_that_opens_three_times_a_second_is_no_gasp(model, stills):
    rest = next(face for face in faces(stills, "neutral") if lip_gaps(face.positions)[0] < 0.02)
    gasps = [face for face in faces(stills, "surprised") if lip_gaps(face.positions)[0] > 0.15]
    gasps = [face for face in gasps if label_of(model, face) == "surprised"]
    named = []
    for gasp in gasps:
        stream = model.predictor.stream()
        stream.update(concatenate([rest, rest, gasp, gasp, gasp] * 6))
        named.append(verdict_of(model, stream.predict_proba()).label())
    assert len(gasps) > 10
    assert named.count("surprised") < 0.2 * len(gasps)


def test_a_face_that_cannot_be_seen_well_is_unknown(model, stills):
    for face in faces(stills, "happy"):
        hidden = face.embeddings.copy()
        hidden[:, 0] = 0.3
        assert label_of(model, dataclasses.replace(face, embeddings=hidden)) == "unknown"


def test_an_embedding_of_another_size_is_ignored(model, stills):
    face, predict = faces(stills, "happy")[0], model.predictor.predict_proba
    foreign = dataclasses.replace(face, embeddings=np.ones((1, 8), np.float32))
    np.testing.assert_array_equal(predict(foreign), predict(Clip("face", face.positions)))


def test_users_train_their_own_classes_on_the_embedding(stills, tmp_path):
    names = {"angry": "no", "happy": "yes", "neutral": "no", "surprised": "yes"}
    takes = [
        Take(dataclasses.replace(t.row, label=names[t.row.label]), t.clips) for t in stills.takes
    ]
    few, others = (Dataset(stills.path, part) for part in (takes[::4], takes[1::4] + takes[2::4]))
    method = find_method("shape_net", {"width": 16})
    save_model(fit(method, examples_of(few, "face")), tmp_path / "own.npz")
    own = {"face": load_model(tmp_path / "own.npz")}
    both, points = (
        evaluate_models(d, own)["accuracy"] for d in (others, without_embeddings(others))
    )
    assert both > max(points, 0.8)


def test_happy_needs_more_confidence_than_neutral(model):
    def named(label):
        return verdict_of(model, np.where(np.array(model.labels) == label, 0.58, 0.07)).label()

    assert (named("neutral"), named("happy")) == ("neutral", "unknown")


@pytest.mark.parametrize("key", ["embedding.layer", "embedding.rest", "mouth.logits", "mesh.rest"])
def test_arrays_that_do_not_fit_are_refused(model, key, tmp_path):
    arrays = model.arrays | {key: model.arrays[key][1:]}
    save_model(dataclasses.replace(model, arrays=arrays), tmp_path / "m.npz")
    with pytest.raises(ModelError, match="wrong shape"):
        load_model(tmp_path / "m.npz")


def test_neutral_faces_are_named_from_the_points_of_hri_face_detect(model, stills):
    # Which point of Face Mesh it publishes at each index, for those that our layout reads.
    picks = dict(enumerate((70, 63, 105, 66, 107, 336, 296, 334, 293, 300), 17))
    picks |= dict(enumerate((61, 40, 37, 0, 267, 270, 291, 91, 84, 17, 314, 321, 62), 48))
    picks |= {4: 215, 8: 175, 12: 435, 29: 4, 33: 94, 36: 130, 45: 359, 64: 292}
    labels = []
    for take in [take for take in stills.takes if take.row.label == "neutral"][:30]:
        (frame,) = open_recording(take.row.path, ReadOptions(crops=True, cache_mb=0)).frames()
        pixels = np.full((70, 3), np.nan, np.float32)
        pixels[[*picks]] = frame.people[0].positions[[*picks.values()]] * (3, 3, 0) // 1
        named = named_points(TrackedPoints("a", HRI_FACE_DETECT, "image", pixels))
        labels.append(label_of(model, Clip("face", named[None], "image")))
    assert labels.count("neutral") > 15
