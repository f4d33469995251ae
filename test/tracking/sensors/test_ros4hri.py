from types import SimpleNamespace as Plain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotion_perception.errors import InputError
from emotion_perception.tracking.sensors.ros4hri import (
    FrameGatherer,
    face_from_landmarks,
    usable_ids,
)
from emotion_perception.tracking.tracker import Tracker, TrackerSettings

MS = 1_000_000


def landmarks(count=70, width=640, height=480):
    points = [Plain(x=0.5, y=0.25, c=1.0), *[Plain(x=0.0, y=0.0, c=0.0)] * (count - 1)]
    return Plain(landmarks=points, width=width, height=height)


def gather(events, gatherer=None):
    """Take [(id, stamp, time of receipt)] in milliseconds. Return [(stamp in ns, ids)]."""
    gatherer, frames = gatherer or FrameGatherer("face"), []
    for face_id, stamp, now in events:
        frames += gatherer.add(face_from_landmarks(face_id, landmarks()), stamp * MS, "", now * MS)
    frames += gatherer.release(10**15)
    return [(frame.stamp_ns, "".join(face.id for face in frame.people)) for frame in frames]


def test_landmarks_become_pixels_and_zeros_are_missing():
    face = face_from_landmarks("a", landmarks())

    assert (face.layout.name, face.space) == ("face_68", "image")
    assert face.positions[0].tolist() == [320, 120, 0]
    assert np.isnan(face.positions[1:]).all()
    assert face.box is face.head is None


def test_the_head_is_placed_where_a_depth_camera_sees_it(two_people):
    images, camera = two_people
    (faces,) = Tracker(TrackerSettings(bodies=False)).step(0, *images[0], camera)
    assert len(faces.people) == 2
    for mesh in faces.people:
        message, shares = landmarks(), camera.pixels(mesh.positions) / (640, 480)
        for index, vertex in {36: 33, 45: 263, 48: 61, 54: 291, 8: 152, 27: 10}.items():
            message.landmarks[index] = Plain(x=shares[vertex, 0], y=shares[vertex, 1])
        message.landmarks[0] = message.landmarks[1]

        face = face_from_landmarks("a", message, view_deg=54.8)

        nose = mesh.positions[168]
        assert np.linalg.norm(face.head - nose) < 0.15 * np.linalg.norm(nose)
        np.testing.assert_allclose(face.box, mesh.box, atol=0.03)


@pytest.mark.parametrize(
    ("lower_lip", "layout"), [((3, 1), "face_68"), ((1, 3), "hri_face_detect")]
)
def test_hri_face_detect_is_known_by_its_lower_lip_and_left_stays_left(lower_lip, layout):
    message = landmarks()
    for index, x in zip((49, 53, 55, 59, 56, 58), (1, 3, *lower_lip, *lower_lip), strict=True):
        message.landmarks[index] = Plain(x=x / 10, y=0.5, c=1.0)

    face = face_from_landmarks("a", message)

    assert face.layout.name == layout
    assert face.positions[face.layout.named["lip_lower_near_left"], 0] == pytest.approx(192)


@pytest.mark.parametrize(("fault", "cause"), [({"width": 0}, "width"), ({"count": 5}, "fewer")])
def test_landmarks_that_cannot_be_read_are_refused(fault, cause):
    with pytest.raises(InputError, match=cause):
        face_from_landmarks("a", landmarks(**fault))


def test_only_ids_that_fit_a_topic_name_are_followed():
    odd = ["", "../x", "a/b", "1a", "a b", "{node}", "é", "a\n", "a" * 300]

    assert usable_ids(["f00001", *odd, "bqnxa"]) == ["f00001", "bqnxa"]
    with pytest.raises(InputError, match="limit"):
        usable_ids(["a"] * 65)


def test_the_faces_of_one_image_share_a_frame():
    events = [(face_id, time, time) for time in (100, 133, 166) for face_id in "ab"]

    assert gather(events)[-2:] == [(133 * MS, "ab"), (166 * MS, "ab")]


def test_a_face_that_falls_silent_holds_up_nobody():
    gatherer = FrameGatherer("face")
    face = face_from_landmarks("a", landmarks())
    gatherer.add(face_from_landmarks("b", landmarks()), MS, "", MS)

    assert not gatherer.add(face, 33 * MS, "", 33 * MS)
    assert [f.people for f in gatherer.see_tracked(["a"], 33 * MS, "", 34 * MS)] == [(face,)]


@given(st.lists(st.sampled_from("abc"), max_size=60), st.integers(0, 900))
def test_no_face_is_lost_and_stamps_move_forward(order, lag):
    events = [(i, 1000 + n * 10 - lag * (i == "b"), n * 10) for n, i in enumerate(order)]

    frames = gather(events)

    assert sorted("".join(ids for _, ids in frames)) == sorted(order)
    assert (np.diff([stamp for stamp, _ in frames]) > 0).all()


def test_a_repeat_is_dropped_and_a_loop_passes_through():
    events = [("a", 5000, 0), ("a", 5000, 33), ("a", 100, 66)]

    assert gather(events) == [(5000 * MS, "a"), (100 * MS, "a")]


def test_with_nobody_in_view_each_list_gives_a_frame_on_the_sensors_clock():
    gatherer = FrameGatherer("face")
    gather([("a", 100, 9000)], gatherer)

    (stamped,) = gatherer.see_tracked([], 500 * MS, "optical", 9400 * MS)
    (unstamped,) = gatherer.see_tracked([], 0, "", 9500 * MS)

    assert (stamped.stamp_ns, unstamped.stamp_ns) == (500 * MS, 600 * MS)
    assert (unstamped.people, unstamped.frame_id) == ((), "optical")
