import numpy as np
import pytest
from filming import EPOCH_NS, PERIOD_NS, Driver, azure_joints, ids

from emotion_perception.points.frames import Frame, TrackedPoints
from emotion_perception.points.layouts import AZURE_KINECT, FACE_MESH
from emotion_perception.tracking.sensors.azure import AzureKinect, FaceMatcher, bodies_from_markers
from emotion_perception.tracking.settings import TrackerSettings

driver = Driver()
JOINTS = np.arange(96.0).reshape(32, 3) / 64
NO_FACES = TrackerSettings(faces=False)


def test_markers_become_bodies_in_any_order():
    message = driver.markers({1: JOINTS, 12: JOINTS + 1}, EPOCH_NS)
    message.markers.reverse()
    (frame,) = AzureKinect(NO_FACES).on_markers(message, 5)
    assert (frame.stamp_ns, frame.frame_id) == (EPOCH_NS, "depth_camera_link")
    people = {person.id: person.positions.tolist() for person in frame.people}
    assert people == {"body1": JOINTS.tolist(), "body12": (JOINTS + 1).tolist()}


def test_the_26_joints_of_early_sdks_keep_their_names():
    (body,) = bodies_from_markers(driver.markers({1: JOINTS[:26]}).markers)
    named = dict(zip(AZURE_KINECT.points, body.positions, strict=True))
    for name, old in {"WRIST_LEFT": 7, "CLAVICLE_RIGHT": 8, "HIP_LEFT": 12, "NOSE": 21}.items():
        assert (named[name] == JOINTS[old]).all()
    assert np.isnan(named["HAND_LEFT"]).all()


def test_an_empty_array_is_stamped_on_the_sensors_clock():
    kinect = AzureKinect(NO_FACES)
    kinect.on_markers(driver.markers({1: JOINTS}, 10**9), EPOCH_NS)
    (frame,) = kinect.on_markers(driver.markers({}), EPOCH_NS + PERIOD_NS)
    assert (frame.stamp_ns, frame.people) == (10**9 + PERIOD_NS, ())
    assert frame.frame_id == "depth_camera_link"


def test_other_markers_are_skipped_with_a_warning():
    warnings = []
    assert (
        AzureKinect(NO_FACES, warnings.append).on_markers(driver.markers({0: JOINTS[:5]}), 1) == []
    )
    assert "has 5 joints" in warnings[0]


def see(matcher, step, heads, faces):
    """Take heads by body number, and faces by id. Return the faces' new ids, in order."""
    bodies = driver.markers({number: azure_joints(head) for number, head in heads.items()})
    matcher.see_bodies(Frame("body", step * PERIOD_NS, bodies_from_markers(bodies.markers)))
    mesh = np.ones((468, 3), np.float32)
    people = tuple(
        TrackedPoints(name, FACE_MESH, "relative", mesh, head=np.float32(head))
        for name, head in faces.items()
    )
    return [p.id for p in matcher.name(Frame("face", step * PERIOD_NS, people)).people]


def test_a_far_face_finds_its_head_despite_the_tilt_between_the_cameras():
    adult, child = (0.0, -0.4, 4.0), (0.0, 0.0, 4.0)
    assert see(FaceMatcher(), 0, {1: adult, 2: child}, {"a": child, "b": adult}) == [
        "body2",
        "body1",
    ]


def test_a_face_keeps_its_id_while_its_body_is_missing():
    matcher, head = FaceMatcher(), (0.2, 0.0, 2.0)
    assert see(matcher, 0, {4: head}, {"a": head}) == ["body4"]
    assert see(matcher, 1, {}, {"a": head}) == ["body4"]
    assert see(matcher, 2, {5: head}, {"a": head}) == ["body5"]


def test_a_face_without_a_body_soon_goes_by_its_own_id():
    matcher, head = FaceMatcher(), (0.0, 0.0, 2.0)
    faces = {"a": head, "b": (0.2, 0.0, 2.0)}
    assert see(matcher, 0, {1: head}, faces) == ["body1"]
    assert see(matcher, 5, {1: head}, faces) == ["body1", "b"]


@pytest.mark.parametrize("with_info", [True, False])
def test_real_faces_get_the_ids_of_their_heads(two_people, with_info):
    images, camera = two_people
    kinect = AzureKinect(TrackerSettings())
    if with_info:
        kinect.on_info(driver.info(camera))
    focal = camera.fx if with_info else 320
    pixels = {7: (267, 200), 3: (459, 80)}
    heads = {
        n: azure_joints([(x - 320) / focal * 2, (y - 240) / focal * 2, 2])
        for n, (x, y) in pixels.items()
    }
    kinect.on_markers(driver.markers(heads, EPOCH_NS), 0)
    (faces,) = kinect.on_colour(driver.image(images[0][0], "rgb8", EPOCH_NS), 0)
    assert (ids(faces), faces.frame_id) == (["body3", "body7"], "depth_camera_link")
    for face in faces.people:
        head = heads[int(face.id.removeprefix("body"))][0]
        np.testing.assert_allclose(face.head / face.head[2], head / head[2], atol=0.04)
