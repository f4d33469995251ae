import json
import pickle

import acting
import numpy as np
import pytest

from emotion_perception.errors import InputError
from emotion_perception.points import puppet
from emotion_perception.points.frames import Frame, TrackedPoints, with_ends
from emotion_perception.points.layouts import (
    KINECT_HD_FACE,
    KINECT_V2,
    LAYOUTS,
    Layout,
    find_layout,
)
from emotion_perception.points.names import NAMED_POINTS
from emotion_perception.points.naming import named_points

every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def test_layouts_have_their_sensors_point_counts():
    counts = {name: len(set(layout.points)) for name, layout in LAYOUTS.items()}
    assert counts == {
        **{"kinect_v1": 20, "kinect_v2": 25, "azure_kinect": 32, "blazepose": 33, "bvh": 21},
        **{"kinect_hd_face": 1347, "face_mesh": 468, "face_mesh_iris": 478, "face_68": 68},
        **{"hri_face_detect": 70, "coco_17": 17, "coco_18": 18, "body_25": 25},
    }


@pytest.mark.parametrize("name", ["kinect_v1", "kinect_v2", "azure_kinect", "blazepose", "coco_17"])
def test_a_limb_joint_comes_from_the_sensors_joint_of_that_name(name):
    layout = LAYOUTS[name]
    for side in ("left", "right"):
        for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle"):
            own = layout.points[layout.named[f"{part}_{side}"]].lower()
            assert part in own
            assert side in own


@pytest.mark.parametrize("name", ["coco_18", "body_25"])
def test_openposes_limb_joints_are_on_their_own_side(name):
    layout = LAYOUTS[name]
    for side in ("left", "right"):
        for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle"):
            assert layout.points[layout.named[f"{part}_{side}"]].lower() == side[0] + part


def test_hd_face_points_are_those_that_the_sdk_names(data):
    sdk = json.loads((data / "formats/kinect-hd-face/vertex_indices.json").read_text())
    named = KINECT_HD_FACE.named
    assert named["mouth_corner_left"] == sdk["MouthLeftcorner"]
    assert named["brow_inner_right"] == sdk["RighteyebrowInner"]
    assert named["lid_upper_left"] == sdk["LefteyeMidtop"]
    assert named["chin"] == sdk["ChinCenter"]
    for name, index in sdk.items():
        for ours in (ours for ours, source in named.items() if source == index):
            assert ("left" in ours) == ("left" in name.lower())


@every_layout
def test_a_layout_names_only_known_points_and_survives_pickling(layout):
    assert set(layout.named) <= set(NAMED_POINTS[layout.modality])
    assert layout.sources.max() < len(layout.points)
    assert pickle.loads(pickle.dumps(layout)) is layout


def test_an_unknown_layout_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"kinect_v9.*kinect_v2"):
        find_layout("kinect_v9")


def test_zeros_infinities_and_guessed_limbs_are_missing():
    whole = puppet.placed(puppet.body())
    person = acting.person(whole)
    person.positions[[5, 6]] = [(0, 0, 0), (np.inf, 0, 1)]
    person.confidences = np.ones(25, np.float32)
    person.confidences[[0, 13]] = 0.25
    missing = np.isnan(named_points(person)).any(axis=1)
    names = np.array(NAMED_POINTS["body"])
    assert set(names[missing]) == {"elbow_left", "wrist_left", "knee_left", "nose"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"positions": np.zeros((20, 3), np.float32)}, "25 points"),
        ({"confidences": np.zeros(3, np.float32)}, "25 confidences"),
        ({"space": "outer"}, "unknown space"),
        ({"id": "x" * 1000}, "longer than"),
    ],
)
def test_malformed_points_are_refused(change, cause):
    good = {"id": "a", "layout": KINECT_V2, "space": "metric", "positions": np.zeros((25, 3))}
    with pytest.raises(InputError, match=cause):
        TrackedPoints(**good | change)


def test_malformed_frames_are_refused():
    people = [acting.person(puppet.body(), person_id=str(index)) for index in range(65)]
    for modality, chosen, cause in [
        ("body", people, "limit is 64"),
        ("body", [people[0]] * 2, "same id"),
        ("face", people[:1], "not a face layout"),
    ]:
        with pytest.raises(InputError, match=cause):
            Frame(modality, 1, tuple(chosen))


def test_each_modality_of_a_recording_is_ended_once():
    frames = list(with_ends([Frame("face", 1), Frame("body", 2)]))
    assert [(f.modality, f.stamp_ns) for f in frames if f.end_of_stream] == [
        ("body", 2),
        ("face", 2),
    ]
    assert len(list(with_ends(frames))) == len(frames)


def test_a_misspelt_named_point_is_refused():
    with pytest.raises(ValueError, match="'left_shoulder' is not one of the named body points"):
        Layout("mine", "body", ("LeftShoulder",), {"left_shoulder": 0})
