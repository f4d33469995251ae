"""A subscription that hears any publisher, stays current, and survives bad messages."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import TICK_S, ManagedNode, describe
from emotion_perception.nodes.inputs.stamps import StampFiller
from emotion_perception.nodes.settings import InputSettings
from emotion_perception.points.frames import NS_PER_S


@dataclass(slots=True)
class Tally:
    """What became of a topic's messages. Each is counted once."""

    handled: int = 0
    dropped: int = 0
    """Too old to be of use, or lost on the way."""
    skipped: int = 0
    """Malformed."""


class Input:
    """One input topic, from its creation until `close`."""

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
        self.tally = Tally()
        self.fault = ""
        """Why the last message that was skipped was."""
        self.worst_latency_ns = 0
        """From receipt until handled. The reader of this figure clears it."""
        self.queued_ns = 0
        """How long the message in hand has waited."""
        self.silent_s = 0.0
        """Counted in ticks, so a stall of this process is not taken for the sensor's."""
        self._arrived_ns = 0
        self._node = node
        self._topic = topic
        self._handle = handle
        self._depth = depth
        self._published: int | None = None
        warning = f"Stamps on {self.name} are zero or stuck: using the time of receipt"
        self._stamps = StampFiller(lambda: node.warn("stamps", warning))
        self._subscription = self._subscribe(self._survey())

    @property
    def publishers(self) -> int:
        """How many publishers are connected."""
        return self._subscription.get_publisher_count()

    @property
    def received_ns(self) -> int:
        """When the message in hand came, in ROS time."""
        if self._node.get_clock().ros_time_is_active:
            return max(self._node.now_ns() - self.queued_ns, 0)
        return self._arrived_ns  # Two readings of the clock could put messages out of order.

    @property
    def timed_out(self) -> bool:
        """Whether it has been silent for `input_timeout_s`."""
        return self.silent_s > self._node.parameters[InputSettings].input_timeout_s

    def topics_of_its_type(self) -> list[str]:
        """Every topic on which a driver may be publishing its type of message."""
        wanted = f"/msg/{self.message_type.__name__}"
        return [
            name
            for name, types in self._node.get_topic_names_and_types()
            if any(kind.endswith(wanted) for kind in types)
            and self._node.count_publishers(name)
            and not name.endswith(topics.MARKERS)
        ]

    def usable_stamp_ns(self, stamp_ns: int) -> int:
        """The stamp of the message in hand or, if that is zero or stuck, one by its receipt."""
        return self._stamps.fill(stamp_ns, self.received_ns)

    def tick(self) -> None:
        """Follow the publishers' reliability, and count the silence."""
        self.silent_s += TICK_S
        if self._survey() != self._subscription.qos_profile.reliability:
            self.resubscribe()

    def resubscribe(self) -> None:
        """Subscribe anew, to `message_type`."""
        self.close()
        self._subscription = self._subscribe(self._survey())

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_subscription(self._subscription)

    def _survey(self) -> ReliabilityPolicy:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        if any(p.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for p in publishers):
            return ReliabilityPolicy.BEST_EFFORT
        return ReliabilityPolicy.RELIABLE

    def _subscribe(self, reliability: ReliabilityPolicy) -> Subscription[Any]:
        return self._node.create_subscription(
            self.message_type,
            self._topic,
            self._on_message,
            QoSProfile(depth=self._depth, reliability=reliability),
            # The default warns of a best-effort publisher, which the next tick will hear.
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

    def _on_message(self, message: Any, info: Mapping[str, Any]) -> None:
        self.silent_s = 0.0
        self._count_lost(info["publication_sequence_number"])
        now_ns = time.time_ns()
        self._arrived_ns = info["received_timestamp"] or now_ns  # Not every middleware gives it.
        self.queued_ns = now_ns - self._arrived_ns
        max_delay_ns = self._node.parameters[InputSettings].max_delay_s * NS_PER_S
        if self.queued_ns > max_delay_ns and _is_live(message):
            self.tally.dropped += 1
            self._node.warn("late", f"Overloaded: dropping old messages on {self.name}")
            return
        try:
            self._handle(message)
        except Exception as error:
            self.tally.skipped += 1
            self.fault = describe(error)
            self._node.warn(self.name, f"Skipped a message on {self.name}: {self.fault}")
        else:
            self.tally.handled += 1
            self.worst_latency_ns = max(self.worst_latency_ns, time.time_ns() - self._arrived_ns)

    def _count_lost(self, published: int | None) -> None:
        # Jazzy does not say whose number it is, so gaps count only with a single publisher.
        if self.publishers > 1:
            published = None
        if published and self._published:
            self.tally.dropped += max(published - self._published - 1, 0)
        self._published = published


def _is_live(message: Any) -> bool:
    """A replay's messages and a stream's end are never too old. Images have neither field."""
    return not (getattr(message, "sequence", 0) or getattr(message, "end_of_stream", False))
