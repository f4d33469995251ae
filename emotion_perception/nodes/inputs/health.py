"""Diagnostics that tell no input, nobody in view and overload apart."""

from __future__ import annotations

import time
from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticStatus

from emotion_perception.nodes.base.managed import ManagedNode, Report
from emotion_perception.nodes.inputs.input import Input, Tally
from emotion_perception.nodes.settings import InputSettings

_WRONG_TOPIC_S = 3.0
"""Longer than discovery usually takes."""


class Health:
    """Sums a node's inputs up, since the last report."""

    def __init__(self, node: ManagedNode, inputs: Sequence[Input]) -> None:
        self._node = node
        self._inputs = inputs
        self._before = Tally()
        self._before_s = time.monotonic()
        self._explanation = ""

    def report(self, people: int, **more: object) -> Report:
        """Judge the last period. `more` is added to the values."""
        inputs, before, now_s = self._inputs, self._before, time.monotonic()
        total = Tally(
            sum(source.tally.handled for source in inputs),
            sum(source.tally.dropped for source in inputs),
            sum(source.tally.skipped for source in inputs),
        )
        values: dict[str, object] = {
            "rate_hz": f"{(total.handled - before.handled) / (now_s - self._before_s):.1f}",
            "people": people,
            "handled": total.handled,
            "dropped": total.dropped,
            "skipped": total.skipped,
            "latency_ms": f"{max(source.worst_latency_ns for source in inputs) / 1e6:.1f}",
            **more,
        }
        self._before, self._before_s = total, now_s
        for source in inputs:
            source.worst_latency_ns = 0

        silent_s = min(source.silent_s for source in inputs)
        self._warn_of_silence(silent_s >= _WRONG_TOPIC_S)
        if total.dropped > before.dropped:
            return DiagnosticStatus.WARN, "overloaded: dropping messages", values
        if total.skipped > before.skipped:
            faults = "; ".join(f"{each.name}: {each.fault}" for each in inputs if each.fault)
            return DiagnosticStatus.WARN, f"bad input on {faults}", values
        if not total.handled or silent_s > self._node.parameters[InputSettings].input_timeout_s:
            names = " or ".join(source.name for source in inputs)
            return DiagnosticStatus.WARN, f"no input on {names}", values
        return DiagnosticStatus.OK, "tracking" if people else "nobody in view", values

    def _warn_of_silence(self, silent: bool) -> None:
        """Once, and again when the cause is seen to be another: discovery can take seconds."""
        explanation = " ".join(map(self._explain, self._inputs)) if silent else ""
        if explanation and explanation != self._explanation:
            self._node.get_logger().warning(explanation)
        self._explanation = explanation

    def _explain(self, source: Input) -> str:
        if source.publishers:
            return f"No input on {source.name}: its publisher is silent."
        others = source.topics_of_its_type()
        hint = f" That type is published on {', '.join(others)}." if others else ""
        return f"No input on {source.name}: it has no publisher.{hint}"
