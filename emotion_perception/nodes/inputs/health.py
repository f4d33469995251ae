"""Diagnostics that tell no input, bad input, nobody in view and overload apart."""

from __future__ import annotations

import time
from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticStatus

from emotion_perception.nodes.base.managed import ManagedNode, Report
from emotion_perception.nodes.inputs.input import Input, MessageCounts

_WRONG_TOPIC_S = 3.0
"""Longer than discovery usually takes."""


class Throughput:
    """Reports the rate, counts and latency of messages, and warns of dropped ones."""

    def __init__(self, all_counts: Sequence[MessageCounts]) -> None:
        self._all_counts = all_counts
        self.total = MessageCounts()
        """The sum over all inputs, at the last report."""
        self._reported_s = time.monotonic()

    def report(self, people: int, **more: object) -> Report:
        """Describe the time since the last report. `more` is added to the values."""
        before, now_s = self.total, time.monotonic()
        total = self.total = MessageCounts()
        for counts in self._all_counts:
            total.handled += counts.handled
            total.dropped += counts.dropped
            total.skipped += counts.skipped
            total.skipped_people += counts.skipped_people
            total.worst_latency_ns = max(total.worst_latency_ns, counts.worst_latency_ns)
            counts.worst_latency_ns = 0
        values: dict[str, object] = {
            "rate_hz": f"{(total.handled - before.handled) / (now_s - self._reported_s):.1f}",
            "people": people,
            "handled": total.handled,
            "dropped": total.dropped,
            "skipped": total.skipped,
            "skipped_people": total.skipped_people,
            "latency_ms": f"{total.worst_latency_ns / 1e6:.1f}",
            **more,
        }
        self._reported_s = now_s
        if total.dropped > before.dropped:
            return DiagnosticStatus.WARN, "overloaded: dropping messages", values
        return DiagnosticStatus.OK, "tracking" if people else "nobody in view", values


class Health(Throughput):
    """Also warns of inputs that are silent, malformed, or have more than one publisher."""

    def __init__(self, node: ManagedNode, inputs: Sequence[Input]) -> None:
        super().__init__([source.counts for source in inputs])
        self._node = node
        self._inputs = inputs
        self._explanation = ""

    def report(self, people: int, **more: object) -> Report:
        inputs, before = self._inputs, self.total
        level, message, values = super().report(people, **more)
        self._warn_of_silence(all(source.silent_s >= _WRONG_TOPIC_S for source in inputs))
        if several := "; ".join(filter(None, map(_several_publishers, inputs))):
            self._node.warn(
                "publishers", f"There are {several}. Give each sensor its own namespace"
            )
            return DiagnosticStatus.WARN, several, values
        if level != DiagnosticStatus.OK:
            return level, message, values
        if self.total.skipped > before.skipped or self.total.skipped_people > before.skipped_people:
            faults = "; ".join(f"{each.name}: {each.fault}" for each in inputs if each.fault)
            return DiagnosticStatus.WARN, f"bad input on {faults}", values
        if not self.total.handled or all(source.timed_out for source in inputs):
            names = " or ".join(source.name for source in inputs)
            return DiagnosticStatus.WARN, f"no input on {names}", values
        return level, message, values

    def _warn_of_silence(self, silent: bool) -> None:
        """Warn once, and again if the cause changes: discovery can take seconds."""
        explanation = " ".join(map(_explain_silence, self._inputs)) if silent else ""
        if explanation and explanation != self._explanation:
            self._node.get_logger().warning(explanation)
        self._explanation = explanation


def _several_publishers(source: Input) -> str:
    """Name the publishers of a busy topic that has several. Their ids and stamps would mix."""
    publishers = [] if source.timed_out else source.publishers
    if len(publishers) < 2:
        return ""
    return f"{len(publishers)} publishers on {source.name}: {', '.join(publishers)}"


def _explain_silence(source: Input) -> str:
    if source.publishers:
        return f"No input on {source.name}: its publisher is silent."
    others = source.topics_of_its_type()
    hint = f" That type is published on {', '.join(others)}." if others else ""
    return f"No input on {source.name}: it has no publisher.{hint}"
