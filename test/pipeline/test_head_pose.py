import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from emotion_perception.pipeline.head_pose import angle_from_camera_rad, head_pose, orientation
from emotion_perception.pipeline.results import HeadPose, Location
from emotion_perception.points import puppet
from emotion_perception.points.names import FACE_POINTS
from emotion_perception.points.naming import named_points
from emotion_perception.recordings import open_recording

NOSE, CHIN, LEFT_EYE = map(FACE_POINTS.index, ("nose_tip", "chin", "eye_outer_left"))
angles = st.floats(-60, 60)


def turned(*degrees, **actions):
    """The puppet's face in optical axes. SciPy turns it about up, left and forward."""
    rotation = Rotation.from_euler("YXZ", degrees, degrees=True).as_matrix()
    return puppet.placed(puppet.face(**actions) @ rotation.T)


@given(angles, angles, angles, st.sampled_from(["metric", "image"]))
def test_the_rotation_is_found_in_3d_and_in_an_image(yaw, pitch, roll, space):
    named = turned(yaw, pitch, roll) * np.float32((700, 700, 0) if space == "image" else 1)
    assert np.degrees(head_pose(named, space)) == pytest.approx((yaw, pitch, roll), abs=0.05)


def test_the_signs_are_those_of_rep_103():
    level = turned(0, 0, 0)
    assert turned(20, 0, 0)[NOSE, 0] > level[NOSE, 0]  # their left is the image's right
    assert turned(0, 20, 0)[CHIN, 2] > level[CHIN, 2]  # a look down tucks the chin away
    assert turned(0, 0, 20)[LEFT_EYE, 1] < level[LEFT_EYE, 1]  # a tilt right lifts the left eye


@given(angles, angles, angles)
def test_the_orientation_is_the_rotation_that_was_fitted(yaw, pitch, roll):
    named = turned(yaw, pitch, roll)
    own = puppet.face()[[NOSE, LEFT_EYE]][:, [2, 0, 1]]
    rotation = Rotation.from_quat(orientation(head_pose(named, "metric")).rotation)
    found = rotation.apply(own) + np.array([0, 0.3, 2.5])
    np.testing.assert_allclose(found, named[[NOSE, LEFT_EYE]], atol=1e-4)


@pytest.mark.parametrize("action", ["smile", "gape", "frown", "brow_raise"])
def test_an_expression_hardly_turns_the_head(action):
    assert np.abs(np.degrees(head_pose(turned(0, 0, 0, **{action: 1}), "metric"))).max() < 4


@pytest.mark.parametrize("value", [np.nan, 1.0])
def test_no_face_has_no_pose(value):
    assert np.isnan(head_pose(np.full((len(FACE_POINTS), 3), value, np.float32), "metric")).all()


def test_someone_at_the_side_must_turn_to_face_the_camera():
    right_and_low = Location("", (1.0, 1.0, math.sqrt(2)))
    towards = HeadPose(-math.atan(1 / math.sqrt(2)), -math.radians(30), 0)
    assert math.degrees(angle_from_camera_rad(HeadPose(0, 0, 0), right_and_low)) == pytest.approx(
        45
    )
    assert angle_from_camera_rad(towards, right_and_low) == pytest.approx(0, abs=1e-6)


def test_real_heads_turn_as_openface_says(data):
    for path in sorted((data / "face-ravdess").glob("01-*.csv"))[::40]:
        theirs = np.genfromtxt(data / "face-ravdess-actions" / path.name, delimiter=",", names=True)
        frames = open_recording(path).frames()
        ours = np.array([head_pose(named_points(f.people[0]), "metric") for f in frames])
        errors = np.degrees(ours[:, :2] - np.c_[-theirs["pose_Ry"], theirs["pose_Rx"]])
        assert np.abs(errors - errors.mean(axis=0)).mean() < 2
