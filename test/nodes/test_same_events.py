"""Real videos as a camera's images give the events that `annotate --events` prints."""

import itertools
import json

import numpy as np
import pytest
from filming import EPOCH_NS
from nodes.camera import image
from nodes.graph import PATIENT, build

from emotion_perception.cli.main import main
from emotion_perception.messages import stamp_from_message
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.recordings.images.video import video_images
from emotion_perception.tracking.settings import TrackerSettings
from emotion_perception.tracking.throttle import Throttle

VIDEOS = ("three_visitors.mp4", "talk/lrwp9a.mpg")


@pytest.mark.parametrize("name", VIDEOS)
def test_the_events_on_the_topic_are_those_of_annotate(graph, data, capsys, name):
    path = data / "video-ordinary" / name
    camera = {"source": "rgbd", "colour_topic": "camera/colour", "depth_topic": "none"}
    graph.start("all_in_one", **camera, **PATIENT, max_wait_s=10)
    # Cached points may come from other versions of the libraries.
    assert main(["annotate", str(path), "--events", "--cache-mb", "0"]) == 0
    expected = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    graph.wait_for_active("rgbd_tracker", "segmenter", "classifier")
    events, faces, people = map(graph.listen, ("emotion/events", "faces", "people"))

    def show(stamp_ns, colour):
        graph.publish("camera/colour", image(colour, header=build.header(stamp_ns, "optical")))

    def reached(heard, stamp_ns):
        return heard and 0 <= stamp_from_message(heard[-1].header.stamp) - stamp_ns < NS_PER_S

    # An empty room, until all have found each other. Each stamp starts time again, so none is load.
    later = itertools.count(EPOCH_NS + 10_000 * NS_PER_S, -2 * NS_PER_S)
    blank = np.zeros((48, 64, 3), np.uint8)
    graph.wait(
        lambda: show(next(later), blank) or graph.spin(0.1) or min(map(len, (faces, people))) > 2
    )
    throttle = Throttle(TrackerSettings.rate_hz)
    for stamp_ns, colour in video_images(path):
        show(EPOCH_NS + stamp_ns, colour)
        if throttle.wants(stamp_ns):
            graph.wait(lambda stamp_ns=stamp_ns: reached(faces, EPOCH_NS + stamp_ns))
    assert graph.change_state("rgbd_tracker", "deactivate")
    graph.wait(lambda: len(events) >= len(expected))
    graph.spin(0.3)

    heard = [
        {
            "time": (stamp_from_message(event.header.stamp) - EPOCH_NS) / NS_PER_S,
            **{field: getattr(event, field) for field in ("person_id", "event", "label")},
        }
        for event in events
    ]
    assert heard == expected
    assert {"entered", "left"} | ({"facing_started"} if "talk" in name else set()) <= {
        row["event"] for row in expected
    }
