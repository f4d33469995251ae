"""What every node shares: the lifecycle, parameters, a slow tick and diagnostics."""

from __future__ import annotations

import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Protocol

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from lifecycle_msgs.srv import ChangeState
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile

from emotion_perception.errors import EmotionPerceptionError
from emotion_perception.messages import MessageBuilder
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.parameters import Parameters
from emotion_perception.nodes.base.sim_time import ThrottledClockNode
from emotion_perception.nodes.settings import LifecycleSettings
from emotion_perception.settings import Settings

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""A subscriber that starts late still gets the last message."""

TICK_S = 0.25
_TICKS_PER_REPORT = 4
_WARN_EVERY_S = 5.0

Report = tuple[bytes, str, dict[str, object]]
"""A `DiagnosticStatus` level, its message and its values."""


class OpenInput(Protocol):
    """What a node needs of an `Input`."""

    def tick(self) -> None: ...

    def close(self) -> None: ...


class ManagedNode(ThrottledClockNode):
    """A lifecycle node. A subclass names its settings, and fills in the hooks that it needs."""

    SETTINGS: ClassVar[tuple[type[Settings], ...]] = ()

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.active = False
        self.configured = False
        self.exit_status: int | None = None
        """Set by a node whose work is done. Its process then ends."""
        self.inputs: list[OpenInput] = []
        """Each `Input` adds itself. They are ticked before `tick`, and closed before `stop`."""
        self.build = MessageBuilder()
        self.parameters = Parameters(self, (LifecycleSettings, *self.SETTINGS), self.apply)
        # Not ROS time, which stands still when a simulation or a bag does.
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._ticks = 0
        self._warned_s: dict[str, float] = {}
        self._diagnostics = self.output(DiagnosticArray, "/diagnostics")
        self.create_timer(TICK_S, self._on_tick, clock=self.steady_clock)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(_always_answer, service.callback)

    def load(self) -> None:
        """On configure: open files and compile kernels."""

    def start(self) -> None:
        """On activate: subscribe, with nobody tracked yet."""

    def stop(self) -> None:
        """On deactivate: announce that everyone is gone, and forget them."""

    def apply(self, settings: Settings) -> None:
        """Before a group of settings changes: use it, or raise one of our errors to refuse it."""

    def tick(self) -> None:
        """Every `TICK_S` while active."""

    def report(self) -> Report:
        """Once a second while active."""
        return DiagnosticStatus.OK, "active", {}

    def now_ns(self) -> int:
        """The ROS time."""
        return self.get_clock().now().nanoseconds

    def output(self, message_type: Any, topic: str) -> Publisher[Any]:
        """Make a reliable publisher."""
        return self.create_publisher(message_type, topic, topics.DEPTH)

    def warn(self, kind: str, text: str) -> None:
        """Log a warning, unless one of this kind was logged lately."""
        now_s = time.monotonic()
        if now_s - self._warned_s.get(kind, -_WARN_EVERY_S) >= _WARN_EVERY_S:
            self._warned_s[kind] = now_s
            self.get_logger().warning(text)

    def autoconfigure(self) -> bool:
        """Configure, unless a lifecycle manager is to do that. False if it was refused."""
        done = self.configured or not self.parameters[LifecycleSettings].autostart
        return done or self.trigger_configure() == TransitionCallbackReturn.SUCCESS

    def autostart(self) -> bool:
        """Become active, unless a lifecycle manager is to do that. False if it was refused."""
        return not self.parameters[LifecycleSettings].autostart or (
            self.autoconfigure() and self.trigger_activate() == TransitionCallbackReturn.SUCCESS
        )

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.configured = self._attempt(self.load)
        return _result(self.configured)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.begin()
        if self.active:
            self.get_logger().info("Active")
        return _result(self.active)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.halt()
        return _result(True)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.configured = False
        return _result(True)

    on_shutdown = on_deactivate

    def begin(self) -> None:
        """Start. `active` then says whether that succeeded."""
        self.active = self._attempt(self.start)
        if not self.active:
            self._close_inputs()

    def halt(self) -> None:
        """Stop, if active."""
        if self.active:
            self.active = False
            self._attempt(self._close_inputs)
            self._attempt(self.stop)

    def _close_inputs(self) -> None:
        for source in list(self.inputs):
            source.close()

    def _attempt(self, step: Callable[[], None]) -> bool:
        try:
            step()
        except Exception as error:  # rclpy would swallow it without a word.
            self.get_logger().error(describe(error))
            return False
        return True

    def _on_tick(self) -> None:
        self._ticks += 1
        if self.active:
            for source in list(self.inputs):
                source.tick()
            self.tick()
        if self._ticks % _TICKS_PER_REPORT == 0:
            self._diagnose(
                self.report() if self.active else (DiagnosticStatus.OK, "not active", {})
            )

    def _diagnose(self, report: Report) -> None:
        level, message, values = report
        status = DiagnosticStatus(
            level=level,
            name=f"{self.get_fully_qualified_name()[1:]}: status",
            message=message,
            hardware_id="emotion_perception",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        header = self.build.header(self.now_ns(), "")
        self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))


def describe(error: Exception) -> str:
    """A user's mistake in one line, and anything else with its traceback."""
    if isinstance(error, EmotionPerceptionError):
        return str(error)
    return "".join(traceback.format_exception(error))


def _always_answer(change_state: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
    """Before Kilted, rclpy raises on a transition that is not allowed, and the caller hangs."""
    with suppress(RuntimeError):
        return change_state(request, response)
    return response


def _result(succeeded: bool) -> TransitionCallbackReturn:
    return TransitionCallbackReturn.SUCCESS if succeeded else TransitionCallbackReturn.FAILURE
