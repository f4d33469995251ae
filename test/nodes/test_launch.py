"""The launch file, where ROS 2's launch system is installed."""

import signal
import subprocess
import sys

import pytest
from nodes.graph import gone

pytest.importorskip("ros2launch", reason="the ROS 2 wheels have no launch_ros")

ROS2 = [sys.executable, "-c", "import sys, ros2cli.cli; sys.exit(ros2cli.cli.main())"]
LAUNCH = [*ROS2, "launch", "--noninteractive", "emotion_perception", "emotion.launch.py"]


@pytest.mark.parametrize("single_process", ["false", "true"])
def test_a_launched_replay_speaks_and_stops_cleanly(graph, bag, models, single_process):
    emotions = graph.listen("robot/emotion")
    arguments = {"source": "replay", "input": bag, "rate": 0, "loop": True, "namespace": "robot"}
    arguments |= {"single_process": single_process, **models}
    command = [*LAUNCH, *(f"{name}:={value}" for name, value in arguments.items())]

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as launch:
        try:
            graph.wait(lambda: len(gone(emotions)) > 2)
        finally:
            launch.send_signal(signal.SIGINT)
        output = launch.communicate()[0]

    assert {"happy", "angry"} <= {emotion.label for emotion in emotions}
    assert launch.returncode == 0
    assert "ERROR" not in output


def test_a_refusal_ends_the_launch(graph):
    command = [*LAUNCH, "source:=replay", "input:=absent.mcap"]

    result = subprocess.run(command, capture_output=True, text=True, timeout=120)

    assert result.returncode == 1
    assert "absent.mcap: no such file" in result.stdout


def test_a_file_that_is_included_after_ours_keeps_its_own_defaults(graph, tmp_path):
    (tmp_path / "robot.launch.py").write_text("""
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription, actions, substitutions

def generate_launch_description():
    ours = get_package_share_directory("emotion_perception") + "/launch/emotion.launch.py"
    return LaunchDescription([
        actions.IncludeLaunchDescription(ours),
        actions.DeclareLaunchArgument("fps", default_value="5"),
        actions.LogInfo(msg=["fps is ", substitutions.LaunchConfiguration("fps")]),
    ])
""")

    graph.run("launch", [*LAUNCH[:-2], tmp_path / "robot.launch.py"])
    graph.wait_for_active("segmenter", "classifier")
    graph.processes["launch"].send_signal(signal.SIGINT)

    assert graph.wait_for_exit("launch") == 0
    assert "fps is 5" in graph.log("launch")
