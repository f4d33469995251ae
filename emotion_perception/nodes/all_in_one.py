"""All the nodes that a `source` means, in one process."""

from __future__ import annotations

from rclpy.node import Node
from rclpy.parameter import Parameter

from emotion_perception.nodes.presets import plan
from emotion_perception.nodes.process import create


def create_nodes() -> list[Node]:
    """Make the nodes. They keep their own names, parameters and lifecycles."""
    reader = Node("all_in_one", automatically_declare_parameters_from_overrides=True)
    arguments = {name: p.value for name, p in reader.get_parameters_by_prefix("").items()}
    nodes = [
        create(name, parameter_overrides=[Parameter(key, value=v) for key, v in values.items()])
        for name, values in plan(arguments.pop("source", ""), arguments).items()
    ]
    # Only now: with its last node, the process would leave the graph and need discovering anew.
    reader.destroy_node()
    return nodes
