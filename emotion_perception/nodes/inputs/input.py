"""A subscription that matches any publisher's QoS, drops old messages and survives bad ones."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription

from emotion_perception.messages import stamp_from_message
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import TICK_S, ManagedNode, describe
from emotion_perception.nodes.inputs.stalls import StallGuard
from emotion_perception.nodes.inputs.stamps import StampFiller
from emotion_perception.nodes.settings import InputSettings
from emotion_perception.points.frames import NS_PER_S

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Its name on Humble.
    from rclpy.qos_event import SubscriptionEventCallbacks

_SPARE_DEPTH = 8
"""DDS holds this many more messages than our queue, so that we can count those that we drop."""


@dataclass(slots=True)
class MessageCounts:
    """Counts a topic's messages. Each is handled, dropped or skipped."""

    handled: int = 0
    dropped: int = 0
    """Too old, or pushed out of the queue by newer ones."""
    skipped: int = 0
    """Malformed."""
    skipped_people: int = 0
    """Malformed people in messages that were otherwise handled."""
    worst_latency_ns: int = 0
    """From receipt until handled, since the last diagnostic."""

    def count_handled(self, received_ns: int) -> None:
        """Count a message that was received at this `time.monotonic_ns`."""
        self.handled += 1
        self.worst_latency_ns = max(self.worst_latency_ns, time.monotonic_ns() - received_ns)


class Input:
    """One input topic. The node ticks it, and closes it on deactivation.

    Messages are first moved from DDS to our own queue, and handled once DDS has no more. That
    gives each an age and shows a backlog, which Humble's rclpy does not report.
    """

    def __init__(
        self,
        node: ManagedNode,
        message_type: Any,
        topic: str,
        handle: Callable[[Any], None],
        depth: int = topics.DEPTH,
    ) -> None:
        self.name = node.resolve_topic_name(topic)
        self.message_type = message_type
        self.counts = MessageCounts()
        self.fault = ""
        """What was wrong with the last malformed message."""
        self.received_ns = 0
        """When the message that is being handled was received, in ROS time."""
        self.silent_s = 0.0
        """Counted in ticks, so a stall of this process is not taken for the sensor's."""
        self._node = node
        self._topic = topic
        self._handle = handle
        self._dds_depth = depth + _SPARE_DEPTH
        self._queue: deque[tuple[int, bytes, Any]] = deque(maxlen=depth)
        self._taken_in_a_row = 0
        self._backlog = False
        self._work = node.create_guard_condition(self._on_work)
        warning = f"Stamps on {self.name} are zero or stuck: using the time of receipt"
        self._stamps = StampFiller(lambda: node.warn("stamps", warning))
        self._stalls = StallGuard(TICK_S, time.monotonic())
        self._subscription = self._subscribe()
        node.inputs.append(self)

    @property
    def publishers(self) -> list[str]:
        """The node of each publisher that has our message type."""
        return sorted(
            f"{each.node_namespace.rstrip('/')}/{each.node_name}"
            for each in self._node.get_publishers_info_by_topic(self._topic)
            if self._is_our_type(each.topic_type)
        )

    @property
    def timed_out(self) -> bool:
        """Whether it has been silent for `input_timeout_s`."""
        return self.silent_s > self._node.parameters[InputSettings].input_timeout_s

    def topics_of_its_type(self) -> list[str]:
        """Every topic on which a driver may be publishing its type of message."""
        return [
            name
            for name, types in self._node.get_topic_names_and_types()
            if any(map(self._is_our_type, types))
            and self._node.count_publishers(name)
            and not name.removesuffix("/compressed").endswith((topics.MARKERS, topics.IMAGE))
        ]

    def usable_stamp_ns(self, stamp_ns: int) -> int:
        """The current message's stamp. A zero or stuck one is replaced, by its time of receipt."""
        return self._stamps.fill(stamp_ns, self.received_ns)

    def is_stale(self, stamp_ns: int) -> bool:
        """Whether a message with this stamp grew too old while the process stood still."""
        return self._stalls.is_stale(stamp_ns, time.monotonic(), self._max_delay_s)

    def skip_person(self, cause: str) -> None:
        """Count and report one person who was left out of the current message."""
        self.counts.skipped_people += 1
        self.fault = cause
        self._node.warn(f"person on {self.name}", f"Skipped a person on {self.name}: {cause}")

    def tick(self) -> None:
        """Match the publishers' reliability, and count the time without messages."""
        self.silent_s += TICK_S
        self._stalls.wake(time.monotonic(), self._max_delay_s)
        if self._reliability() != self._subscription.qos_profile.reliability:
            self.resubscribe()

    def resubscribe(self) -> None:
        """Subscribe again, to `message_type`."""
        self._node.destroy_subscription(self._subscription)
        self._subscription = self._subscribe()

    def close(self) -> None:
        """Unsubscribe. Messages that are still queued are not handled."""
        if self in self._node.inputs:
            self._node.inputs.remove(self)
            self._node.destroy_subscription(self._subscription)
            self._node.destroy_guard_condition(self._work)

    @property
    def _max_delay_s(self) -> float:
        return self._node.parameters[InputSettings].max_delay_s

    def _is_our_type(self, type_name: str) -> bool:
        return type_name.endswith(f"/msg/{self.message_type.__name__}")

    def _reliability(self) -> ReliabilityPolicy:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        if any(p.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for p in publishers):
            return ReliabilityPolicy.BEST_EFFORT
        return ReliabilityPolicy.RELIABLE

    def _subscribe(self) -> Subscription[Any]:
        return self._node.create_subscription(
            self.message_type,
            self._topic,
            self._on_bytes,
            QoSProfile(depth=self._dds_depth, reliability=self._reliability()),
            # The default warns of a best-effort publisher, which the next tick will match.
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            # If rclpy itself fails to decode a message, it never runs the node's callbacks again.
            raw=True,
        )

    def _on_bytes(self, data: bytes) -> None:
        self.counts.dropped += len(self._queue) == self._queue.maxlen
        self._taken_in_a_row += 1
        # The limit is for a publisher so fast that DDS is never empty.
        self._backlog = bool(self._queue) and self._taken_in_a_row < self._dds_depth
        self._queue.append((time.monotonic_ns(), data, self.message_type))
        self._work.trigger()

    def _on_work(self) -> None:
        # In each of its rounds, the executor takes one message from DDS before it calls this.
        if self._queue and not self._backlog:
            self._taken_in_a_row = 0
            self._process(*self._queue.popleft())
        self._backlog = False
        if self._queue and self in self._node.inputs:
            self._work.trigger()

    def _process(self, received_ns: int, data: bytes, message_type: Any) -> None:
        self.silent_s = 0.0
        queued_ns = time.monotonic_ns() - received_ns
        # Reading two clocks is not exact, and must not put two close messages out of order.
        ros_ns = max(self._node.now_ns() - queued_ns, 0)
        out_of_order = 0 <= self.received_ns - ros_ns <= queued_ns
        self.received_ns = self.received_ns + 1 if out_of_order else ros_ns
        try:
            message = deserialize_message(data, message_type)
            if self._is_late(message, queued_ns) and is_live(message):
                self.counts.dropped += 1
                self._node.warn("late", f"Overloaded: dropping old messages on {self.name}")
                return
            self._handle(message)
        except Exception as error:
            self.counts.skipped += 1
            self.fault = describe(error)
            self._node.warn(self.name, f"Skipped a message on {self.name}: {self.fault}")
        else:
            self.counts.count_handled(received_ns)

    def _is_late(self, message: Any, queued_ns: int) -> bool:
        if queued_ns > self._max_delay_s * NS_PER_S:
            return True
        # An array of markers has a header in each marker.
        header = getattr((getattr(message, "markers", None) or [message])[0], "header", None)
        if header is None:
            return False
        stamp_ns = stamp_from_message(header.stamp)
        if self.is_stale(stamp_ns):
            return True
        self._stalls.accept(stamp_ns, time.monotonic())
        return False


def is_live(message: Any) -> bool:
    """False for a replay's message or a stream's end, which must never be dropped as late."""
    return not (getattr(message, "sequence", 0) or getattr(message, "end_of_stream", False))
