import numpy as np
import pytest
from recording_samples import read

from emotion_perception.errors import InputError
from emotion_perception.points.names import JOINT

RIGS = {
    "xsens": "Hips Chest Chest2 Neck Head {S}Collar {S}Shoulder {S}Elbow {S}Wrist "
    "{S}Hip {S}Knee {S}Ankle",
    "cmu": "Hips LowerBack Spine1 Neck1 Head {S}Shoulder {S}Arm {S}ForeArm {S}Hand "
    "{S}UpLeg {S}Leg {S}Foot",
    "mixamo": "m:Hips m:Spine m:Spine2 m:Neck m:Head m:{S}Shoulder m:{S}Arm m:{S}ForeArm "
    "m:{S}Hand m:{S}UpLeg m:{S}Leg m:{S}Foot",
    "motionbuilder": "C1_Hips C1_Spine C1_Spine1 C1_Neck C1_Head C1_{S}Shoulder C1_{S}Arm "
    "C1_{S}ForeArm C1_{S}Hand C1_{S}UpLeg C1_{S}Leg C1_{S}Foot",
    "rigify": "spine spine.001 spine.003 spine.004 spine.006 shoulder.{L} upper_arm.{L} "
    "forearm.{L} hand.{L} thigh.{L} shin.{L} foot.{L}",
    "rigify_deform": "DEF-spine DEF-spine.001 DEF-spine.003 DEF-spine.004 DEF-spine.006 "
    "DEF-shoulder.{L} DEF-upper_arm.{L} DEF-forearm.{L} DEF-hand.{L} DEF-thigh.{L} "
    "DEF-shin.{L} DEF-foot.{L}",
    "daz": "hip abdomen chest neck head {l}Collar {l}Shldr {l}ForeArm {l}Hand "
    "{l}Thigh {l}Shin {l}Foot",
    "acclaim": "root lowerback thorax lowerneck head {l}clavicle {l}humerus {l}radius {l}wrist "
    "{l}femur {l}tibia {l}foot",
}

AT_REST = {
    "hip_center": (0, 0, 0),
    "spine": (0, -25, 0),
    "shoulder_center": (0, -50, 0),
    "head": (0, -70, 0),
    "nose": (0, -70, -10),
    "shoulder_left": (18, -45, 0),
    "elbow_left": (46, -45, 0),
    "wrist_right": (-70, -45, 0),
    "hand_right": (-78, -45, 0),
    "hip_left": (9, 0, 0),
    "knee_left": (9, 42, 0),
    "ankle_right": (-9, 82, 0),
    "foot_right": (-9, 87, -14),
}
"""Facing the sensor, so the person's left is on the right."""


def rig(style="xsens", z_up=False, head_turn=0, frames=2):
    """A T-pose that faces +Z with Y up, or -Y with Z up."""

    def chain(links, rest=""):
        (name, (x, y, z)), *below = links
        offset = f"OFFSET {x} {-z} {y}" if z_up else f"OFFSET {x} {y} {z}"
        if not name:
            return f"End Site\n{{\n{offset}\n}}\n"
        inner = chain(below, rest) if below else rest
        return f"JOINT {name}\n{{\n{offset}\nCHANNELS 3 Zrotation Xrotation Yrotation\n{inner}}}\n"

    arms = legs = ""
    for side, s in (("Left", 1), ("Right", -1)):
        names = RIGS[style].format(S=side, L=side[0], l=side[0].lower()).split()
        arm = [(3 * s, 5, 0), (15 * s, 0, 0), (28 * s, 0, 0), (24 * s, 0, 0), (16 * s, 0, 0)]
        leg = [(9 * s, 0, 0), (0, -42, 0), (0, -40, 0), (0, -5, 14)]
        arms += chain(list(zip([*names[5:9], ""], arm, strict=True)))
        legs += chain(list(zip([*names[9:], ""], leg, strict=True)))
    head = chain([(names[3], (0, 10, 0)), (names[4], (0, 10, 0)), ("", (0, 20, 0))])
    trunk = chain([(names[1], (0, 10, 0)), (names[2], (0, 30, 0))], head + arms)
    hierarchy = chain([(names[0], (0, 0, 0))], trunk + legs).replace("JOINT", "ROOT", 1)
    values = [0] * 3 * hierarchy.count("CHANNELS")
    values[14] = head_turn
    motion = (" ".join(map(str, values)) + "\n") * frames
    return f"HIERARCHY\n{hierarchy}MOTION\nFrames: {frames}\nFrame Time: 0.033333\n{motion}"


def read_text(folder, text, **options):
    (folder / "a.bvh").write_text(text)
    return read(folder / "a.bvh", **options)


@pytest.mark.parametrize("z_up", [False, True])
@pytest.mark.parametrize("style", RIGS)
def test_every_usual_rig_gives_the_same_named_points(tmp_path, style, z_up):
    frames = read_text(tmp_path, rig(style, z_up))
    (body,) = frames[0].people
    assert (body.id, body.layout.name, body.space) == ("0", "bvh", "relative")
    assert [frame.stamp_ns for frame in frames] == [0, 33_333_333]
    for name, expected in AT_REST.items():
        np.testing.assert_allclose(body.positions[JOINT[name]], expected, atol=1e-4, err_msg=name)


def test_the_nose_turns_with_the_head(tmp_path):
    (body,) = read_text(tmp_path, rig(head_turn=90))[0].people
    np.testing.assert_allclose(body.positions[JOINT["nose"]], (10, -70, 0), atol=1e-4)


def test_the_hand_lies_midway_to_the_middle_fingers_base(tmp_path):
    fingers = "JOINT LeftThumb1 { OFFSET 2 0 4 }\nJOINT LeftMiddle1 { OFFSET 10 0 0 }"
    text = rig().replace("End Site\n{\nOFFSET 16 0 0\n}", fingers)
    (body,) = read_text(tmp_path, text)[0].people
    np.testing.assert_allclose(body.positions[JOINT["hand_left"]], (75, -45, 0))


def test_a_twist_joint_is_not_the_shoulder(tmp_path):
    text = rig().replace("Collar", "ShldrBend").replace("Shoulder", "ShldrTwist")
    (body,) = read_text(tmp_path, text)[0].people
    np.testing.assert_allclose(body.positions[JOINT["shoulder_left"]], (3, -45, 0))


def test_a_windows_nan_loses_only_the_points_that_depend_on_it(tmp_path):
    (body,) = read_text(tmp_path, rig(head_turn="-1.#IND00"))[0].people
    missing = {name for name, index in JOINT.items() if np.isnan(body.positions[index]).all()}
    assert missing == {"head", "nose"}


def test_a_file_cut_short_gives_its_whole_frames(tmp_path, caplog):
    assert len(read_text(tmp_path, rig(frames=3000)[:-20])) == 2999
    assert "cut short" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Elbow", "Wing", "no left and right elbow"),
        ("0.033333\n0 ", "0.033333\n", r"line \d+ must be 57 numbers"),
        ("0.033333", "0", "--fps"),
        ("}\nMOTION", "MOTION", "braces"),
        ("OFFSET 0 30 0", "OFFSET 0 -90 0", "--axes"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, rig().replace(old, new))


def test_joints_are_where_pybvh_puts_them(data):
    import pybvh

    path = data / "formats/bvh-xsens/extra_joint.bvh"
    oracle = pybvh.read_bvh_file(path)
    theirs = oracle.node_positions() * [1, -1, -1]
    ours = np.array([frame.people[0].positions for frame in read(path)])
    names = {"hip_center": "Hips", "shoulder_center": "Neck", "wrist_left": "LeftWrist"}
    for name, joint in {**names, "elbow_right": "RightElbow", "foot_right": "RightToe"}.items():
        expected = theirs[:, oracle.node_index[joint]]
        np.testing.assert_allclose(ours[:, JOINT[name]], expected, atol=1e-3)


def test_a_rig_without_wrists_ends_its_forearms_at_their_end_sites(data):
    positions = read(data / "formats/bvh-idle/003.bvh")[100].people[0].positions
    forearm = positions[JOINT["wrist_left"]] - positions[JOINT["elbow_left"]]
    assert np.linalg.norm(forearm) == pytest.approx(0.2051, abs=1e-3)
    assert np.isnan(positions[JOINT["hand_left"]]).all()
