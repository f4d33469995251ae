import importlib
from pathlib import Path

import nodes.graph  # noqa: F401 (skips this module where there can be no ROS)
import pytest

from emotion_perception.nodes.parameter_file import parameter_file
from emotion_perception.nodes.presets import NODE_SETTINGS

FILE = Path(__file__).parents[2] / "config" / "emotion.yaml"


def test_the_parameter_file_is_up_to_date():
    assert FILE.read_text() == parameter_file(), "run: make config"


@pytest.mark.parametrize("name", NODE_SETTINGS)
def test_the_parameter_file_holds_each_parameter_that_a_node_declares(graph, name):
    kind = importlib.import_module(f"emotion_perception.nodes.{name}").NODE
    node = kind(context=graph.node.context)
    declared = {key: each.value for key, each in node.get_parameters_by_prefix("").items()}
    node.destroy_node()
    for of_every_node in graph.node.get_parameters_by_prefix(""):
        del declared[of_every_node]
    sections = importlib.import_module("yaml").safe_load(FILE.read_text())

    assert sections[f"/**/{name}"]["ros__parameters"] == declared


def test_a_parameter_file_reaches_a_node_in_a_namespace(graph, tmp_path):
    edited = tmp_path / "edited.yaml"
    edited.write_text(FILE.read_text().replace("autostart: true", "autostart: false"))

    graph.start("segmenter", "-r", "__ns:=/a/b", "--params-file", str(edited))

    assert graph.state("/a/b/segmenter") == "unconfigured"
