import subprocess
import sys

import pytest

from emotion_perception.errors import SettingError
from emotion_perception.nodes.presets import plan


def test_the_launch_file_needs_no_library_that_ros_lacks():
    """`ros2` runs on the system's Python, outside the nodes' virtual environment."""
    hidden = "numba", "rosbags", "ijson", "lz4", "sklearn", "scipy", "joblib", "tqdm", "cv2"
    hide = f"import sys; sys.modules.update(dict.fromkeys({hidden}))"

    subprocess.run([sys.executable, "-c", f"{hide}; import {plan.__module__}"], check=True)


@pytest.mark.parametrize("source", ["", "none"])
def test_with_no_source_nothing_makes_up_people(source):
    assert plan(source, {"rate": "", "body_model": ""}) == {"segmenter": {}, "classifier": {}}


def test_each_argument_reaches_its_node_with_its_type():
    arguments = {"input": "2024", "rate": "0", "loop": "True", "face_model": "none"}
    arguments |= {"fps": "30", "threshold_deg": "9", "min_confidence": "0"}

    assert plan("replay", arguments) == {
        "replay": {"input": "2024", "rate": 0.0, "loop": True, "fps": 30.0},
        "segmenter": {"threshold_deg": 9.0},
        "classifier": {"face_model": "none", "min_confidence": 0.0},
    }


def test_the_demo_loops_unless_told_not_to():
    assert plan("demo", {})["replay"] == {"input": "demo", "loop": True}
    assert plan("demo", {"loop": "false"})["replay"]["loop"] is False


def test_a_camera_argument_overrides_its_preset():
    assert plan("kinect_v2", {"depth_topic": "none", "max_people": "2"})["rgbd_tracker"] == {
        "colour_topic": "kinect2/qhd/image_color_rect",
        "depth_topic": "none",
        "max_people": 2,
    }


def test_another_launch_files_common_arguments_are_no_mistake():
    assert plan("azure_kinect", {"fps": "30", "tracker": "kcf"}) == plan("azure_kinect", {})


@pytest.mark.parametrize(
    ("source", "arguments", "cause"),
    [
        ("kinect_v9", {}, "source takes demo, replay"),
        ("", {"input": "a.mcap"}, "source:=replay"),
        ("kinect_v1", {"depth_topic": "depth"}, "source:=rgbd or kinect_v2"),
        ("rgbd", {"bodies": "false", "faces": "false"}, "nothing to track"),
        ("replay", {"rate": "fast"}, "rate must be a number"),
    ],
)
def test_a_mistake_is_named(source, arguments, cause):
    with pytest.raises(SettingError, match=cause):
        plan(source, arguments)
