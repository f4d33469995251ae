import dataclasses
import importlib
from pathlib import Path

import nodes.graph  # noqa: F401 (skips this module where there can be no ROS)
import pytest

from emotion_perception.nodes.presets import SOURCES, plan
from emotion_perception.nodes.settings import LifecycleSettings

FILE = Path(__file__).parents[2] / "config" / "emotion.yaml"


@pytest.mark.parametrize("name", sorted({name for source in SOURCES for name in plan(source, {})}))
def test_the_parameter_file_holds_every_default(name):
    parameters = importlib.import_module("emotion_perception.nodes.base.parameters")
    node = importlib.import_module(f"emotion_perception.nodes.{name}").NODE
    defaults = {
        field.name: parameters.default_value(field)
        for kind in (LifecycleSettings, *node.SETTINGS)
        for field in dataclasses.fields(kind)
    }
    sections = importlib.import_module("yaml").safe_load(FILE.read_text())

    assert sections[f"/**/{name}"]["ros__parameters"] == defaults


def test_a_parameter_file_reaches_a_node_in_a_namespace(graph, tmp_path):
    edited = tmp_path / "edited.yaml"
    edited.write_text(FILE.read_text().replace("autostart: true", "autostart: false"))

    graph.start("segmenter", "-r", "__ns:=/a/b", "--params-file", str(edited))

    assert graph.state("/a/b/segmenter") == "unconfigured"
