"""Run nodes on one executor, and take them down in order."""

from __future__ import annotations

import gc
import logging
from collections.abc import Callable, Sequence

from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node

from emotion_perception.errors import REFUSED
from emotion_perception.nodes.base.managed import TICK_S, ManagedNode, describe

_DELIVERY = Duration(seconds=0.3)
"""How long to stay for a topic's last messages to arrive."""


class RosLog(logging.Handler):
    """Sends the library's warnings to the ROS log."""

    def emit(self, record: logging.LogRecord) -> None:
        get_logger("emotion_perception").warning(record.getMessage())


def run(nodes: Sequence[Node], stopping: Callable[[], bool]) -> int:
    """Start the nodes, and spin until one is done or `stopping`. Return the exit status."""
    managed = [node for node in nodes if isinstance(node, ManagedNode)]
    executor = SingleThreadedExecutor()
    for node in nodes:
        executor.add_node(node)
    # All load before any subscribes, or frames would pile up while the last one compiles.
    steps = [node.autoconfigure for node in managed] + [node.autostart for node in managed]
    status = None if all(stopping() or step() for step in steps) else REFUSED
    # A full collection would otherwise walk numba's objects, and hold a frame up while it does.
    gc.freeze()
    while status is None and not stopping():
        try:
            executor.spin_once(2 * TICK_S)
        except Exception as error:  # One bad frame should not end the node.
            nodes[0].get_logger().error(describe(error), throttle_duration_sec=5.0)
        for node in managed:
            if node.exit_status is not None:
                status = node.exit_status
    for node in managed:
        node.halt()
    for node in nodes:
        for publisher in node.publishers:
            publisher.wait_for_all_acked(_DELIVERY)
    executor.shutdown()
    for node in nodes:
        node.destroy_node()
    return status or 0
