"""`people`, the events and tf, on a graph."""

import math
import signal

import acting
import numpy as np
import pytest
from emotion_perception.msg import People
from nodes.graph import PATIENT, build
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage

from emotion_perception.messages import stamp_from_message
from emotion_perception.nodes.inputs.streams import FrameStream
from emotion_perception.pipeline.placing import HeadFrame
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.transforms import Transform, about_axis

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
OPTICAL = Transform((0.0, 0.0, 1.2), (-0.5, 0.5, -0.5, 0.5))


def smiling(seconds, start_s=1.0):
    pose = acting.pose("face", "happy", 2.0)
    return acting.frames(lambda _: pose, seconds, "face", fps=15, start_s=start_s)


def empty(seconds, start_s):
    stamps = np.arange(start_s, start_s + seconds, 0.1) * NS_PER_S
    return [Frame("face", round(stamp_ns), (), "camera") for stamp_ns in stamps]


def xyz(point):
    return np.array([point.x, point.y, point.z])


def mount_camera(graph, axis, degrees_at):
    """Publish a camera on a neck that turns, and return the publisher that latches the mount."""
    static = graph.node.create_publisher(TFMessage, "/tf_static", LATCHED)
    static.publish(build.head_frames([HeadFrame("camera", "neck", 0, OPTICAL)]))
    graph.wait(static.get_subscription_count)
    for time_s, degrees in degrees_at.items():
        neck = HeadFrame(
            "neck", "base_link", time_s * NS_PER_S, about_axis(axis, math.radians(degrees))
        )
        graph.publish("/tf", build.head_frames([neck]))
    graph.spin(0.5)
    return static


def test_a_visit_shows_on_people_and_in_the_events(pipeline):
    people, events = pipeline.listen("people"), pipeline.listen("emotion/events")

    pipeline.send([*empty(1, 1.0), *smiling(2, 2.0), *empty(4, 4.0)])
    pipeline.wait(lambda: events and events[-1].event == "left")

    kinds = [event.event for event in events]
    assert (kinds[0], kinds[-1]) == ("entered", "left")
    assert sorted(kinds[1:3]) == ["emotion_started", "facing_started"]
    assert sorted(kinds[3:-1]) == ["emotion_ended", "facing_ended"]
    assert stamp_from_message(events[0].header.stamp) == 2 * NS_PER_S
    counts = {stamp_from_message(m.header.stamp) / NS_PER_S: len(m.people) for m in people}
    assert {count for time_s, count in counts.items() if 2.1 < time_s < 3.9} == {1}
    assert {count for time_s, count in counts.items() if not 1.9 < time_s < 4.3} == {0}
    assert sum(2 <= time_s < 4 for time_s in counts) == 10
    [person] = [m for m in people if m.people][-1].people
    assert (person.id, person.label, person.facing, person.facing_known) == (
        "a",
        "happy",
        True,
        True,
    )
    assert person.distance_measured
    assert person.distance_m == pytest.approx(np.linalg.norm(xyz(person.position.point)))
    assert math.isnan(person.activity)
    assert not person.box


def test_a_late_subscriber_is_told_who_is_there(pipeline):
    early, late = pipeline.listen("people"), []
    pipeline.send(smiling(1))
    pipeline.wait(lambda: early and early[-1].people)

    subscription = pipeline.node.create_subscription(People, "people", late.append, LATCHED)
    pipeline.wait(lambda: late)
    pipeline.node.destroy_subscription(subscription)

    assert [person.id for person in late[0].people] == ["a"]


def test_positions_and_heads_are_in_the_target_frame_at_the_images_stamp(pipeline):
    pipeline.set_for_test("classifier", "", target_frame="base_link")
    people, transforms = pipeline.listen("people"), pipeline.listen("/tf")
    pipeline.send(smiling(1, 50.0))
    pipeline.status("classifier", "tf has no transform from 'camera' to 'base_link'")
    [unmoved] = people[-1].people
    assert unmoved.position.header.frame_id == "camera"

    pipeline.wait(lambda: pipeline.node.count_subscribers("/tf_static") == 2)
    static = mount_camera(pipeline, (0, 0, 1), {51: 0, 53: 90})
    pipeline.send(smiling(2, 51.0))
    pipeline.wait(lambda: stamp_from_message(people[-1].header.stamp) > 52.6 * NS_PER_S)
    pipeline.node.destroy_publisher(static)

    [person] = people[-1].people
    stamp = person.position.header.stamp
    pan = Rotation.from_euler("z", 45 * (stamp_from_message(stamp) / NS_PER_S - 51), degrees=True)
    right, down, ahead = xyz(unmoved.position.point)
    assert person.position.header.frame_id == "base_link"
    assert xyz(person.position.point) == pytest.approx(pan.apply([ahead, -right, 1.2 - down]), 1e-3)
    assert person.azimuth_rad == pytest.approx(unmoved.azimuth_rad, abs=1e-4)
    [head] = pipeline.wait(
        lambda: [
            each
            for message in transforms
            for each in message.transforms
            if (each.child_frame_id, each.header.stamp) == (person.head_frame, stamp)
        ]
    )
    turn = head.transform.rotation
    forward = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply([1, 0, 0])
    assert xyz(head.transform.translation) == pytest.approx(xyz(person.position.point))
    assert forward == pytest.approx(pan.apply([-1, 0, 0]), abs=0.1)


def test_live_bodies_get_their_up_from_tf(graph, node):
    frames = []
    FrameStream(node, "body", frames.append)
    mount_camera(graph, (0, 1, 0), {1: 0, 2: 60})

    graph.send([Frame("body", 3 * NS_PER_S // 2, (), "camera")])
    graph.wait(lambda: frames)

    assert frames[0].up == pytest.approx((0, -math.sqrt(0.75), -0.5), abs=1e-6)


def test_every_start_gets_its_end_on_shutdown(graph, models):
    process = graph.start("classifier", **PATIENT, **models)
    graph.wait_for_active("classifier")
    people, events = graph.listen("people"), graph.listen("emotion/events")
    graph.send(smiling(2))
    graph.wait(lambda: len(events) == 3)

    process.send_signal(signal.SIGINT)
    graph.wait(lambda: events[-1].event == "left" and not people[-1].people)

    assert sorted(event.event for event in events[3:5]) == ["emotion_ended", "facing_ended"]
