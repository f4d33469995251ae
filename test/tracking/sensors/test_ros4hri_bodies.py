from types import SimpleNamespace as Plain

import numpy as np
import pytest

from emotion_perception.points.frames import NS_PER_S, TrackedPoints
from emotion_perception.points.layouts import FACE_68
from emotion_perception.tracking.camera import Intrinsics
from emotion_perception.tracking.sensors.ros4hri_bodies import FaceBodyMatcher, body_from_skeleton

CAMERA = Intrinsics.nominal(1280, 720, 60)

# In the order of the message's constants: metres to the image's right, and down from the nose.
STANDING = {
    "Nose": (0, 0),
    "Neck": (0, 0.2),
    **{"RShoulder": (-0.18, 0.2), "RElbow": (-0.22, 0.45), "RWrist": (-0.2, 0.7)},
    **{"LShoulder": (0.18, 0.2), "LElbow": (0.22, 0.45), "LWrist": (0.2, 0.7)},
    **{"RHip": (-0.1, 0.7), "RKnee": (-0.1, 1.1), "RAnkle": (-0.1, 1.5)},
    **{"LHip": (0.1, 0.7), "LKnee": (0.1, 1.1), "LAnkle": (0.1, 1.5)},
    **{"LEye": (0.03, -0.03), "REye": (-0.03, -0.03), "LEar": (0.07, 0), "REar": (-0.07, 0)},
}


def skeleton(x_m=0.0, confidence=0.9):
    """Someone whose nose is at (x_m, -0.7, 3)."""
    points = np.array([(x + x_m, y - 0.7, 3) for x, y in STANDING.values()])
    shares = CAMERA.pixels(points) / (CAMERA.width, CAMERA.height)
    return Plain(skeleton=[Plain(x=x, y=y, c=confidence) for x, y in shares])


def test_each_point_gets_its_name_and_the_body_its_true_proportions():
    body = body_from_skeleton("b", skeleton(), CAMERA)

    metres = (body.positions - body.positions[0])[:, :2] * 3 / CAMERA.fx
    np.testing.assert_allclose(metres, [STANDING[name] for name in body.layout.points], atol=1e-4)
    np.testing.assert_allclose(body.head, (0, -0.7, 3), atol=0.02)


def test_zeros_are_missing_and_a_doubtful_point_is_left_out_of_the_box():
    message, whole = skeleton(), body_from_skeleton("b", skeleton(), CAMERA)
    message.skeleton[10], message.skeleton[13].c = Plain(x=0.0, y=0.0, c=0.0), 0.1

    body = body_from_skeleton("b", message, CAMERA)

    assert np.isnan(body.positions).any(axis=1).nonzero()[0].tolist() == [10]
    assert body.box[3] == pytest.approx(message.skeleton[9].y)
    assert body.box[3] < whole.box[3]


def test_a_publisher_without_confidences_is_believed():
    assert body_from_skeleton("b", skeleton(confidence=0.0), CAMERA).confidences is None


def test_an_empty_skeleton_has_no_place():
    body = body_from_skeleton("b", Plain(skeleton=[Plain(x=0.0, y=0.0, c=0.0)] * 18), CAMERA)

    assert (body.box, body.head) == (None, None)


def step(matcher, time_s, faces, bodies):
    """Take the faces and bodies as {id: x_m}. Return the ids that the bodies get."""
    stamp_ns = int(time_s * NS_PER_S)
    matcher.keep(faces, bodies)
    for face_id, x_m in faces.items():
        box = CAMERA.box(np.array([(x_m - 0.07, -0.78, 3), (x_m + 0.07, -0.6, 3)]))
        points = np.zeros((68, 3), np.float32)
        matcher.see_face(TrackedPoints(face_id, FACE_68, "image", points, box=box), stamp_ns)
    read = (body_from_skeleton(name, skeleton(x_m), CAMERA) for name, x_m in bodies.items())
    return [matcher.match(body, stamp_ns, CAMERA) for body in read]


def test_a_body_takes_the_id_of_its_face_and_keeps_it_while_that_is_hidden():
    matcher, bodies = FaceBodyMatcher(), {"b1": -0.5, "b2": 0.5}

    assert step(matcher, 0, {"fa": 0.5, "fb": -0.5}, bodies) == ["fb", "fa"]
    assert step(matcher, 9, {}, bodies) == ["fb", "fa"]
    assert step(matcher, 10, {"fc": 0.5}, bodies) == ["fb", "fc"]


def test_a_body_without_a_face_waits_for_one_and_then_keeps_its_own_id():
    matcher = FaceBodyMatcher()

    assert [step(matcher, s, {"f": 1}, {"b": 0}) for s in (0, 0.3, 0.6)] == [[None], [None], ["b"]]


def test_one_face_is_never_given_to_two_bodies():
    matcher = FaceBodyMatcher()
    step(matcher, 0, {"f": 0}, {"b1": 0, "b2": 1})

    assert step(matcher, 1, {"f": 0}, {"b1": 0.02, "b2": 0}) == ["f", "b2"]
    step(matcher, 2, {"f": 0}, {"b1": 1, "b2": 0})
    assert step(matcher, 3, {"f": 0}, {"b1": 1, "b2": 0}) == ["b1", "f"]
