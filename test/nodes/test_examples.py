import itertools
import math

import acting
import numpy as np
import pytest
from nodes.graph import build
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from emotion_perception.pipeline.placing import HeadFrame
from emotion_perception.points import puppet
from emotion_perception.points.frames import Frame
from emotion_perception.points.transforms import Transform, about_axis

LEFT, RIGHT = (-1.0, -0.5, 2.0), (0.5, 0.0, 2.0)


def face(name, emotion, at, away_deg=0):
    """Someone who looks at the camera, but for `away_deg`."""
    turn_deg = away_deg - math.degrees(math.atan2(at[0], at[2]))
    return acting.person(
        puppet.placed(acting.pose("face", emotion, 2.0), at, turn_deg), "face", name
    )


class Lobby:
    """Sends faces through the classifier, no faster than `people` answers."""

    def __init__(self, graph, example):
        self.graph, self.people = graph, graph.listen("people")
        self._stamps = itertools.count(10**9, 10**8)
        graph.start(example)
        graph.wait(lambda: graph.node.count_subscribers("people") > 1)

    def show(self, seconds, *faces):
        for stamp_ns in itertools.islice(self._stamps, round(10 * seconds)):
            self.graph.send([Frame("face", stamp_ns, faces, "camera")], 0.01)
        self.graph.wait(
            lambda: self.people and self.people[-1].header.stamp.sec >= stamp_ns // 10**9 - 1
        )

    def show_until(self, condition, *faces):
        self.graph.wait(lambda: self.show(0.4, *faces) or condition())


@pytest.fixture
def lobby(pipeline):
    started = []

    def start(example):
        started.append(example)
        return Lobby(pipeline, example)

    yield start
    for example in started:
        pipeline.processes[example].terminate()
        pipeline.wait_for_exit(example)
    pipeline.wait(lambda: pipeline.node.count_subscribers("people") == 1)


def test_a_visitor_is_greeted_once_and_only_when_facing_and_smiling(pipeline, lobby):
    room = lobby("example_behaviour")
    said = pipeline.listen("say")
    visitor = face("a", "happy", LEFT)
    others = face("b", "angry", RIGHT), face("c", "happy", RIGHT, away_deg=60)

    room.show_until(lambda: said, visitor, *others)
    room.show(2, face("a", "sad", LEFT), *others)
    room.show(1, *others)
    room.show(2, visitor, *others)
    pipeline.spin(0.3)
    assert [message.data for message in said] == ["Good to see you smile."]

    # Gone for longer than anyone is remembered, they are a new visitor.
    room.show(5)
    room.show_until(lambda: len(said) == 2, visitor)


def test_the_head_turns_to_a_smile_and_stays_with_that_visitor(pipeline, lobby):
    room = lobby("example_head")
    goals = pipeline.listen("head/goal")
    left = [math.atan2(1, 2), math.atan2(0.5, math.hypot(1, 2))]

    def aims_at(angles):
        return goals and np.allclose(goals[-1].position, angles, atol=0.02)

    room.show_until(lambda: goals, face("b", "angry", RIGHT), face("a", "happy", LEFT))
    both = face("b", "happy", RIGHT), face("a", "sad", LEFT, away_deg=50)
    room.show_until(lambda: len(goals) > 20, *both)
    assert goals[0].name == ["head_pan", "head_tilt"]
    assert all(np.allclose(goal.position, left, atol=0.02) for goal in goals)

    room.show_until(lambda: aims_at([-math.atan2(0.5, 2), 0]), both[0])

    # A camera on the head, which has turned 0.5 rad to the left.
    camera = about_axis((0, 0, 1), 0.5) @ Transform(rotation=(-0.5, 0.5, -0.5, 0.5))
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    static = pipeline.node.create_publisher(TFMessage, "/tf_static", latched)
    static.publish(build.head_frames([HeadFrame("camera", "neck", 0, camera)]))
    pipeline.set_for_test("classifier", "", target_frame="neck")
    room.show_until(lambda: aims_at([0.5 - math.atan2(0.5, 2), 0]), both[0])
