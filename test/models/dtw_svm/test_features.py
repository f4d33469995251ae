import math

import acting
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from emotion_perception.models.dtw_svm.features import GROUPS, AlignmentSettings, channels, stretch
from emotion_perception.models.dtw_svm.movement import movement_features
from emotion_perception.models.dtw_svm.posture import (
    LIMBS,
    POSTURE_FEATURES,
    limb_rotations,
    posture_features,
)
from emotion_perception.models.dtw_svm.rotations import ROTATED_JOINTS, hierarchical_rotations
from emotion_perception.points import puppet
from emotion_perception.points.names import BODY_POINTS, JOINT

QUARTER = math.pi / 2


def upright(**angles):
    """A pose in the body frame, whose unit is the puppet's 0.5 m trunk. Its feet hang straight."""
    pose = puppet.body(**{"arms_out_deg": 0, "elbows_deg": 0} | angles) / np.float32(0.5)
    for side in ("left", "right"):
        pose[JOINT[f"foot_{side}"]] = pose[JOINT[f"ankle_{side}"]]
    return pose[None]


def rotations(pose):
    return dict(zip(ROTATED_JOINTS, hierarchical_rotations(pose)[0], strict=True))


def posture(**angles):
    pose = upright(**angles)
    values = posture_features(pose, hierarchical_rotations(pose))[0]
    return dict(zip(POSTURE_FEATURES, values, strict=True))


def test_there_are_16_joints_without_wrists_and_ankles():
    assert len(set(ROTATED_JOINTS)) == 16
    assert not [name for name in ROTATED_JOINTS if name.startswith(("wrist", "ankle"))]
    assert sorted(joint for limb in LIMBS.values() for joint in limb) == sorted(ROTATED_JOINTS)


@pytest.mark.parametrize(
    ("angles", "turned"),
    [
        ({}, {}),
        ({"arms_out_deg": (90, 0)}, {"elbow_left": (0, 0, QUARTER)}),
        ({"arms_forward_deg": (0, 90)}, {"elbow_right": (-QUARTER, 0, 0)}),
        ({"elbows_deg": (90, 0)}, {"hand_left": (-QUARTER, 0, 0)}),
        (
            {"arms_out_deg": (90, 0), "elbows_deg": (90, 0)},
            {"elbow_left": (0, 0, QUARTER), "hand_left": (-QUARTER, 0, 0)},
        ),
        ({"lean_deg": 30}, {"spine": (QUARTER / 3, 0, 0)}),
        ({"nod_deg": 30}, {"head": (QUARTER / 3, 0, 0)}),
        (
            {"legs_forward_deg": (90, 0), "knees_deg": (90, 0)},
            {"knee_left": (-QUARTER, 0, 0), "foot_left": (QUARTER, 0, 0)},
        ),
    ],
)
def test_a_joint_turns_alone_and_its_children_ride_along(angles, turned):
    for joint, rotation in rotations(upright(**angles)).items():
        assert rotation == pytest.approx(turned.get(joint, (0, 0, 0)), abs=1e-5), joint


@given(st.floats(-2, 2), st.floats(-2, 2))
def test_a_swing_is_scipys_rotation_vector(about_x, about_z):
    pose = upright()
    arm = [JOINT[f"{part}_left"] for part in ("elbow", "wrist", "hand")]
    shoulder = pose[0, JOINT["shoulder_left"]]
    pose[0, arm] = (
        Rotation.from_rotvec((about_x, 0, about_z)).apply(pose[0, arm] - shoulder) + shoulder
    )
    assert rotations(pose)["elbow_left"] == pytest.approx((about_x, 0, about_z), abs=1e-4)
    assert rotations(pose)["hand_left"] == pytest.approx((0, 0, 0), abs=1e-4)


def test_a_heads_turn_shows_only_with_a_nose():
    pose = upright()
    pose[0, JOINT["nose"]] = pose[0, JOINT["head"]] + (0.2, 0, 0.2)
    assert rotations(pose)["head"] == pytest.approx((0, QUARTER / 2, 0), abs=1e-5)
    pose[0, JOINT["nose"]] = np.nan
    assert rotations(pose)["head"] == pytest.approx((0, 0, 0), abs=1e-5)


# The left leg's three points, with the thigh straight out in front, and hanging.
RAISED_LEG, HANGING_LEG = np.array((0.18, 0, 2.48 / 3)), np.array((0.18, -2.48 / 3, 0))
HEAD = np.array((0, 1.36, 0))


@pytest.mark.parametrize(
    ("feature", "angles", "value"),
    [
        ("pose_difference_arms", {"arms_out_deg": 70, "elbows_deg": 40}, 0),
        ("pose_difference_arms", {"arms_out_deg": (90, 0)}, QUARTER / 3),
        ("pose_difference_legs", {"legs_out_deg": 20}, 0),
        ("pose_difference_legs", {"knees_deg": (0, 90)}, QUARTER / 3),
        ("pose_symmetry_arms", {"arms_out_deg": 90}, 0),
        ("pose_symmetry_arms", {"arms_out_deg": (0, 90)}, QUARTER / 3),
        ("directed_symmetry_arms", {"arms_out_deg": (90, 0)}, QUARTER / 3),
        ("directed_symmetry_arms", {"arms_out_deg": (0, 90)}, -QUARTER / 3),
        ("pose_symmetry_legs", {"legs_out_deg": 25}, 0),
        (
            "pose_symmetry_legs",
            {"legs_out_deg": (90, 0)},
            0.18 + 2.48 / 3 - math.hypot(*HANGING_LEG),
        ),
        ("directed_symmetry_legs", {"legs_forward_deg": 30}, 0),
        (
            "directed_symmetry_legs",
            {"legs_forward_deg": (90, 0)},
            math.dist(RAISED_LEG, HEAD) - math.dist(HANGING_LEG, HEAD),
        ),
        ("head_offset", {}, 1.36),
        ("head_offset", {"nod_deg": 90}, math.hypot(1, 0.36)),
        ("head_alignment", {"lean_deg": 30}, 0),
        ("head_alignment", {"nod_deg": 45}, QUARTER / 2),
        ("head_chest_ratio", {}, 0.36),
        ("leg_hip_openness", {}, 1.64 / 0.36),
        ("leg_hip_openness", {"legs_out_deg": 30}, 1.64 / (0.36 + 0.84)),
        ("body_lean", {"lean_deg": 30}, 0.5),
        ("body_lean", {"lean_deg": -30}, -0.5),
        ("body_openness", {"arms_out_deg": 45}, 1),
        ("body_openness", {"arms_out_deg": (45, -20)}, 0.5),
        ("body_openness", {"arms_out_deg": 10, "elbows_deg": 179}, 0.5),
        ("body_openness", {"arms_out_deg": -20}, 0),
    ],
)
def test_posture_features_of_known_poses(feature, angles, value):
    assert posture(**angles)[feature] == pytest.approx(value, abs=1e-4)


def test_an_elbow_out_with_the_hand_in_is_half_open():
    pose = upright(arms_out_deg=45)
    pose[0, JOINT["hand_left"], 0] = 0
    assert posture_features(pose, hierarchical_rotations(pose))[0, -1] == 0.75
    assert posture_features(pose, hierarchical_rotations(pose), False)[0, -1] == 1


def test_without_hands_the_wrists_show_openness():
    pose = upright(arms_out_deg=45)
    pose[0, JOINT["hand_left"]], pose[0, JOINT["wrist_left"], 0] = np.nan, 0
    assert posture_features(pose, hierarchical_rotations(pose))[0, -1] == 0.75


def test_hidden_legs_blank_only_the_features_that_name_them():
    pose = upright()
    pose[0, [i for name, i in JOINT.items() if name.startswith(("knee", "ankle", "foot"))]] = np.nan
    values = posture_features(pose, hierarchical_rotations(pose))[0]
    assert [np.isnan(value) for value in values] == ["leg" in name for name in POSTURE_FEATURES]


def test_movement_features_of_a_steady_turn_of_one_arm():
    clip = np.concatenate([upright(arms_out_deg=(3 * t, 0)) for t in range(41)])
    features = movement_features(limb_rotations(hierarchical_rotations(clip)), 0.2, 15.0)[20]
    # 45 degrees a second, shared by three joints. The window holds 9 frames: 8 of the 40 steps.
    expected = (math.radians(45) / 3, 8 / 40, (9**2 - 1) / (41**2 - 1))
    assert features[:, 0] == pytest.approx(expected, rel=1e-3)
    assert features[:, 1:] == pytest.approx(0, abs=1e-3)


@given(st.integers(2, 30), st.sampled_from([1, 3]), st.floats(0.05, 1))
def test_movement_features_match_their_plain_definitions(frames, dimensions, share):
    signal = np.random.default_rng(frames).normal(size=(frames, dimensions)).astype(np.float32)
    half = max(1, round(share * frames / 2))

    def path(part):
        return np.linalg.norm(np.diff(part, axis=0), axis=1).sum()

    for t, found in enumerate(movement_features(signal[:, None].copy(), share, 15.0)[..., 0]):
        window = signal[max(t - half, 0) : t + half + 1]
        rate = path(window) * 15 / (len(window) - 1)
        expected = (rate, path(window) / path(signal), window.var(0).sum() / signal.var(0).sum())
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-5)


def test_the_groups_have_the_papers_sizes():
    raw, body = channels(acting.clip("body", "happy").positions, "body", BODY_POINTS)
    settings = AlignmentSettings()
    groups = settings.per_frame(raw, body, settings.reference([raw]))
    assert {name: values.shape for name, values in groups.items()} == dict(
        zip(GROUPS, [(64, 48), (64, 12), (64, 18), (64, 36)], strict=True)
    )
    assert all(np.isfinite(values).all() for values in groups.values())


@given(st.integers(1, 20), st.integers(1, 20))
def test_stretching_is_linear_interpolation(before, after):
    series = np.random.default_rng(before).normal(size=(before, 1)).astype(np.float32)
    expected = np.interp(np.linspace(0, before - 1, after), range(before), series[:, 0])
    np.testing.assert_allclose(stretch(series, after)[:, 0], expected, atol=1e-5)


def test_each_frame_of_a_long_clip_has_its_own_rotation_all_the_way_round():
    degrees = np.linspace(-179, 179, 101)
    clip = np.concatenate([upright(arms_out_deg=(angle, 0)) for angle in degrees])
    clip[20, JOINT["elbow_left"]] = degrees[20] = np.nan
    found = hierarchical_rotations(clip)[:, ROTATED_JOINTS.index("elbow_left"), 2]
    np.testing.assert_allclose(found, np.radians(degrees), atol=2e-6)


@pytest.mark.parametrize("groups", [GROUPS, GROUPS[1:], ("raw", "limb_movement"), GROUPS[3:]])
def test_poses_are_pooled_by_mean_and_spread_and_movements_by_their_roots(groups):
    raw, body = channels(acting.clip("body", "happy").positions, "body", BODY_POINTS)
    settings = AlignmentSettings(groups=groups, steps=4)
    reference = settings.reference([raw])
    expected = [
        np.sqrt(abs(part)).mean(0) if "movement" in name else (part.mean(0), np.sqrt(part.std(0)))
        for name, values in settings.per_frame(raw, body, reference).items()
        for part in np.split(values.astype(float), 4)
    ]
    found = settings.features(raw, body, reference)
    np.testing.assert_allclose(found, np.concatenate(expected, axis=None), atol=5e-4)


def test_rounding_in_a_spine_that_is_always_straight_is_no_feature():
    method = AlignmentSettings(groups=("raw",))
    hips, spine, neck = (JOINT[name] for name in ("hip_center", "spine", "shoulder_center"))
    clip = acting.clip("body", "angry").positions
    clip[:, spine] = (clip[:, hips] + clip[:, neck]) / 2
    raw, body = channels(clip, "body", BODY_POINTS)

    spreads = method.features(raw, body, method.reference([raw])).reshape(2, 16, 3)[1]

    assert spreads[ROTATED_JOINTS.index("shoulder_center"), [0, 2]].tolist() == [0, 0]
    assert spreads[ROTATED_JOINTS.index("spine")].max() > 0.1
