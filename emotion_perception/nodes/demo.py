"""`make demo`: replay a recording through the real nodes, and print what `/emotion` carries."""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import signal
import subprocess
import sys
from typing import Any

from emotion_perception.errors import REFUSED, EmotionPerceptionError
from emotion_perception.messages import stamp_from_message
from emotion_perception.nodes import topics
from emotion_perception.nodes.presets import plan
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.recordings import ReadOptions, open_recording

_QUIET_S = 0.3
_ROW = "{:>8}  {:<10}  {:<7}  {:<6}  {:<12}  {:>10}  {}"


def main() -> int:
    """Run the demo, and return its exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", nargs="?", default="demo", help="a recording")
    parser.add_argument("--fps", default="", help="its frame rate, if it has no times")
    arguments = parser.parse_args()
    path = arguments.input
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    try:
        fps = arguments.fps or "0"
        recording = open_recording(path, ReadOptions().updated({"fps": fps}))
        first = next(recording.frames(), None)
        if recording.format == "generated":
            _say("This recording is generated: a puppet acts. Try your own with INPUT=file.")
        if importlib.util.find_spec("rclpy"):
            return _run_nodes(path, fps, first.stamp_ns if first else 0)
    except EmotionPerceptionError as error:
        _say(f"error: {error}")
        return REFUSED
    except BrokenPipeError:
        return 0
    _say("No ROS 2 is sourced, and its wheels exist only for x86_64: running the pipeline offline.")
    return subprocess.call(
        [sys.executable, "-m", "emotion_perception.cli", "annotate", path, "--fps", fps]
    )


def _run_nodes(path: str, fps: str, first_ns: int) -> int:
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from emotion_perception.msg import Emotion
    from emotion_perception.nodes.running.local_graph import private_domain, start_node, stop_node

    heard: list[Any] = []
    running: dict[str, subprocess.Popen[Any]] = {}
    nodes = plan("replay", {"input": path, "fps": fps, "rate": 0})

    with private_domain(), contextlib.ExitStack() as stack:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        listener = rclpy.create_node("demo")
        stack.callback(listener.destroy_node)
        listener.create_subscription(Emotion, topics.EMOTION, heard.append, topics.DEPTH)

        def start(name: str) -> None:
            # The others would warn of no input while they wait for each other to compile.
            level = "warn" if name == "replay" else "error"
            running[name] = start_node(name, nodes[name], "--log-level", level)
            stack.callback(stop_node, running[name])

        def ended() -> bool:
            return any(process.poll() is not None for process in running.values())

        _say("Starting the nodes. The first run compiles their kernels, which takes a while.")
        start("segmenter")
        start("classifier")
        while not listener.count_publishers(topics.EMOTION) and not ended():
            rclpy.spin_once(listener, timeout_sec=0.05)
        start("replay")

        count = 0
        while True:
            done = ended()
            rclpy.spin_once(listener, timeout_sec=_QUIET_S)
            if heard:
                _print(heard.pop(), first_ns, with_heading=not count)
                count += 1
            elif done:
                break
        succeeded = running["replay"].poll() == 0

    if succeeded:
        _say(f"Received {count} Emotion messages on /emotion, from the classifier's process.")
    return 0 if succeeded else REFUSED


def _print(emotion: Any, first_ns: int, *, with_heading: bool) -> None:
    if with_heading:
        print(
            _ROW.format(
                "time_s", "person_id", "tracked", "source", "label", "confidence", "likeliest"
            )
        )
    ranked = sorted(zip(emotion.probabilities, emotion.labels, strict=True), reverse=True)
    row = _ROW.format(
        f"{(stamp_from_message(emotion.header.stamp) - first_ns) / NS_PER_S:.2f}",
        emotion.person_id,
        str(emotion.tracked).lower(),
        emotion.source,
        emotion.label,
        f"{emotion.confidence:.2f}",
        ", ".join(f"{label} {probability:.2f}" for probability, label in ranked[:3]),
    )
    print(row, flush=True)


def _say(text: str) -> None:
    print(text, file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
