"""Real people who come and go, as camera images."""

from __future__ import annotations

import array
import itertools
from pathlib import Path
from typing import Any

import cv2
from emotion_perception.msg import People
from sensor_msgs.msg import CompressedImage

from benchmarks.graph_sensor import build, open_graph, stamp_ns
from benchmarks.soak.checks import SAMPLES, EventLedger, MemoryWatch
from emotion_perception.messages import stamp_from_message
from emotion_perception.nodes import topics
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.recordings.images.video import video_images

_FPS = 15
_AHEAD_NS = NS_PER_S // 2
"""The camera stays this close to `people`."""
_TOPIC = "camera/image_raw/compressed"


def scene(data: Path) -> list[array.array[int]]:
    """JPEG images of visitors who pass through an empty room, then of signers and talkers."""
    videos = data / "video-ordinary"
    paths = [videos / "three_visitors.mp4", *sorted(videos.glob("*/*"))[::4]]
    images, room = [], None
    for path in paths:
        shown = [cv2.resize(rgb[..., ::-1], (480, 360)) for _, rgb in video_images(path)][::2]
        room = shown[0] if room is None else room
        for image in shown + [room] * _FPS:
            images.append(array.array("B", cv2.imencode(".jpg", image)[1].tobytes()))
    return images


def soak(data: Path, minutes: float) -> bool:
    """Return whether every check passed."""
    images, answered_ns = enumerate(itertools.cycle(scene(data))), stamp_ns(0)

    def on_people(message: Any) -> None:
        nonlocal answered_ns
        answered_ns = stamp_from_message(message.header.stamp)

    with open_graph() as graph:
        graph.start("rgbd_tracker", {"colour_topic": _TOPIC, "depth_topic": "none"})
        graph.start("segmenter")
        graph.start("classifier")
        for name in graph.processes:
            graph.report(name)
        graph.listen(People, topics.PEOPLE, on_people)
        camera = graph.node.create_publisher(CompressedImage, _TOPIC, topics.DEPTH)
        graph.wait(camera.get_subscription_count, "the tracker")
        events, memory = EventLedger(graph), MemoryWatch(graph)
        for _ in range(SAMPLES):
            for index, image in itertools.islice(images, round(minutes * 60 * _FPS / SAMPLES)):
                now_ns = stamp_ns(index, _FPS)
                # Not for ever: a node that was held up has dropped the images under way.
                graph.spin(0.2, lambda now_ns=now_ns: now_ns - answered_ns < _AHEAD_NS)
                header = build.header(now_ns, "camera")
                camera.publish(CompressedImage(header=header, format="jpeg", data=image))
            memory.sample()
        # Every scene has been seen by a quarter of the way.
        return all([events.check(), memory.check(settled=SAMPLES // 4)])
