import dataclasses

import acting
import cv2
import numpy as np
import pytest
from filming import azure_joints
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from emotion_perception.drawing.painting import ARROW, COLOURS, DARK, Caption
from emotion_perception.drawing.scene import Scene
from emotion_perception.pipeline.results import Cues, People, Person
from emotion_perception.points import puppet
from emotion_perception.points.frames import NS_PER_S, SPACES, Frame, TrackedPoints
from emotion_perception.points.layouts import AZURE_KINECT, FACE_68, KINECT_V2
from emotion_perception.points.names import JOINT
from emotion_perception.tracking.camera import Intrinsics
from emotion_perception.tracking.tracker import Tracker

CAMERA = Intrinsics(640, 480, 500, 500, 300, 250)
BLACK = np.zeros((480, 640, 3), np.uint8)
BODY = puppet.placed(puppet.body(arms_out_deg=(90, 10)), (0.2, 0.1, 3))


def scene_of(*people, frame_id="camera", label="unknown"):
    scene = Scene()
    for modality in {person.layout.modality for person in people}:
        own = tuple(person for person in people if person.layout.modality == modality)
        scene.see(Frame(modality, 0, own, frame_id))
    known = (Person(p.id, 0, label, 0, 0.9, (), (), 0, 0, Cues()) for p in people)
    scene.caption(People(0, frame_id, tuple(known)))
    return scene


def where(picture, colour):
    """The x and y of each pixel that has about this colour: (n, 2)."""
    return np.argwhere(np.abs(picture.astype(int) - colour).max(axis=2) < 30)[:, ::-1]


def distances(pixels, others):
    return np.linalg.norm(pixels[:, None] - others, axis=2).min(axis=1)


def opencv_pixels(points):
    matrix = np.array([[CAMERA.fx, 0, CAMERA.cx], [0, CAMERA.fy, CAMERA.cy], [0, 0, 1.0]])
    return cv2.projectPoints(points, np.zeros(3), np.zeros(3), matrix, None)[0][:, 0]


@pytest.mark.parametrize("space", ["metric", "relative"])
@pytest.mark.parametrize("longest_px", [640, 320])
def test_each_joint_is_drawn_where_the_camera_saw_it(space, longest_px):
    person = acting.person(BODY)
    if space == "relative":
        centred = acting.person(BODY - BODY.mean(axis=0), space=space)
        person = dataclasses.replace(centred, head=BODY[JOINT["head"]])

    picture = scene_of(person, label="happy").draw_on(0, BLACK, CAMERA, longest_px)

    expected = opencv_pixels(BODY[: JOINT["nose"]]) * longest_px / 640
    assert picture.shape[1] == longest_px
    assert distances(expected, where(picture, COLOURS["happy"])).max() < 1.5
    assert not BLACK.any()


def test_the_trackers_skeleton_lands_on_the_person_with_or_without_depth(one_person):
    (colour, depth), camera = one_person[0][0], one_person[1]
    drawn = []
    for given_depth in (depth, None):
        tracker = Tracker()
        frames = [f for n in range(8) for f in tracker.step(n * 10**8, colour, given_depth, camera)]
        (body,) = [frame for frame in frames if frame.modality == "body"][-1].people
        drawn.append(where(scene_of(body, label="sad").draw_on(0, BLACK, camera), COLOURS["sad"]))

    assert np.quantile(distances(drawn[0][::20], drawn[1]), 0.99) < 3


def test_an_azure_kinects_joints_are_moved_to_its_colour_camera():
    head = np.array([[0.3, -0.2, 2.0]])
    person = TrackedPoints("a", AZURE_KINECT, "metric", azure_joints(head[0]).astype(np.float32))

    scene = scene_of(person, frame_id="k4a_depth_camera_link", label="sad")

    drawn = where(scene.draw_on(0, BLACK, CAMERA), COLOURS["sad"])
    assert distances(opencv_pixels(head), drawn)[0] < 2


@pytest.mark.parametrize("turn_deg", [-40, 40])
@pytest.mark.parametrize("alone", [False, True])
def test_the_arrow_points_the_way_that_the_head_does(turn_deg, alone):
    nose, ahead = puppet.placed(np.array([[0, 0, 0], [0, 0, 1.0]]), (0, 0, 0.8), turn_deg)
    face = acting.person(puppet.placed(puppet.face(), (0, 0, 0.8), turn_deg), "face")
    scene = scene_of(face, label="happy")

    picture = scene.draw_alone(0) if alone else scene.draw_on(0, BLACK, CAMERA)

    offset = where(picture, ARROW)[:, 0].mean() - picture.shape[1] / 2
    assert offset * np.sign(ahead[0] - nose[0]) > 20


def test_points_that_are_stale_ended_or_have_no_place_leave_the_image_as_it_was():
    ended = scene_of(acting.person(BODY))
    ended.see(Frame("body", 0, end_of_stream=True))

    assert not ended.draw_on(0, BLACK, CAMERA).any()
    assert not scene_of(acting.person(BODY)).draw_on(NS_PER_S, BLACK, CAMERA).any()
    assert not scene_of(acting.person(BODY, space="relative")).draw_on(0, BLACK, CAMERA).any()
    assert (
        not scene_of(acting.person(BODY * np.float32([1, 1, -1]))).draw_on(0, BLACK, CAMERA).any()
    )


@pytest.mark.parametrize(("space", "unit"), [("metric", 1), ("relative", 100), ("image", 300)])
def test_figures_alone_fill_the_picture_in_any_unit_and_place(space, unit):
    person = acting.person((BODY + np.float32([5, 0, -9])) * unit, space=space)

    picture = scene_of(person, label="happy").draw_alone(0)

    assert np.ptp(where(picture, COLOURS["happy"])[:, 1]) > 0.7 * len(picture)
    assert (picture[[0, -1]] == DARK).all()


def test_people_with_no_place_stand_apart():
    people = [acting.person(BODY, person_id=name, space="relative") for name in "ab"]

    alone, both = (
        where(scene_of(*p).draw_alone(0), COLOURS["unknown"]) for p in (people[:1], people)
    )

    assert np.ptp(both[:, 0]) > 1.3 * np.ptp(alone[:, 0])


def test_a_caption_gives_no_confidence_without_a_label():
    assert Caption("unknown", 0.3).lines("a") == ["a: unknown"]
    assert Caption("happy", 0.84, 1.26, True, True).lines("a\n") == [
        "a?: happy 84%",
        "1.3 m, facing, speaking",
    ]


@given(
    st.data(), st.sampled_from([KINECT_V2, FACE_68]), st.sampled_from(SPACES), st.text(max_size=256)
)
def test_any_points_and_any_id_can_be_drawn(data, layout, space, person_id):
    positions = data.draw(arrays(np.float32, (len(layout.points), 3), elements=st.floats(width=32)))
    scene = scene_of(TrackedPoints(person_id, layout, space, positions), label=person_id)

    assert scene.draw_alone(0).shape == (720, 960, 3)
    assert scene.draw_on(0, BLACK[:3, :5], CAMERA).shape == (3, 5, 3)
