import importlib.util

import acting
import numpy as np
import pytest
from nodes.camera import frames
from nodes.graph import PATIENT, build

from emotion_perception.errors import REFUSED
from emotion_perception.points.layouts import FACE_68

NODE = "ros4hri_bridge"
INSTALLED = importlib.util.find_spec("hri_msgs") is not None


@pytest.mark.skipif(INSTALLED, reason="hri_msgs is installed")
def test_without_hri_msgs_it_says_so(graph):
    graph.start(NODE)

    assert graph.wait_for_exit(NODE) == REFUSED
    assert "needs the package hri_msgs" in graph.log(NODE)
    assert "Traceback" not in graph.log(NODE)


@pytest.mark.skipif(not INSTALLED, reason="hri_msgs is not installed")
def test_each_face_gets_its_own_stamped_expression(graph):
    from hri_msgs.msg import Expression, FacialLandmarks, IdsList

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
            message = FacialLandmarks(header=header, width=640, height=480)
            face = acting.person(acting.pose("face", emotion, number / 30), "face", layout=FACE_68)
            centred = face.positions - np.nanmean(face.positions, axis=0)
            pixels = np.nan_to_num(centred[:, :2] * 1000 / (640, 480) + 0.5)
            for point, (x, y) in zip(message.landmarks, pixels.tolist(), strict=False):
                point.x, point.y, point.c = x, y, 1.0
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
