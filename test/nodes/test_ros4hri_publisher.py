import importlib.util

import pytest
from nodes.graph import build
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from emotion_perception.errors import REFUSED
from emotion_perception.pipeline.placing import place_heads
from emotion_perception.pipeline.results import Cues, HeadPose, Location, People, Person
from emotion_perception.points.tf_tree import TransformTree

NODE = "ros4hri_publisher"
INSTALLED = importlib.util.find_spec("hri_msgs") is not None


def message(stamp_ns, label):
    box, place = (0.25, 0.125, 0.5, 0.75), Location("camera", (0.5, -0.25, 2), True, stamp_ns)
    cues = Cues(place, box, box, HeadPose(0.0, 0.0, 0.0), True)
    people = People(stamp_ns, "camera", (Person("7", 0, label, 0, 0.5, (), (), 0, 0, cues),))
    return build.people(people, place_heads(people, TransformTree(), ""))


@pytest.mark.skipif(INSTALLED, reason="hri_msgs is installed")
def test_without_hri_msgs_it_says_so(graph):
    graph.start(NODE)

    assert graph.wait_for_exit(NODE) == REFUSED
    assert "needs the package hri_msgs" in graph.log(NODE)


@pytest.mark.skipif(not INSTALLED, reason="hri_msgs is not installed")
def test_a_listener_reads_a_person_until_the_input_stops(graph):
    from hri_msgs.msg import Expression, IdsList, NormalizedRegionOfInterest2D

    graph.start(NODE, input_timeout_s=3600, max_delay_s=3600)
    graph.wait_for_active(NODE)
    stamps = iter(range(10**9, 10**12, 10**8))
    lists, tf = graph.listen("/humans/faces/tracked", kind=IdsList), graph.listen("/tf")
    regions = graph.listen("/humans/faces/id_7/roi", kind=NormalizedRegionOfInterest2D)
    expressions = graph.listen("/humans/faces/id_7/expression", kind=Expression)

    def show(label, until):
        graph.wait(
            lambda: (
                graph.publish("people", message(next(stamps), label)) or graph.spin(0.05) or until()
            )
        )

    show("happy", lambda: regions and expressions and tf and lists and lists[-1].ids == ["id_7"])
    count = len(regions)
    show("unknown", lambda: len(regions) > count + 5 and expressions[-1].expression != "happy")
    assert [each.expression for each in expressions[-2:]] == ["happy", "unknown"]
    assert (regions[0].xmin, regions[0].ymax, regions[0].header.frame_id) == (0.25, 0.75, "camera")
    face = {each.child_frame_id: each for each in tf[0].transforms}["face_id_7"]
    place = face.transform.translation
    assert (place.x, place.y, place.z) == pytest.approx((0.5, -0.25, 2), abs=1e-5)

    late, latched = [], QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    graph.node.create_subscription(String, "/humans/persons/id_7/face_id", late.append, latched)
    assert graph.wait(lambda: late)[0].data == "id_7"

    assert graph.set(NODE, input_timeout_s=0.5) is None
    graph.wait(lambda: not lists[-1].ids)
    graph.wait(lambda: not graph.node.count_publishers("/humans/faces/id_7/roi"))

    graph.publish("/humans/faces/tracked", IdsList())
    graph.status(NODE, "another node publishes /humans/faces/tracked")
