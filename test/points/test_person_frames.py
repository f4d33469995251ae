import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from emotion_perception.points import puppet
from emotion_perception.points.body_frame import to_body_frame
from emotion_perception.points.face_frame import to_face_frame
from emotion_perception.points.names import FACE_POINTS, JOINT

angles = st.floats(-170, 170)
sizes = st.sampled_from([0.6, 1, 1000])


@given(angles, sizes)
def test_the_body_frame_undoes_place_heading_and_size_but_keeps_the_lean(turn_deg, size):
    pose = puppet.body(lean_deg=20, arms_forward_deg=(70, 0))
    seen = puppet.placed(pose, (1, 0.2, 3), turn_deg) * np.float32(size)
    np.testing.assert_allclose(to_body_frame(seen[None])[0], pose / 0.5, atol=1e-4)


def test_hidden_hips_are_taken_to_lie_under_the_neck():
    seen = puppet.placed(puppet.body())
    whole = to_body_frame(seen[None])
    seen[JOINT["hip_center"]] = np.nan
    np.testing.assert_allclose(to_body_frame(seen[None]), whole, atol=0.03)


def test_without_shoulders_there_is_no_body_frame():
    seen = puppet.placed(puppet.body())
    seen[JOINT["shoulder_left"]] = np.nan
    assert np.isnan(to_body_frame(seen[None])).any(axis=2).all()


@given(st.tuples(angles, angles, angles), sizes)
def test_the_face_frame_undoes_any_head_pose_and_size(euler, size):
    face = puppet.placed(puppet.face(smile=1), (0, 0, 0))
    turned = (face @ Rotation.from_euler("xyz", euler, degrees=True).as_matrix() + 0.5) * size
    upright, result = to_face_frame(np.array([face, turned], np.float32))
    np.testing.assert_allclose(result, upright, atol=1e-3)
    assert result[FACE_POINTS.index("eye_outer_left")] == pytest.approx((0.5, 0, 0), abs=1e-3)
    assert result[FACE_POINTS.index("chin"), 1] < -1
