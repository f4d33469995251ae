"""The live `bodies` and `faces`, for a caller that asks for one frame at a time."""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_namespace import validate_namespace

import emotion_perception.msg  # noqa: F401 (so that a missing build shows on import)
from emotion_perception.collecting.live_view import SAME_CLOCK_NS
from emotion_perception.errors import InputError, SettingError
from emotion_perception.nodes.base.managed import ManagedNode, Report
from emotion_perception.nodes.inputs.health import Health
from emotion_perception.nodes.inputs.streams import FrameStream
from emotion_perception.nodes.settings import InputSettings
from emotion_perception.points.frames import Frame
from emotion_perception.points.merging import MAX_WAIT_S, Merger
from emotion_perception.points.names import MODALITIES
from emotion_perception.points.presence import MAX_GAP_NS

_SPIN_S = 0.05
"""Always the same: with a new timeout rclpy restarts its round, and serves only the first topic."""


class _DeepStream(FrameStream):
    # A fast replay waits for the classifier, but not while a take is being written.
    DEPTH = 4096


class RecorderNode(ManagedNode):
    """Queues the frames of both topics, merged so that neither runs through a take alone."""

    SETTINGS = (InputSettings,)

    def __init__(self, **options: Any) -> None:
        # A frame that is late still belongs in its take.
        patient = Parameter("max_delay_s", value=3600.0)
        super().__init__("recorder", parameter_overrides=[patient], **options)
        self.frames: deque[Frame] = deque()
        self._merger: Merger[Frame] = Merger(joins_late=True)
        self._people: dict[str, int] = {}
        self._stamps_ns: dict[str, int] = {}
        self._has_jumped = False

    def get_logger(self) -> Any:
        """It runs inside a command, and speaks as the command does."""
        return logging.getLogger(__name__)

    def start(self) -> None:
        streams = [_DeepStream(self, modality, self._on_frame) for modality in MODALITIES]
        self._health = Health(self, streams)

    def tick(self) -> None:
        self.frames.extend(self._merger.pop(time.monotonic()))

    def report(self) -> Report:
        return self._health.report(max(self._people.values(), default=0))

    def _on_frame(self, frame: Frame) -> None:
        self._people[frame.modality] = len(frame.people)
        # Waiting for a topic on another clock would only cut the end off each take.
        self._merger.max_wait_s = 0 if self._clocks_differ(frame) else MAX_WAIT_S
        now_s = time.monotonic()
        self._merger.push(frame, now_s)
        self.frames.extend(self._merger.pop(now_s))

    def _clocks_differ(self, frame: Frame) -> bool:
        step_ns = frame.stamp_ns - self._stamps_ns.get(frame.modality, frame.stamp_ns)
        self._has_jumped |= abs(step_ns) > MAX_GAP_NS
        self._stamps_ns[frame.modality] = frame.stamp_ns
        apart_ns = max(self._stamps_ns.values()) - min(self._stamps_ns.values())
        return apart_ns > (MAX_GAP_NS if self._has_jumped else SAME_CLOCK_NS)


@contextmanager
def listening(namespace: str = "") -> Iterator[Callable[[float], Frame | None]]:
    """Yield a function that waits at most so many seconds for the next frame."""
    namespace = "/" + namespace.strip("/")
    try:
        validate_namespace(namespace)
    except InvalidNamespaceException as error:
        raise SettingError(" ".join(str(error).split()).rstrip(" ^")) from None
    with ExitStack() as stack:
        try:
            rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:  # A bad ROS_DOMAIN_ID or log folder.
            raise SettingError(f"cannot start ROS 2: {error}") from None
        stack.callback(rclpy.shutdown)
        node = RecorderNode(namespace=namespace)
        stack.callback(node.destroy_node)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        stack.callback(executor.shutdown)
        if not node.autostart():
            raise InputError("cannot subscribe to bodies and faces")

        def receive(timeout_s: float) -> Frame | None:
            end_s = time.monotonic() + timeout_s
            while not node.frames and time.monotonic() < end_s:
                executor.spin_once(_SPIN_S)
            return node.frames.popleft() if node.frames else None

        yield receive
