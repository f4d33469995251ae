"""Make the nodes of one executable."""

from __future__ import annotations

import importlib
from typing import Any

from rclpy.node import Node
from rclpy.parameter import Parameter

from emotion_perception.nodes.presets import plan


def create_nodes(executable: str) -> list[Node]:
    """The node of this name or, for `all_in_one`, all those that its `source` means."""
    if executable != "all_in_one":
        return [_create(executable)]
    reader = Node(executable, automatically_declare_parameters_from_overrides=True)
    arguments = {name: p.value for name, p in reader.get_parameters_by_prefix("").items()}
    nodes = [
        _create(name, parameter_overrides=[Parameter(key, value=v) for key, v in values.items()])
        for name, values in plan(arguments.pop("source", ""), arguments).items()
    ]
    # Only now: with its last node, the process would leave the graph and need discovering anew.
    reader.destroy_node()
    return nodes


def _create(name: str, **options: Any) -> Node:
    return importlib.import_module(f"emotion_perception.nodes.{name}").NODE(**options)
