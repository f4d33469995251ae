"""SciPy's rotations are the oracle."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_TF_FRAMES
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.tf_tree import TransformTree
from emotion_perception.points.transforms import Transform, about_axis

OPTICAL = Transform(rotation=(-0.5, 0.5, -0.5, 0.5))
"""From a camera's optical frame to its link, as REP-103 has them."""


def drawn(seed, count):
    random = np.random.default_rng(seed)
    rotations = Rotation.from_quat(random.normal(size=(count, 4)))
    return [Transform(tuple(random.normal(size=3)), tuple(q)) for q in rotations.as_quat()]


def matrix(transform):
    result = np.eye(4)
    result[:3, :3] = Rotation.from_quat(transform.rotation).as_matrix()
    result[:3, 3] = transform.translation
    return result


def tilting_head(prefix="", optical=OPTICAL):
    """A camera that looks down by 0 degrees at 10 s, and by 40 at 11 s."""
    tree = TransformTree()
    tree.add(f"{prefix}head", "camera", optical, None)
    for time_s, pitch_deg in ((10, 0), (11, 40)):
        tilt = about_axis((0, 1, 0), math.radians(pitch_deg))
        tree.add(f"{prefix}base_link", f"{prefix}head", tilt, time_s * NS_PER_S)
    return tree


def up_at(tree, time_s):
    return tree.with_up(Frame("body", round(time_s * NS_PER_S), frame_id="camera")).up


@given(st.integers(0, 1000))
def test_a_lookup_goes_up_one_branch_and_down_another(seed):
    tree, (a, b, c, d) = TransformTree(), drawn(seed, 4)
    for link in [("root", "fork", a), ("fork", "arm", b), ("arm", "/hand", c), ("fork", "eye", d)]:
        tree.add(*link, None)

    expected = np.linalg.inv(matrix(d)) @ matrix(b) @ matrix(c)
    np.testing.assert_allclose(matrix(tree.lookup("eye", "hand", 0)), expected, atol=1e-9)
    assert tree.lookup("eye", "elsewhere", 0) is None


@given(st.integers(0, 1000), st.integers(0, 100), st.booleans())
def test_between_two_stamps_it_interpolates(seed, stamp_ns, in_order):
    tree, ends = TransformTree(), drawn(seed, 2)
    for index in (0, 1) if in_order else (1, 0):
        tree.add("base", "head", ends[index], 100 * index)

    found = matrix(tree.lookup("base", "head", stamp_ns))

    turn = Slerp([0, 100], Rotation.from_quat([end.rotation for end in ends]))(stamp_ns)
    place = np.array([1 - stamp_ns / 100, stamp_ns / 100]) @ [end.translation for end in ends]
    np.testing.assert_allclose(found, matrix(Transform(place, turn.as_quat())), atol=1e-6)


@pytest.mark.parametrize("prefix", ["", "robot_2/"])
def test_up_follows_a_head_that_tilts(prefix):
    tree = tilting_head(prefix)
    for time_s, pitch in ((10, 0), (10.5, math.radians(20)), (11.2, math.radians(40))):
        assert up_at(tree, time_s) == pytest.approx(
            (0, -math.cos(pitch), -math.sin(pitch)), abs=1e-6
        )


def test_a_transform_that_has_stopped_coming_is_not_used():
    assert up_at(tilting_head(), 12) is None


def test_a_frame_that_is_not_optical_gives_no_up():
    assert up_at(tilting_head(optical=Transform()), 10.5) is None


def test_a_base_that_leans_is_levelled_by_odom():
    tree = tilting_head()
    tree.add("odom", "base_link", about_axis((0, 1, 0), math.radians(-40)), 11 * NS_PER_S)
    assert up_at(tree, 11) == pytest.approx((0, -1, 0), abs=1e-6)


def test_when_time_jumps_back_only_static_transforms_stay():
    tree = tilting_head()
    tree.add("base_link", "head", Transform(), NS_PER_S)
    assert up_at(tree, 1) == pytest.approx((0, -1, 0))
    assert up_at(tree, 11) is None


def test_frames_that_come_and_go_do_not_push_out_the_robots():
    tree = TransformTree()
    tree.add("base_link", "camera", OPTICAL, None)
    for index in range(MAX_TF_FRAMES + 1):
        tree.add("camera", f"head_{index}", Transform(), 0)
    assert tree.lookup("camera", "head_0", 0) is None
    assert tree.lookup("base_link", f"head_{MAX_TF_FRAMES}", 0)


def test_a_head_that_has_left_is_forgotten_but_not_a_host_whose_clock_is_behind():
    tree = TransformTree()
    tree.add("camera", "head_1", Transform(), 100 * NS_PER_S)
    for time_s in range(12):
        tree.add("camera", "head_2", Transform(), (100 + time_s) * NS_PER_S)
        tree.add("camera", "cup", Transform(), time_s * NS_PER_S)
    assert tree.lookup("camera", "head_1", 100 * NS_PER_S) is None
    assert tree.lookup("camera", "cup", 5 * NS_PER_S)


def test_a_circle_of_frames_does_not_hang():
    tree = TransformTree()
    tree.add("camera", "head", Transform(), None)
    tree.add("head", "camera", Transform(), None)
    assert up_at(tree, 0) is None


@pytest.mark.parametrize("bad", [Transform(rotation=(0, 0, 0, 0)), Transform((math.nan, 0, 0))])
def test_a_broken_transform_is_refused(bad):
    with pytest.raises(InputError, match="'head' is no rotation"):
        TransformTree().add("base", "head", bad, None)
