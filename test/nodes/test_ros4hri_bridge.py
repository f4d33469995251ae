import importlib.util
import time

import acting
import numpy as np
import pytest
from nodes.camera import frames
from nodes.graph import PATIENT, build
from sensor_msgs.msg import CameraInfo

from emotion_perception.errors import REFUSED
from emotion_perception.points.layouts import FACE_68

NODE = "ros4hri_bridge"
INSTALLED = importlib.util.find_spec("hri_msgs") is not None
needs_hri_msgs = pytest.mark.skipif(not INSTALLED, reason="hri_msgs is not installed")


@pytest.mark.skipif(INSTALLED, reason="hri_msgs is installed")
def test_without_hri_msgs_it_says_so(graph):
    graph.start(NODE)

    assert graph.wait_for_exit(NODE) == REFUSED
    assert "needs the package hri_msgs" in graph.log(NODE)
    assert "Traceback" not in graph.log(NODE)


def landmarks(header, emotion, time_s):
    """A face in the middle of the image."""
    from hri_msgs.msg import FacialLandmarks

    message = FacialLandmarks(header=header, width=640, height=480)
    face = acting.person(acting.pose("face", emotion, time_s), "face", layout=FACE_68)
    centred = face.positions - np.nanmean(face.positions, axis=0)
    pixels = np.nan_to_num(centred[:, :2] * 1000 / (640, 480) + 0.5)
    for point, (x, y) in zip(message.landmarks, pixels.tolist(), strict=False):
        point.x, point.y, point.c = x, y, 1.0
    return message


def skeleton(header, x):
    """A body whose nose is half-way down the image."""
    from hri_msgs.msg import Skeleton2D as Body

    message = Body(header=header)
    places = {Body.NOSE: (0, 0), Body.NECK: (0, 0.2), Body.LEFT_EAR: (0.05, 0)}
    places |= {Body.LEFT_SHOULDER: (0.15, 0.2), Body.RIGHT_SHOULDER: (-0.15, 0.2)}
    for index, (right, down) in places.items():
        point = message.skeleton[index]
        point.x, point.y, point.c = x + right, 0.5 + down, 1.0
    return message


def keep_detecting(graph, until, faces=(), bodies=None):
    """Publish as the detectors do. `bodies` gives each id's place from left to right."""
    from hri_msgs.msg import IdsList

    def step():
        header = build.header(time.time_ns(), "optical")
        for kind, ids in (("faces", faces), ("bodies", bodies)):
            if ids:
                graph.publish(f"/humans/{kind}/tracked", IdsList(header=header, ids=list(ids)))
        for name in faces:
            graph.publish(f"/humans/faces/{name}/landmarks", faces[name](header))
        for name, x in (bodies or {}).items():
            graph.publish(f"/humans/bodies/{name}/skeleton2d", skeleton(header, x))
        graph.spin(0.05)
        return until()

    return graph.wait(step)


@needs_hri_msgs
def test_a_skeleton_gets_the_id_of_its_face_and_one_without_keeps_its_own(graph):
    graph.start(NODE, **PATIENT)
    heard = graph.listen("bodies")

    def everyone():
        people = {person.id: person for frame in frames(heard, "body") for person in frame.people}
        return people if {"fa", "by"} <= people.keys() else None

    faces = {"fa": lambda header: landmarks(header, "happy", 0)}
    body = keep_detecting(graph, everyone, faces, {"bx": 0.5, "by": 0.2})["fa"]

    assert (body.layout.name, body.space) == ("coco_18", "image")
    assert body.positions[body.layout.points.index("LEar"), :2] == pytest.approx((352, 240))


@needs_hri_msgs
def test_skeletons_alone_wait_for_the_images_size(graph):
    graph.start(NODE, **PATIENT)
    heard, bodies = graph.listen("bodies"), {"bx": 0.5}
    keep_detecting(graph, lambda: "/camera_info is silent" in graph.log(NODE), bodies=bodies)

    graph.publish("camera_info", CameraInfo(width=1280, height=720))

    keep_detecting(graph, lambda: heard and heard[-1].people, bodies=bodies)
    assert frames(heard, "body")[-1].people[0].positions[0, :2] == pytest.approx((640, 360))
    assert graph.status(NODE, "tracking")


@needs_hri_msgs
def test_a_face_without_its_mesh_is_put_down_to_its_size(graph):
    def five_points(header):
        message = landmarks(header, "happy", 0)
        for index in set(range(70)) - {30, 48, 54, 68, 69}:
            message.landmarks[index].x = message.landmarks[index].y = 0.0
        return message

    graph.start(NODE, **PATIENT)

    assert keep_detecting(graph, lambda: "2% of the image" in graph.log(NODE), {"fa": five_points})


@needs_hri_msgs
def test_each_face_gets_its_own_stamped_expression(graph):
    from hri_msgs.msg import Expression, IdsList

    graph.start(NODE, **PATIENT, publish_persons=True)
    graph.start("classifier", **PATIENT, body_model="none", min_confidence=0)
    graph.wait_for_active(NODE, "classifier")
    graph.wait(lambda: graph.node.count_publishers("faces"))
    faces, emotions = graph.listen("faces"), graph.listen("emotion")
    persons = graph.listen("/humans/persons/tracked", kind=IdsList)
    acts = {"fa": "happy", "fb": "angry"}
    graph.publish("/humans/faces/tracked", IdsList(ids=[*acts, "../x"]))
    graph.wait(lambda: graph.node.count_publishers("/humans/faces/fb/expression"))
    heard = {i: graph.listen(f"/humans/faces/{i}/expression", kind=Expression) for i in acts}

    for number in range(45):
        for face_id, emotion in acts.items():
            header = build.header(10**10 + number * 33_333_333, "optical")
            message = landmarks(header, emotion, number / 30)
            graph.publish(f"/humans/faces/{face_id}/landmarks", message)
        graph.spin(0.02)
    graph.wait(lambda: sum(len(message.people) for message in faces) == 90)
    graph.wait(lambda: all(len(expressions) >= 5 for expressions in heard.values()))
    graph.spin(0.3)

    assert (np.diff([frame.stamp_ns for frame in frames(faces, "face") if frame.people]) > 0).all()
    for face_id, expressions in heard.items():
        verdicts = [(e.header, e.label, e.confidence) for e in emotions if e.person_id == face_id]
        assert [(e.header, e.expression, e.confidence) for e in expressions[:5]] == verdicts[:5]
    assert "'../x': its id is no topic name" in graph.log(NODE)

    assert graph.wait(lambda: persons and persons[-1].ids) == ["fa", "fb"]
    assert graph.node.count_publishers("/humans/faces/tracked") == 1, "only the detector's"

    graph.publish("/humans/faces/tracked", IdsList())
    graph.wait(lambda: not graph.node.count_publishers("/humans/faces/fa/expression"))
