"""The launch file, where ROS 2's launch system is installed."""

import os
import re
import signal
import sys
from pathlib import Path

import pytest
from nodes.graph import gone

pytest.importorskip("ros2launch", reason="the ROS 2 wheels have no launch_ros")

FILE = Path(__file__).parents[2] / "launch" / "emotion.launch.py"
ROS2 = [sys.executable, "-c", "import sys, ros2cli.cli; sys.exit(ros2cli.cli.main())"]


def launch(graph, file=FILE, **arguments):
    pairs = (f"{name}:={value}" for name, value in arguments.items())
    graph.run("launch", [*ROS2, "launch", "--noninteractive", file, *pairs])


def interrupt(graph):
    graph.processes["launch"].send_signal(signal.SIGINT)
    return graph.wait_for_exit("launch")


def pids(graph, name):
    started = rf"\[{name}-\d]: process started with pid \[(\d+)]"
    return [int(pid) for pid in re.findall(started, graph.log("launch"))]


@pytest.mark.parametrize("single_process", [False, True])
def test_a_launched_replay_speaks_and_stops_cleanly(graph, bag, models, single_process):
    emotions = graph.listen("robot/emotion")
    arguments = {"source": "replay", "input": bag, "rate": 0, "loop": True, "namespace": "robot"}

    launch(graph, **arguments, single_process=single_process, **models)
    graph.wait(lambda: len(gone(emotions)) > 2)

    assert {"happy", "angry"} <= {emotion.label for emotion in emotions}
    assert interrupt(graph) == 0
    assert "ERROR" not in graph.log("launch")


@pytest.mark.parametrize("single_process", [False, True])
def test_arguments_override_the_parameter_file_and_a_typo_is_named(graph, single_process):
    launch(graph, autostart=False, input_timeout_s=9, max_delay=1, single_process=single_process)

    for node in ("segmenter", "classifier"):
        assert graph.state(node) == "unconfigured"
        assert graph.get(node, "input_timeout_s") == 9
    assert "Did you mean max_delay_s?" in graph.log("launch")


def test_a_refusal_ends_the_launch(graph):
    launch(graph, source="replay", input="absent.mcap")

    assert graph.wait_for_exit("launch") == 1
    assert "absent.mcap: no such file" in graph.log("launch")


def test_a_node_that_is_killed_is_started_again(graph):
    launch(graph, autostart=False)
    graph.state("segmenter")

    os.kill(pids(graph, "segmenter")[0], signal.SIGKILL)

    graph.wait(lambda: len(pids(graph, "segmenter")) == 2)
    assert graph.state("segmenter") == "unconfigured"
    assert interrupt(graph) == 0


@pytest.mark.parametrize(
    ("respawn", "deaths", "cause"), [(True, 3, "died 3 times"), (False, 1, "ended with status -9")]
)
def test_a_node_that_stays_dead_ends_the_launch(graph, respawn, deaths, cause):
    launch(graph, autostart=False, respawn=respawn)

    for number in range(deaths):
        (pid,) = graph.wait(lambda number=number: pids(graph, "segmenter")[number:])
        os.kill(pid, signal.SIGKILL)

    assert graph.wait_for_exit("launch") == 1
    assert cause in graph.log("launch")


def test_a_file_that_is_included_after_ours_keeps_its_own_defaults(graph, tmp_path):
    (tmp_path / "robot.launch.py").write_text(f"""
from launch import LaunchDescription, actions, substitutions

def generate_launch_description():
    return LaunchDescription([
        actions.IncludeLaunchDescription({str(FILE)!r}),
        actions.DeclareLaunchArgument("fps", default_value="5"),
        actions.LogInfo(msg=["fps is ", substitutions.LaunchConfiguration("fps")]),
    ])
""")

    launch(graph, tmp_path / "robot.launch.py", autostart=False)
    for node in ("segmenter", "classifier"):
        graph.state(node)

    assert interrupt(graph) == 0
    assert "fps is 5" in graph.log("launch")
