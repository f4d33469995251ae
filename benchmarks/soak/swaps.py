"""Thousands of model swaps and lifecycle changes, with someone in view."""

from __future__ import annotations

import itertools
import statistics
from typing import Any

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from benchmarks.graph_sensor import open_graph, scene, send, stamp_ns
from benchmarks.soak.checks import SAMPLES, MemoryWatch, check

_SWAPS = (("face_model", "none"), ("face_model", "default"))
_SWAPS += (("body_model", "dtw_svm"), ("body_model", "default"))
_TRANSITIONS = ("deactivate", "cleanup", "configure", "activate")


def soak(count: int) -> bool:
    """Return whether every check passed."""
    frames, stamps, refused = scene(1), itertools.count(), 0
    with open_graph() as graph:
        graph.start("classifier")
        graph.report("classifier")
        publishers = graph.sensor()
        setting = graph.node.create_client(SetParameters, "classifier/set_parameters")
        changing = graph.node.create_client(ChangeState, "classifier/change_state")
        graph.spin(2)  # For the services to learn of us.

        def call(client: Any, **request: Any) -> Any:
            index = next(stamps)
            send(publishers, frames[index % len(frames)], stamp_ns(index))
            future = client.call_async(client.srv_type.Request(**request))
            graph.wait(future.done, client.srv_name)
            return future.result()

        memory = MemoryWatch(graph)
        for _ in range(SAMPLES):
            for _ in range(count // SAMPLES // len(_SWAPS)):
                for name, value in _SWAPS:
                    parameters = [Parameter(name, value=value).to_parameter_msg()]
                    refused += not call(setting, parameters=parameters).results[0].successful
                for label in _TRANSITIONS:
                    refused += not call(changing, transition=Transition(label=label)).success
            memory.sample()
        text = f"{next(stamps)} swaps and changes of state, of which {refused} were refused"
        # One sample may still hold the last few models, until they are collected.
        return all([check(not refused, text), memory.check(SAMPLES // 4, statistics.median)])
