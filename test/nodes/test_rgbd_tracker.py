import signal
from functools import partial

import numpy as np
import psutil
import pytest
from filming import EPOCH_NS, PERIOD_NS, assert_same_frames, ids
from nodes.camera import film, frames, header, image, info, jpeg
from nodes.graph import PATIENT, open_graph
from rclpy.utilities import get_rmw_implementation_identifier
from scipy.spatial.distance import pdist

from emotion_perception.tracking.tracker import Tracker

NODE = "rgbd_tracker"
TOPICS = {"colour_topic": "camera/colour", "depth_topic": "camera/depth"}
BLANK = np.zeros((48, 64, 3), np.uint8)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with open_graph(tmp_path_factory.mktemp("logs")) as graph:
        graph.start(NODE, autostart=False)
        assert graph.change_state(NODE, "configure")
        yield graph


@pytest.fixture
def tracking(shared):
    """A function that activates the module's node afresh, with these parameters."""
    shared.begin_test(NODE)

    def activate(**parameters):
        if shared.state(NODE) == "active":
            shared.change_state(NODE, "deactivate")
        shared.undo()
        for name, value in (TOPICS | PATIENT | {"bodies": True} | parameters).items():
            assert shared.set(NODE, **{name: value}) is None
        assert shared.change_state(NODE, "activate")
        shared.wait(lambda: shared.node.count_publishers("faces"))
        return shared

    return activate


def keep_sending(graph, topic, message, until, **options):
    """As a camera does, so that it matters not which images are lost."""

    def step():
        graph.publish(topic, message, **options)
        graph.spin(0.03)
        return until()

    graph.wait(step)


def test_one_person_gives_one_steady_id_and_the_librarys_own_points(tracking, one_person):
    images, camera = one_person

    bodies, faces = film(tracking(), images, camera)

    assert len(ids(bodies[0])) == 1
    assert all(ids(frame) == ids(bodies[0]) for frame in bodies)
    assert sum(ids(frame) == ids(bodies[0]) for frame in faces) >= 0.9 * len(images)
    assert {person.space for frame in bodies + faces for person in frame.people} == {"metric"}
    tracker = Tracker()
    for number, pair in enumerate(images[:5]):
        expected = tracker.step(EPOCH_NS + number * PERIOD_NS, *pair, camera, "optical")
        for frame in expected:
            frame.people[0].id = ids(bodies[0])[0]
        assert_same_frames([bodies[number], faces[number]], expected)


def test_two_people_give_two_steady_ids(tracking, two_people):
    bodies, faces = film(tracking(), *two_people)

    assert len(ids(bodies[0])) == 2
    assert all(ids(frame) == ids(bodies[0]) for frame in bodies)
    for person_id in ids(bodies[0]):
        assert sum(person_id in ids(frame) for frame in faces) >= 0.8 * len(faces)


def test_depth_in_metres_gives_the_same_joints_and_none_the_same_shape(tracking, one_person):
    images, camera = one_person[0][:3], one_person[1]
    in_metres = [(c, np.where(d, d / 1000, np.nan).astype(np.float32)) for c, d in images]

    def last_body(images, **parameters):
        return film(tracking(**parameters), images, camera)[0][-1].people[0]

    whole, floating = last_body(images), last_body(in_metres)
    unplaced = last_body([(colour, None) for colour, _ in images], depth_topic="none")

    assert (whole.space, floating.space, unplaced.space) == ("metric", "metric", "relative")
    np.testing.assert_allclose(floating.positions, whole.positions, atol=1e-5)
    shape, placed = pdist(unplaced.positions), pdist(whole.positions)
    np.testing.assert_allclose(shape / shape.max(), placed / placed.max(), atol=1e-3)


def test_best_effort_jpegs_with_empty_headers_give_stamped_faces_alone(tracking, one_person):
    graph = tracking(bodies=False, colour_topic="webcam/jpeg", depth_topic="none")
    faces, before_ns = graph.listen("faces"), graph.node.get_clock().now().nanoseconds

    keep_sending(
        graph, "webcam/jpeg", jpeg(one_person[0][0][0]), lambda: len(faces) > 3, reliable=False
    )

    heard = frames(faces, "face")
    assert (np.diff([before_ns, *(frame.stamp_ns for frame in heard)]) > 0).all()
    assert (len(heard[-1].people), heard[-1].frame_id) == (1, "camera")
    assert not graph.node.count_publishers("bodies")


def test_verdicts_resume_after_the_tracker_is_killed_and_restarted(graph, one_person):
    emotions, picture = graph.listen("emotion"), jpeg(one_person[0][0][0])
    graph.start("classifier")

    for _ in range(2):
        emotions.clear()
        tracker = graph.start(NODE, bodies=False, colour_topic="webcam", depth_topic="none")
        keep_sending(graph, "webcam", picture, lambda: emotions and emotions[-1].tracked)
        tracker.kill()
        graph.wait(lambda: not emotions[-1].tracked)

    assert {(emotion.person_id, emotion.source) for emotion in emotions} == {("person1", "face")}


def test_a_wrong_topic_is_named_with_the_one_that_has_images(tracking):
    graph = tracking(colour_topic="wrong/image")
    graph.publish("right/image", image(BLANK), heard=False)

    graph.status(NODE, "no input on /wrong/image")
    graph.wait(lambda: "published on /right/image" in graph.log(NODE))


def test_colour_goes_on_while_depth_is_missing_and_says_so(tracking):
    graph = tracking()
    faces = graph.listen("faces")

    keep_sending(graph, "camera/colour", image(BLANK), lambda: faces)

    graph.status(NODE, "no input on /camera/depth")


def test_a_bad_image_is_reported_and_a_dead_camera_ends_the_stream(tracking):
    graph = tracking(depth_topic="none", input_timeout_s=0.5)
    faces, cut_short = graph.listen("faces"), image(BLANK)
    cut_short.height += 1

    keep_sending(graph, "camera/colour", cut_short, lambda: "too few" in graph.log(NODE))
    keep_sending(graph, "camera/colour", image(BLANK), lambda: faces)

    graph.wait(lambda: faces[-1].end_of_stream)
    assert int(graph.status(NODE)[1]["unreadable"]) > 0


def test_each_image_of_a_burst_is_handled_or_counted_as_dropped(tracking, one_person):
    graph = tracking(depth_topic="none")
    faces, message = graph.listen("faces"), jpeg(one_person[0][0][0])

    for number in range(10):
        message.header = header(number)
        graph.publish("camera/colour", message)
        graph.wait(lambda: faces)
    graph.wait(lambda: faces[-1].header == header(9))

    graph.status(NODE)
    values = graph.status(NODE)[1]
    assert (int(values["handled"]), int(values["dropped"])) == (len(faces), 10 - len(faces))


@pytest.mark.skipif("fastrtps" not in get_rmw_implementation_identifier(), reason="not Fast DDS")
def test_our_profile_makes_room_for_large_best_effort_images(tracking):
    graph = tracking(depth_topic="none")
    faces, message = graph.listen("faces"), image(np.zeros((1080, 1920, 3), np.uint8))

    keep_sending(graph, "camera/colour", message, lambda: len(faces) >= 3, reliable=False)

    # The watcher has the profile. Without it, DDS shares less memory than one image takes.
    shared = [m for m in psutil.Process().memory_maps(grouped=False) if "/dev/shm/fast" in m.path]
    assert max(mapping.size for mapping in shared) > 8 * len(message.data)


def test_settings_change_while_it_runs_and_bad_ones_are_refused(tracking):
    graph = tracking(depth_topic="none")
    faces = graph.listen("faces")

    assert "no valid topic name" in graph.set(NODE, colour_topic="a b")
    assert "/absent" in graph.set(NODE, weights_folder="/absent")
    assert graph.set(NODE, colour_topic="other") is None

    keep_sending(graph, "other", image(BLANK), lambda: faces)
    assert graph.change_state(NODE, "deactivate")
    graph.wait(lambda: faces[-1].end_of_stream)


def test_ids_are_prefixed_and_new_after_the_process_stalls(graph, one_person):
    faces, picture = graph.listen("faces"), jpeg(one_person[0][0][0])
    settings = {"colour_topic": "webcam", "depth_topic": "none", "id_prefix": "front_"}
    tracker = graph.start(NODE, bodies=False, **settings)
    keep_sending(graph, "webcam", picture, lambda: faces)
    before = ids(frames(faces, "face")[-1])

    tracker.send_signal(signal.SIGSTOP)
    graph.spin(1.6)
    tracker.send_signal(signal.SIGCONT)
    keep_sending(graph, "webcam", picture, lambda: ids(frames(faces, "face")[-1]) != before)

    assert ids(frames(faces, "face")[0]) == ["front_person1"]
    assert any(message.end_of_stream for message in faces)


def test_unregistered_depth_is_used_only_on_the_users_word(tracking, one_person):
    (colour, depth), camera = one_person[0][0], one_person[1]
    unregistered = image(depth, header=header(0))
    unregistered.header.frame_id = "depth_optical"

    for trusted, space in ((False, "relative"), (True, "metric")):
        graph = tracking(trust_depth=trusted)
        faces = graph.listen("faces")
        graph.publish("camera/camera_info", info(camera))
        graph.publish("camera/depth", unregistered)
        graph.publish("camera/colour", image(colour, header=header(0)))

        assert graph.wait(partial(frames, faces, "face"))[0].people[0].space == space
    assert "does not seem registered" in graph.log(NODE)
