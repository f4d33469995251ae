"""Simulated time that costs nothing until it is read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.lifecycle import LifecycleNode
from rclpy.subscription import Subscription
from rclpy.time_source import CLOCK_TOPIC


class _NeverWoken(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class LazyClockNode(LifecycleNode):
    """Reads `/clock` on demand. rclpy would wake for each message, a thousand times a second."""

    _clock_input: Subscription[Any] | None = None

    def create_subscription(
        self, msg_type: Any, topic: str, callback: Callable[..., None], *qos: Any, **options: Any
    ) -> Subscription[Any]:
        if topic != CLOCK_TOPIC:
            return super().create_subscription(msg_type, topic, callback, *qos, **options)
        options["callback_group"] = _NeverWoken()
        self._clock_input = super().create_subscription(msg_type, topic, callback, *qos, **options)
        return self._clock_input

    def now_ns(self) -> int:
        """The ROS time."""
        clock, source = self.get_clock(), self._clock_input
        if source and clock.ros_time_is_active:
            with source.handle:
                if taken := source.handle.take_message(source.msg_type, False):
                    source.callback(taken[0])
        return clock.now().nanoseconds
