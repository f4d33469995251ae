import acting
import cv2
import numpy as np
import pytest
from nodes.camera import image, info
from nodes.graph import PATIENT, build
from sensor_msgs.msg import CompressedImage

from emotion_perception.drawing.painting import COLOURS
from emotion_perception.drawing.scene import Scene
from emotion_perception.pipeline.results import Cues, People, Person
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.tracking.camera import Intrinsics

NODE = "visualizer"
CAMERA = Intrinsics(160, 120, 100, 100, 70, 50)
HAPPY = People(1, "camera", (Person("a", 0, "happy", 0, 0.9, (), (), 0, 0, Cues()),))


def pixels(message):
    return np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, 3)


def waving():
    """Bodies that differ from frame to frame, without end."""
    for lap in range(10_000):
        yield from acting.acted("body", "happy", fps=5, start_s=1 + 4 * lap, noise_m=0.03)


def test_each_image_is_drawn_with_its_own_points_and_only_while_subscribed(graph):
    graph.start(NODE, colour_topic="camera/colour", **PATIENT)
    graph.status(NODE, "idle")
    inputs = ("camera/colour", "camera/camera_info", "bodies", "faces", "people")
    assert not any(map(graph.node.count_subscribers, inputs))
    heard, frames, expected = graph.listen("emotion/image"), waving(), {}
    scene = Scene()
    scene.caption(HAPPY)

    def drawn_alike():
        graph.publish("camera/camera_info", info(CAMERA))
        graph.publish("people", build.people(HAPPY, {}))
        # The camera is two images ahead of the tracker.
        batch = [next(frames) for _ in range(3)]
        for frame in batch:
            colour = np.full((120, 160, 3), frame.stamp_ns * 5 // NS_PER_S % 200, np.uint8)
            graph.publish("camera/colour", image(colour, header=build.header(frame.stamp_ns, "c")))
            graph.spin(0.05)
            scene.see(frame)
            expected[frame.stamp_ns] = scene.draw_on(frame.stamp_ns, colour, CAMERA)
        graph.send(batch, 0.05)
        stamps = [m.header.stamp.sec * NS_PER_S + m.header.stamp.nanosec for m in heard]
        return sum((pixels(m) == expected[s]).all() for m, s in zip(heard, stamps, strict=True)) > 8

    graph.wait(drawn_alike)

    graph.undo()
    graph.wait(lambda: not any(map(graph.node.count_subscribers, inputs)))


@pytest.mark.parametrize("colour_topic", ["none", "silent"])
def test_without_a_camera_the_figures_are_drawn_alone(graph, colour_topic):
    graph.start(NODE, colour_topic=colour_topic, input_timeout_s=0.5, max_delay_s=3600)
    heard, frames = graph.listen("emotion/image/compressed", kind=CompressedImage), waving()

    def happy():
        graph.publish("people", build.people(HAPPY, {}))
        graph.send([next(frames)], 0.05)
        picture = cv2.imdecode(np.array(heard[-1].data), cv2.IMREAD_COLOR) if heard else 0
        return np.sum(np.abs(np.subtract(picture, COLOURS["happy"][::-1])).max(-1) < 20) > 2000

    graph.wait(happy)

    graph.status(NODE, "no input on /silent" if colour_topic == "silent" else "drawing")
