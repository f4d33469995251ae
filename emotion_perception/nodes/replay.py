"""The replay node: a recording in, `bodies` and `faces` out, at the pipeline's own pace."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.publisher import Publisher
from std_msgs.msg import UInt64

from emotion_perception.errors import REFUSED, InputError, SettingError
from emotion_perception.messages import FRAME_TYPES, generated_class
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import TICK_S, ManagedNode, Report, describe
from emotion_perception.nodes.presets import NODE_SETTINGS
from emotion_perception.nodes.settings import ReplaySettings
from emotion_perception.points.frames import NS_PER_S, Frame, ends_of, with_ends
from emotion_perception.points.names import Modality
from emotion_perception.points.pacing import REPLAY_WINDOW, Schedule, SendWindow
from emotion_perception.recordings import ReadOptions, Recording, open_recording
from emotion_perception.settings import Settings
from emotion_perception.tracking.ids import UniqueIds

_SETTLE_S = 2 * TICK_S
"""How long to wait, once we see all nodes, for them to discover each other too."""

_TELL_AFTER_S = 12 * TICK_S


class ReplayNode(ManagedNode):
    """Publishes a recording with its own stamps. Its process ends when the recording does."""

    SETTINGS = NODE_SETTINGS["replay"]

    def __init__(self, **options: Any) -> None:
        super().__init__("replay", **options)
        self._outputs: dict[Modality, Publisher[Any]] = {}
        self._window = SendWindow()
        self._ids = UniqueIds()
        self._replaying = self.output(UInt64, topics.REPLAYING)
        self.create_subscription(UInt64, topics.PROGRESS, self._on_progress, 1)
        self._alarm = self.create_timer(1, self._send, clock=self.steady_clock)
        self._alarm.cancel()

    def load(self) -> None:
        if not (path := self.parameters[ReplaySettings].input):
            raise SettingError("set input to a recording, or to demo for the built-in one")
        # A shell leaves the ~ of input:=~/study.mcap as it is.
        self._recording = open_recording(Path(path).expanduser(), self.parameters[ReadOptions])
        for publisher in self._outputs.values():
            self.destroy_publisher(publisher)
        self._outputs = {
            modality: self.output(generated_class(FRAME_TYPES[modality]), topics.POINTS[modality])
            for modality in self._recording.modalities
        }

    def start(self) -> None:
        self._frames = self._passes(self._recording)
        self._schedule = Schedule()
        self._open: dict[Modality, Frame] = {}
        self._waiting_for = "a subscriber"
        self._paced = False
        self._ready_s = self._lacking_s = self._waited_s = 0.0
        self._advance()

    def stop(self) -> None:
        self._alarm.cancel()
        for frame in ends_of(self._open.values()):
            self._publish(frame)

    def apply(self, settings: Settings) -> None:
        current = self.parameters[ReplaySettings].input
        same_file = not isinstance(settings, ReplaySettings) or settings.input == current
        if self.configured and (isinstance(settings, ReadOptions) or not same_file):
            raise SettingError("the recording is open: deactivate and clean up the node first")

    def tick(self) -> None:
        self._replaying.publish(UInt64(data=self._window.sent))
        self._waiting_for = self._survey()
        self._waited_s = self._waited_s + TICK_S if self._waiting_for else 0.0
        if self._waited_s == _TELL_AFTER_S:
            self.get_logger().info(f"Waiting for {self._waiting_for}")
        self._send()

    def report(self) -> Report:
        values: dict[str, object] = {
            "input": self._recording.path,
            "sent": self._window.sent,
            "unacknowledged": self._window.unacknowledged,
        }
        if self._waiting_for:
            return DiagnosticStatus.WARN, f"waiting for {self._waiting_for}", values
        return DiagnosticStatus.OK, "playing", values

    def _passes(self, recording: Recording) -> Iterator[Frame]:
        for lap in itertools.count():
            if lap and not self.parameters[ReplaySettings].loop:
                return
            frame = None
            for frame in with_ends(recording.frames()):
                yield frame
            if frame is None:
                raise InputError(f"{recording.path}: it holds no frames")
            self._schedule.rewind()

    def _survey(self) -> str:
        """Look at the graph. Return what must appear before the next message, if anything."""
        stages = {"the classifier": topics.PROGRESS}
        if "body" in self._outputs:
            stages["the segmenter"] = topics.SEGMENTS
        # A stage has its publisher from its start, but listens to us only while it is active.
        active = _nodes(self.get_subscriptions_info_by_topic(topics.REPLAYING))
        running = {
            stage: _nodes(self.get_publishers_info_by_topic(topic))
            for stage, topic in stages.items()
        }
        inactive = [stage for stage, nodes in running.items() if nodes and not nodes & active]
        unheard = [each for each in self._outputs.values() if not each.get_subscription_count()]
        heard = len(unheard) < len(self._outputs)
        lacking = [stage for stage, nodes in running.items() if not nodes]
        self._paced = not lacking
        lacking += [f"a subscriber to {publisher.topic_name}" for publisher in unheard]

        self._ready_s = 0.0 if lacking or inactive else self._ready_s + TICK_S
        self._lacking_s = self._lacking_s + TICK_S if lacking and heard else 0.0
        if inactive:
            return f"{inactive[0]} to become active"
        if not heard:
            return lacking[-1]
        if lacking:
            return lacking[0] if self._lacking_s <= self.parameters[ReplaySettings].wait_s else ""
        return "connections" if self._ready_s <= _SETTLE_S else ""

    def _on_progress(self, progress: UInt64) -> None:
        self._window.acknowledge(progress.data)
        if self.active:
            self._send()

    def _send(self) -> None:
        self._alarm.cancel()
        if self._waiting_for or self.exit_status is not None:
            return
        for _ in range(REPLAY_WINDOW):
            if not self._paced:
                self._window.give_up()
            if self._next is None:
                if self._window.empty:
                    self.get_logger().info("The recording has ended")
                    self.exit_status = 0
                return
            if self._window.full:
                return
            if time.monotonic() < self._due_s:
                break
            try:
                self._publish(self._next)
                self._advance()
            except Exception as error:
                self.get_logger().error(describe(error))
                self.exit_status = REFUSED
                return
        self._alarm.timer_period_ns = max(int((self._due_s - time.monotonic()) * NS_PER_S), 1)
        self._alarm.reset()

    def _advance(self) -> None:
        self._next = next(self._frames, None)
        if self._next:
            rate = self.parameters[ReplaySettings].rate
            self._due_s = self._schedule.due_s(self._next.stamp_ns, rate, time.monotonic())

    def _publish(self, frame: Frame) -> None:
        frame = self._ids.rename(frame)
        frame.sequence = self._window.sent + 1
        self._outputs[frame.modality].publish(self.build.frame(frame))
        self._window.sent += 1
        self._open[frame.modality] = frame
        if frame.end_of_stream:
            del self._open[frame.modality]


def _nodes(endpoints: list[Any]) -> set[tuple[str, str]]:
    return {(endpoint.node_namespace, endpoint.node_name) for endpoint in endpoints}


NODE = ReplayNode
