import re
import subprocess
import sys
from pathlib import Path

import pytest

from emotion_perception.errors import SettingError
from emotion_perception.nodes.presets import (
    NODE_SETTINGS,
    SOURCES,
    describe_arguments,
    likely_typos,
    parameters_of,
    plan,
)
from emotion_perception.nodes.settings import as_parameter


def test_the_launch_file_needs_no_library_that_ros_lacks():
    """`ros2` runs on the system's Python, outside the nodes' virtual environment."""
    hidden = "numba", "rosbags", "ijson", "lz4", "sklearn", "scipy", "joblib", "tqdm", "cv2"
    hidden += "av", "c3d", "ruamel", "PIL", "ai_edge_litert"
    hide = f"import sys; sys.modules.update(dict.fromkeys({hidden}))"

    launch_file = Path(__file__).parents[2] / "launch" / "emotion.launch.py"
    ours = re.findall(r"^from (emotion_perception\S+)", launch_file.read_text(), re.MULTILINE)

    subprocess.run([sys.executable, "-c", f"{hide}; import {', '.join(ours)}"], check=True)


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


def test_an_argument_reaches_every_node_that_has_the_parameter():
    assert plan("kinect_v1", {"autostart": "false", "input_timeout_s": "9"}) == {
        "kinect_v1": {"autostart": False},
        "segmenter": {"autostart": False, "input_timeout_s": 9.0},
        "classifier": {"autostart": False, "input_timeout_s": 9.0},
    }


@pytest.mark.parametrize("node", NODE_SETTINGS)
def test_every_parameter_is_an_argument(node):
    assert len(describe_arguments([node])) == len(parameters_of(node))


@pytest.mark.parametrize("source", SOURCES)
def test_the_arguments_of_a_sources_nodes_are_all_taken(source):
    for node in plan(source, {}):
        for name, field in zip(describe_arguments([node]), parameters_of(node), strict=True):
            if field.default != "":
                assert field.name in plan(source, {name: as_parameter(field.default)})[node]


def test_a_bags_namespace_is_not_the_nodes():
    assert plan("replay", {"bag_namespace": "robot2"})["replay"] == {"namespace": "robot2"}


def test_a_misspelt_argument_is_told_from_another_launch_files():
    given = ["color_topic", "input_timeout", "max_people", "map", "use_respawn", "camera_name"]

    assert likely_typos(given, describe_arguments()) == {
        "color_topic": "colour_topic",
        "input_timeout": "input_timeout_s",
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


@pytest.mark.parametrize(
    ("source", "arguments", "colour_topic"),
    [
        ("demo", {}, None),
        ("rgbd", {}, "camera/camera/color/image_raw"),
        ("rgbd", {"colour_topic": "webcam"}, "webcam"),
        ("kinect_v2", {}, "kinect2/qhd/image_color_rect"),
        ("azure_kinect", {}, "rgb/image_raw"),
        ("kinect_v1", {}, "kinect/image_raw"),
        ("ros4hri", {"colour_topic": "webcam"}, "webcam"),
    ],
)
def test_the_image_is_drawn_on_the_sources_own_camera(source, arguments, colour_topic):
    nodes = plan(source, {"image": "true", **arguments})

    assert nodes["visualizer"].get("colour_topic") == colour_topic


def test_no_image_is_sent_unless_asked_for():
    assert not any("visualizer" in plan(source, {"image": ""}) for source in SOURCES)
    assert plan("kinect_v1", {})["kinect_v1"] == {}
    assert plan("kinect_v1", {"image": "true"})["kinect_v1"] == {"publish_colour": True}
    with pytest.raises(SettingError, match="only with image:=true"):
        plan("rgbd", {"image_px": "640"})


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_has_ros4hri_output_but_ros4hri_keeps_its_own_faces(source):
    nodes = plan(source, {"ros4hri_out": "true"})

    assert ("ros4hri_publisher" in nodes) == (source != "ros4hri")
    assert source != "ros4hri" or nodes["ros4hri_bridge"] == {"publish_persons": True}
