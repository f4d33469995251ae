"""An executor that hands messages straight to their callbacks.

rclpy's wraps each message in a task, and builds a wait set of every service and event twice for it.
That takes longer than the pipeline does. Its `EventsExecutor` cannot pass on a message's info.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription

from emotion_perception.points.frames import NS_PER_S

_KINDS = ("subscription", "guard_condition", "timer", "service")


class DirectExecutor:
    """Runs subscriptions itself, and leaves everything else to rclpy's executor."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        self._usual = SingleThreadedExecutor(context=nodes[0].context)
        for node in nodes:
            self._usual.add_node(node)

    def spin_once(self, timeout_s: float) -> None:
        """Wait until there is work, and take one message from each topic that has any."""
        nodes = self._nodes
        subscriptions = [
            each for node in nodes for each in node.subscriptions if self._usual.can_execute(each)
        ]
        timers = [timer for node in nodes for timer in node.timers]
        guards = [guard for node in nodes for guard in node.guards]
        services = [service for node in nodes for service in node.services]
        sizes = len(subscriptions), len(guards), len(timers), 0, len(services), 0
        wait_set = rclpy_implementation.WaitSet(*sizes, nodes[0].context.handle)
        for subscription in subscriptions:
            wait_set.add_subscription(subscription.handle)
        for guard in guards:
            wait_set.add_guard_condition(guard.handle)
        for timer in timers:
            wait_set.add_timer(timer.handle)
        for service in services:
            wait_set.add_service(service.handle)
        wait_set.wait(int(timeout_s * NS_PER_S))

        # Events and clients wake nobody: they are seen with the next tick.
        ready, triggered, *others = map(wait_set.get_ready_entities, _KINDS)
        for guard in guards:
            if guard.handle.pointer in triggered:
                guard.trigger()  # Our wait has used the trigger up.
        for subscription in [each for each in subscriptions if each.handle.pointer in ready]:
            _deliver(subscription)
        if triggered or any(others) or not ready:
            self._run_the_rest()

    def shutdown(self) -> None:
        """Let go of the nodes."""
        self._usual.shutdown()

    def _run_the_rest(self) -> None:
        with suppress(TimeoutException):
            while True:
                handler, _, _ = self._usual.wait_for_ready_callbacks(timeout_sec=0)
                handler()
                handler.result()


def _deliver(subscription: Subscription[Any]) -> None:
    try:
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    except InvalidHandle:  # An earlier callback has destroyed it.
        return
    if taken and subscription._callback_type is Subscription.CallbackType.MessageOnly:
        subscription.callback(taken[0])
    elif taken:
        subscription.callback(*taken)
