import numpy as np
from filming import azure_joints, ids
from nodes.camera import frames, header, info, jpeg
from nodes.graph import PATIENT, build
from visualization_msgs.msg import Marker, MarkerArray

from emotion_perception.tracking.tracker import Tracker

NODE = "azure_kinect"


def markers(bodies, number):
    array = MarkerArray()
    for body, joints in bodies.items():
        for joint, position in enumerate(joints):
            array.markers.append(Marker(header=header(number), id=100 * body + joint))
            array.markers[-1].pose.position = build.point(position)
    return array


def test_markers_become_bodies_and_bad_ones_are_skipped(graph):
    joints = np.random.default_rng(0).random((32, 3))
    graph.start(NODE, **PATIENT)
    graph.wait_for_active(NODE)
    graph.wait(lambda: graph.node.count_publishers("bodies"))
    bodies = graph.listen("bodies")

    for number, people in enumerate([{7: joints[:5]}, {7: joints}, {}]):
        graph.publish("body_tracking_data", markers(people, number))
    graph.wait(lambda: len(bodies) == 2)

    one, nobody = frames(bodies, "body")
    assert (ids(one), ids(nobody), bodies[0].header) == (["body7"], [], header(1))
    np.testing.assert_allclose(one.people[0].positions, joints, atol=1e-6)
    assert nobody.stamp_ns > one.stamp_ns
    assert "has 5 joints" in graph.log(NODE)
    assert not graph.node.count_publishers("faces")


def test_each_face_gets_the_id_of_the_nearest_head(graph, two_people):
    images, camera = two_people
    seen = Tracker().step(1, *images[0], camera)[0].people
    left, right = sorted((person.positions[0] for person in seen), key=lambda nose: nose[0])
    graph.start(NODE, **PATIENT, colour_topic="rgb/image_raw/compressed")
    graph.wait_for_active(NODE)
    graph.wait(lambda: graph.node.count_publishers("faces"))
    bodies, faces = graph.listen("bodies"), graph.listen("faces")

    graph.publish("rgb/camera_info", info(camera))
    graph.publish("body_tracking_data", markers({9: azure_joints(left), 4: azure_joints(right)}, 0))
    graph.wait(lambda: bodies)
    for number in range(6):
        graph.publish("rgb/image_raw/compressed", jpeg(images[number][0], header=header(number)))
        graph.wait(lambda number=number: len(faces) > number)

    assert {name for frame in frames(faces, "face") for name in ids(frame)} == {"body4", "body9"}
