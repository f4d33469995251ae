"""Through the real libfreenect, and its fakenect, which plays a recording in a device's place."""

import shutil
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import pytest
from filming import ids
from nodes.camera import frames
from sensor_msgs.msg import Image

from emotion_perception.tracking.sensors.freenect import Freenect

NODE = "kinect_v1"

pytestmark = pytest.mark.skipif(not find_library("freenect"), reason="libfreenect is not installed")


def record(folder, *takes):
    """Write each take of [(colour, depth)] as fakenect-record does. Playback fails between them."""
    lines = []
    for take in takes:
        for colour, depth in take:
            time_s = 1 + len(lines) / 20
            for name, head, pixels in (
                (f"d-{time_s:f}-0.pgm", b"P5 640 480 65535\n", depth),
                (f"r-{time_s:f}-0.ppm", b"P6 640 480 255\n", colour),
            ):
                (folder / name).write_bytes(head + pixels.tobytes())
                lines.append(name)
        lines.append("")
    (folder / "INDEX.txt").write_text("\n".join(lines))


def test_the_real_library_offers_the_modes_that_we_read():
    library = Freenect()

    for mode, kind, pixel_bytes in ((library.video_mode, 0, 3), (library.depth_mode, 4, 2)):
        assert (mode.format, mode.width, mode.height, mode.is_valid) == (kind, 640, 480, 1)
        assert (mode.bytes, mode.framerate) == (640 * 480 * pixel_bytes, 30)


@pytest.mark.skipif(not shutil.which("fakenect"), reason="fakenect is not installed")
def test_a_person_is_placed_by_depth_and_found_again_after_unplugging(
    graph, one_person, tmp_path, monkeypatch
):
    images = one_person[0]
    record(tmp_path, images[:10], images[10:20])
    # What the fakenect script sets. It would not pass a signal on to the node.
    (fake,) = Path("/usr/lib").glob("*/fakenect")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(fake), prepend=":")
    monkeypatch.setenv("FAKENECT_PATH", str(tmp_path))
    graph.start(NODE, autostart=False, publish_colour=True)
    assert graph.change_state(NODE, "configure")
    bodies, faces = graph.listen("bodies"), graph.listen("faces")
    colours = graph.listen("kinect/image_raw", kind=Image)

    assert graph.change_state(NODE, "activate")
    graph.wait(lambda: graph.status(NODE, "the Kinect v1 was unplugged")[1]["connections"] == "2")

    graph.wait(lambda: bodies and bodies[-1].end_of_stream)
    assert "unplugged, or lost power. Trying again" in graph.log(NODE)
    connections = range(1, sum(message.end_of_stream for message in bodies) + 1)
    seen = {tuple(ids(frame)) for frame in frames(bodies, "body")}
    assert seen == {(f"person{number}",) for number in connections}
    face = next(frame.people[0] for frame in frames(faces, "face") if frame.people)
    nose = face.positions[4]
    x, y = np.rint(525 * nose[:2] / nose[2] + (319.5, 239.5)).astype(int)
    assert face.space == "metric"
    assert bytes(graph.wait(lambda: colours)[0].data) in [colour.tobytes() for colour, _ in images]
    assert nose[2] == pytest.approx(images[0][1][y, x] / 1000, abs=0.1)


def test_an_absent_device_is_named_and_the_node_lives(graph):
    graph.start(NODE, serial="absent")

    graph.wait(lambda: "Trying again" in graph.log(NODE))

    message, values = graph.status(NODE)
    assert "no Kinect v1 found" in message or "cannot open the Kinect v1 absent" in message
    assert values["handled"] == "0"
    assert graph.change_state(NODE, "deactivate")
