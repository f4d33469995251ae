"""The method, and the shipped face model that is made with it."""

import dataclasses
import pickle

import acting
import numpy as np
import pytest

from emotion_perception.errors import ModelError
from emotion_perception.models.archive import DEFAULT_FOLDER
from emotion_perception.models.file import load_model, save_model
from emotion_perception.models.registry import find_method
from emotion_perception.pipeline.evidence import verdict_of
from emotion_perception.points import demo, puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import frame_count
from emotion_perception.points.layouts import FACE_68, FACE_MESH, FACE_MESH_IRIS, KINECT_HD_FACE
from emotion_perception.points.names import FACE_POINTS
from emotion_perception.points.naming import named_points
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import load_dataset
from emotion_perception.study.evaluation import evaluate_models
from emotion_perception.study.fitting import fit


@pytest.fixture(scope="module")
def model():
    return load_model("default", "face")


@pytest.fixture(scope="module")
def actors(data):
    return load_dataset(data / "face-ravdess" / "manifest.csv", batch=Batch(1))


def face(emotion):
    return puppet.placed(puppet.face() if emotion == "neutral" else demo.act(emotion, 2.0)[1])


def watch(observer, frame, seconds):
    """The verdicts, at 5 Hz, on a face that is held with a tracker's jitter."""
    random, verdicts = np.random.default_rng(0), []
    for _ in range(round(seconds * 5)):
        jitter = random.normal(0, 0.0003, (frame_count(0.2), *frame.shape))
        observer.update((frame + jitter).astype(np.float32))
        verdicts.append(observer.stream.predict_proba())
    return np.array(verdicts)


def named(model, probabilities):
    return verdict_of(model, probabilities).label()


def test_the_shipped_model_is_small_and_says_how_good_it_is(model):
    assert (DEFAULT_FOLDER / "face.npz").stat().st_size < 6e6
    assert " ".join(model.labels) == "angry disgusted happy neutral sad scared surprised"
    assert model.card["accuracy"]["named_accuracy"] >= 0.93
    assert model.card["accuracy"]["min_confidence"] == model.min_confidence


@pytest.mark.parametrize("emotion", [*demo.ACTS, "neutral"])
@pytest.mark.parametrize(
    ("layout", "space"),
    [
        (FACE_MESH, "metric"),
        (FACE_MESH_IRIS, "relative"),
        (FACE_68, "metric"),
        (FACE_68, "image"),
        (KINECT_HD_FACE, "metric"),
    ],
)
def test_one_model_reads_every_layout(model, emotion, layout, space):
    points = face(emotion) * np.float32((900, 900, 0) if space == "image" else 1)
    clip = named_points(acting.person(points, "face", layout=layout, space=space))[None]
    assert model.labels[acting.predict(model, clip).argmax()] == emotion


def test_the_demo_shows_each_of_its_acts(model):
    observer = acting.Observer(model)
    for emotion in demo.ACTS:
        watch(observer, face("neutral"), 1)
        assert named(model, watch(observer, face(emotion), 2)[-5:].mean(axis=0)) == emotion


def test_half_a_face_is_read_but_a_few_points_are_not(model):
    half, few = face("happy"), face("happy")
    half[[name.endswith("_left") for name in FACE_POINTS]] = np.nan
    few[5:] = np.nan
    assert named(model, acting.predict(model, half[None])) == "happy"
    assert acting.predict(model, few[None]) is None
    assert acting.predict(model, few[None] * np.nan) is None


def test_shapes_unlike_any_face_get_no_label(model):
    random = np.random.default_rng(0)
    for _ in range(100):
        cloud = random.normal(size=(len(FACE_POINTS), 3)).astype(np.float32)
        scrambled = face("happy")
        scrambled[:30] = random.permutation(scrambled[:30])
        for junk in (cloud, scrambled):
            assert acting.predict(model, junk[None]).max() < 0.2


def test_a_glitch_teaches_nothing_about_the_person(model):
    observer = acting.Observer(model)
    observer.predict_proba(
        np.random.default_rng(0).normal(size=(90, len(FACE_POINTS), 3)).astype(np.float32)
    )
    clip = face("sad")[None]
    np.testing.assert_array_equal(observer.predict_proba(clip), acting.predict(model, clip))


@pytest.mark.parametrize("emotion", demo.ACTS)
@pytest.mark.parametrize("rest_s", [0, 5])
def test_an_expression_held_for_a_minute_does_not_fade(model, emotion, rest_s):
    observer = acting.Observer(model)
    watch(observer, face("neutral"), rest_s)
    held = watch(observer, face(emotion), 60)
    assert model.labels[held[-5:].mean(axis=0).argmax()] == emotion
    confidence = held[:, model.labels.index(emotion)]
    assert confidence[-5:].mean() > 0.8 * confidence[:5].mean()


@pytest.mark.parametrize("smile_s", [3, 60])
def test_someone_who_arrives_smiling_looks_neutral_once_they_stop(model, smile_s):
    observer = acting.Observer(model)
    watch(observer, face("happy"), smile_s)
    after = watch(observer, face("neutral"), 20)
    assert {model.labels[verdict.argmax()] for verdict in after} == {"neutral"}


def test_a_minute_of_talk_does_not_wear_a_faint_smile_away(model):
    # Five syllables a second. Each second is louder or softer, and smiles more or less.
    seconds = np.random.default_rng(0).uniform((0.2, 0.1), (0.4, 0.9), (60, 2))
    talk = np.array(
        [
            puppet.placed(puppet.face(smile=smile, gape=loudness * opening))
            for smile, loudness in seconds
            for opening in [0, 0.3, 0.8, 1, 0.8, 0.3] * 5
        ]
    )
    observer, last, happy = acting.Observer(model), talk[-300:], model.labels.index("happy")
    observer.update(talk)
    fresh = acting.Observer(model).predict_proba(last, learn=False)[happy]
    assert observer.predict_proba(last, learn=False)[happy] > 0.95 * fresh > 0.5


def test_a_face_that_droops_by_nature_is_learned(model):
    droop = 0.7 * (face("sad") - face("neutral"))
    observer, sad = acting.Observer(model), model.labels.index("sad")
    before = watch(observer, face("neutral") + droop, 3)[-1]
    for emotion in demo.ACTS:
        watch(observer, face(emotion) + droop, 3)
    assert watch(observer, face("neutral") + droop, 1)[-1, sad] < before[sad] - 0.1


def test_memory_stays_flat(model):
    baseline = acting.Observer(model).adaptation.shapes[-1]
    random, sizes = np.random.default_rng(0), set()
    for _ in range(5):
        baseline.update(random.normal(size=(100, len(baseline.offset))).astype(np.float32))
        sizes.add(len(pickle.dumps(baseline)))
    assert len(sizes) == 1


def test_a_clip_that_will_come_again_is_not_learned_from(model):
    observer = acting.Observer(model)
    for emotion in demo.ACTS:
        observer.predict_proba(face(emotion)[None], learn=False)
    clip = face("neutral")[None]
    np.testing.assert_array_equal(observer.predict_proba(clip), acting.predict(model, clip))


@pytest.mark.parametrize("name", ["points", "template", "basis", "discriminant", "prior", "layer1"])
def test_arrays_that_do_not_fit_are_refused(model, name, tmp_path):
    key = f"landmarks.{name}"
    wrong = model.arrays[key] + 500 if name == "points" else model.arrays[key][1:]
    save_model(dataclasses.replace(model, arrays=model.arrays | {key: wrong}), tmp_path / "m.npz")
    with pytest.raises(ModelError, match=r"wrong shape|unknown"):
        load_model(tmp_path / "m.npz")


def test_training_says_when_a_label_shows_too_little():
    examples = acting.examples("face")
    clips = [
        clip if label else Clip("face", np.full_like(clip.positions, np.nan))
        for clip, label in zip(examples.clips, examples.classes, strict=True)
    ]
    with pytest.raises(ModelError, match="no clip shows enough"):
        fit(find_method("shape_net"), dataclasses.replace(examples, clips=clips))


def test_real_strangers_are_read_through_another_tracker(model, actors):
    assert evaluate_models(actors, {"face": model}, closed_set=True)["accuracy"] > 0.88


def test_real_people_who_talk_happily_for_a_minute_still_look_happy(model, actors):
    likeliest = []
    for person in actors.people:
        own = [t for t in actors.takes if (t.row.person, t.row.label) == (person, "happy")]
        observer, clips = acting.Observer(model), [take.clips["face"].positions for take in own]
        observer.update(np.concatenate(clips))
        likeliest += [
            model.labels[observer.predict_proba(clip, learn=False).argmax()] for clip in clips
        ]
    assert likeliest.count("happy") > 0.85 * len(likeliest)
