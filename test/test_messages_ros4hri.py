"""The rules are REP-155's, and those of libhri's listener."""

import math
import re
from types import SimpleNamespace as Plain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from emotion_perception import Pipeline
from emotion_perception.messages.ros4hri import Expressions, Humans, expression_words, ros4hri_id
from emotion_perception.pipeline.results import Cues, HeadPose, Location, People, Person
from emotion_perception.points.demo import demo_frames
from emotion_perception.points.frames import NS_PER_S

WORDS = {"neutral", "happy", "sad", "tired"}
PLACE = Location("camera", (0.5, 0.0, 2.0), True, 7)
FACE_BOX = (0.4, 0.1, 0.5, 0.3)
WEBCAM = Cues(PLACE, (0.2, 0.0, 0.7, 1.2), FACE_BOX, HeadPose(0.3, 0.2, 0.1), True)
FACE_ALONE = WEBCAM._replace(box=FACE_BOX)
SKELETON = Cues(PLACE)


def people(time_s, label="happy", **cues):
    everyone = (Person(i, 0, label, 0, 0.9, (), (), 0.8, 0.5, c) for i, c in cues.items())
    return People(round(time_s * NS_PER_S), "camera", tuple(everyone))


def sent(publications):
    return {
        p.topic.removeprefix("/humans/"): p.fields for p in publications if p.fields is not None
    }


def test_a_person_has_a_face_and_a_body_with_regions_and_an_expression():
    publications = Humans(WORDS).publications(people(1, a=WEBCAM))

    assert sent(publications) == {
        **{f"{kind}/tracked": {"ids": ["a"]} for kind in ("faces", "bodies", "persons")},
        "persons/known": {"ids": ["a"]},
        "persons/a/anonymous": {"data": True},
        "persons/a/face_id": {"data": "a"},
        "persons/a/body_id": {"data": "a"},
        "persons/a/location_confidence": {"data": 1.0},
        "bodies/a/roi": {"xmin": 0.2, "ymin": 0.0, "xmax": 0.7, "ymax": 1.0, "c": 1.0},
        "faces/a/roi": {"xmin": 0.4, "ymin": 0.1, "xmax": 0.5, "ymax": 0.3, "c": 1.0},
        "faces/a/expression": {
            "expression": "happy",
            "confidence": 0.9,
            "valence": 0.8,
            "arousal": 0.5,
        },
    }
    latched = {each.topic.rpartition("/")[2] for each in publications if each.latched}
    assert latched == {"anonymous", "face_id", "body_id"}


def test_only_what_a_sensor_gives_is_sent():
    said = sent(Humans(WORDS).publications(people(1, a=FACE_ALONE, b=SKELETON, c=Cues())))

    assert (said["faces/tracked"], said["bodies/tracked"]) == ({"ids": ["a"]}, {"ids": ["b", "c"]})
    assert [topic for topic in said if topic.endswith(("roi", "expression"))] == [
        "faces/a/roi",
        "faces/a/expression",
    ]
    assert said["persons/a/body_id"] == said["persons/b/face_id"] == {"data": ""}
    assert said["persons/c/location_confidence"] == {"data": 0.0}


def test_someone_out_of_view_is_known_for_a_while_and_their_topics_then_go():
    humans = Humans(WORDS)
    humans.publications(people(1, a=WEBCAM))

    again, hidden = (
        sent(humans.publications(people(1.2, a=WEBCAM))),
        sent(humans.publications(people(2))),
    )
    gone = humans.publications(people(5))

    assert "persons/a/face_id" not in again
    assert (hidden["persons/known"], hidden["persons/tracked"]) == ({"ids": ["a"]}, {"ids": []})
    assert hidden["persons/a/face_id"] == hidden["persons/a/body_id"] == {"data": ""}
    assert [each.fields for each in gone] == [{"ids": []}] * 4


def test_beside_a_detector_nothing_is_published_that_the_bridge_reads():
    humans, now = Humans(WORDS, {"a": "theirs"}.get), people(1, a=FACE_ALONE)

    publications = humans.publications(now)

    assert all(each.topic.startswith("/humans/persons/") for each in publications)
    assert sent(publications)["persons/a/face_id"] == {"data": "theirs"}
    assert [frame.frame_id for frame in humans.frames(now)] == ["person_a"]


def test_a_guess_is_never_sent_and_a_reading_that_ends_is_cleared_once():
    expressions = Expressions(WORDS)
    labels = ["unknown", "happy", "unknown", "unknown", "tired", "curious", "neutral"]

    said = [
        expressions.fields(Plain(label=label, confidence=0.3, valence=0.1, arousal=0.2))
        for label in labels
    ]

    words = [fields and fields["expression"] for fields in said]
    assert words == [None, "happy", "unknown", None, "tired", "unknown", "neutral"]
    assert said[2]["confidence"] == 0
    assert math.isnan(said[2]["valence"])


def test_the_words_are_the_messages_own_constants():
    class Expression:
        HAPPY, TIRED, SLOT_TYPES = "happy", "tired", ()

    assert expression_words(Expression) == {"happy", "tired"}


def test_the_gaze_frame_is_optical_and_looks_along_the_faces_x():
    humans, now = Humans(WORDS), people(1, a=WEBCAM, b=SKELETON, c=Cues())

    frames = {frame.frame_id: frame for frame in humans.frames(now)}

    assert list(frames) == ["person_a", "face_a", "gaze_a", "person_b"]
    assert (frames["face_a"].parent, frames["gaze_a"].parent) == ("camera", "face_a")
    assert frames["face_a"].transform == frames["person_a"].transform
    right, down, ahead = Rotation.from_quat(frames["gaze_a"].transform.rotation).apply(np.eye(3))
    np.testing.assert_allclose([ahead, -right, -down], np.eye(3), atol=1e-9)
    assert not humans.frames(now), "tf2 warns of a repeated stamp"


@given(st.lists(st.text(max_size=256), unique=True))
def test_any_ids_become_distinct_parts_of_a_topics_name(ids):
    names = [ros4hri_id(person_id) for person_id in ids]

    assert all(re.fullmatch(r"[A-Za-z_]\w{0,127}", name, re.ASCII) for name in names)
    assert len(set(names)) == len(ids)


@pytest.mark.parametrize(("ours", "theirs"), [("person1", "person1"), ("0", "id_0")])
def test_ids_stay_recognisable(ours, theirs):
    assert ros4hri_id(ours) == theirs


def test_the_pipelines_own_people_have_a_face_and_a_body():
    results = Pipeline().process_all(demo_frames(seconds=2))
    last = [result.people for result in results if result.people and result.people.people][-1]

    said = sent(Humans(WORDS).publications(last))

    assert said["faces/tracked"] == said["bodies/tracked"] == {"ids": ["puppet"]}
