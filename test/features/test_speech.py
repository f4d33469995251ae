import acting
import numpy as np
import pytest

from emotion_perception.features.speech import SpeechDetector, speaking_frames
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import RATE_HZ
from emotion_perception.points.layouts import FACE_68, FACE_MESH, HRI_FACE_DETECT, KINECT_HD_FACE
from emotion_perception.points.naming import named_points
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import load_dataset

TIMES_S = np.arange(60) / RATE_HZ
SYLLABLES = 0.25 * (1 - np.cos(2 * np.pi * 3 * TIMES_S))
ONCE = np.exp(-np.square((TIMES_S - 2) / 0.4))


def acted(action, strengths):
    return Clip("face", np.array([puppet.placed(puppet.face(**{action: s})) for s in strengths]))


@pytest.mark.parametrize(
    ("layout", "space"),
    [
        (FACE_MESH, "metric"),
        (KINECT_HD_FACE, "metric"),
        (FACE_68, "image"),
        (HRI_FACE_DETECT, "image"),
    ],
)
def test_syllables_are_heard_within_a_second_in_any_layout(layout, space):
    frames = acted("gape", SYLLABLES).positions * np.float32(
        (900, 900, 0) if space == "image" else 1
    )
    named = [named_points(acting.person(f, "face", layout=layout, space=space)) for f in frames]
    assert speaking_frames(Clip("face", np.array(named), space))[15:].all()


@pytest.mark.parametrize("action", ["gape", "smile"])
def test_one_gasp_or_smile_is_not_speech(action):
    assert not speaking_frames(acted(action, ONCE)).any()


def test_speech_ends_soon_after_the_lips_stop():
    speaking = speaking_frames(acted("gape", SYLLABLES * (TIMES_S < 2)))
    assert speaking[29]
    assert not speaking[50:].any()


def test_a_jittery_tracker_is_seldom_taken_for_speech():
    still = acted("gape", np.zeros(600)).positions
    jitter = np.random.default_rng(0).normal(0, 0.002, still.shape).astype(np.float32)
    assert speaking_frames(Clip("face", still + jitter)).mean() < 0.05


def test_nothing_is_known_of_a_glimpse_or_of_unseen_lips():
    detector, talk = SpeechDetector(), acted("gape", SYLLABLES)
    detector.update(talk[:3])
    assert detector.speaking is None
    detector.update(talk[3:])
    assert detector.speaking is True
    detector.update(Clip("face", talk.positions[:1] * np.nan))
    assert detector.speaking is None


def test_real_actors_are_heard_and_not_before_they_begin(data):
    actors = load_dataset(data / "face-ravdess" / "manifest.csv", batch=Batch(1))
    flags = [speaking_frames(take.clips["face"]) for take in actors.takes]
    assert np.mean([each.any() for each in flags]) > 0.95
    # Their recordings start with about a second of silence.
    assert np.mean([each[:12].any() for each in flags]) < 0.1
