"""Keeps a fast `/clock` from using a node's CPU time."""

from __future__ import annotations

import math
import time
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.lifecycle import LifecycleNode
from rclpy.subscription import Subscription
from rclpy.time_source import CLOCK_TOPIC

PAUSE_S = 0.005


class _Throttled(ReentrantCallbackGroup):
    """After each callback, the executor leaves the group out until something else wakes it."""

    _ran_s = -math.inf

    def can_execute(self, entity: Any) -> bool:
        return time.monotonic() - self._ran_s >= PAUSE_S

    def ending_execution(self, entity: Any) -> None:
        self._ran_s = time.monotonic()


class ThrottledClockNode(LifecycleNode):
    """Reads `/clock` when it is awake anyway. A simulator sends 1,000 messages a second."""

    def create_subscription(
        self, msg_type: Any, topic: str, *more: Any, **options: Any
    ) -> Subscription[Any]:
        if topic == CLOCK_TOPIC:
            options["callback_group"] = _Throttled()
        return super().create_subscription(msg_type, topic, *more, **options)
