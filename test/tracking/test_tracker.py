import cv2
import numpy as np
import pytest
from filming import EPOCH_NS, PERIOD_NS, assert_same_frames, ids, turning
from scipy.spatial.distance import pdist

from emotion_perception.errors import InputError, SettingError
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.tracking.tracker import Intrinsics, Tracker, TrackerSettings

NOSE, MESH_NOSE = 0, 4
FOREARMS = [(13, 15), (14, 16)]
BLANK = np.zeros((480, 640, 3), np.uint8)


def track(images, camera=None, period_ns=PERIOD_NS, tracker=None, **settings):
    """Take [(colour, depth)]. Return each modality's frames."""
    tracker = tracker or Tracker(TrackerSettings(**settings))
    steps = [
        tracker.step(EPOCH_NS + i * period_ns, colour, depth, camera)
        for i, (colour, depth) in enumerate(images)
    ]
    return list(zip(*steps, strict=True))


def positions(frames):
    return np.array([frame.people[0].positions for frame in frames if frame.people])


def staged(two_people, *places, size=(480, 640)):
    """The clip's standing man, with his left and top edges at each place, in a room's grey."""
    man = two_people[0][0][0][20:, 385:530]
    image = np.full((*size, 3), 110, np.uint8)
    for x, y in places:
        image[y : y + man.shape[0], x : x + man.shape[1]] = man
    return image, np.full(size, 2300, np.uint16)


@pytest.fixture(scope="module")
def seated(one_person):
    return track(*one_person)


def test_one_person_keeps_one_id_and_mostly_has_a_face(seated):
    bodies, faces = seated
    assert all(ids(frame) == ["person1"] for frame in bodies)
    assert sum(ids(frame) == ["person1"] for frame in faces) >= 0.9 * len(faces)


def test_sizes_are_human_and_steady(seated):
    bodies, faces = map(positions, seated)
    for elbow, wrist in FOREARMS:
        lengths = np.linalg.norm(bodies[:, elbow] - bodies[:, wrist], axis=1)
        low, middle, high = np.percentile(lengths, [5, 50, 95])
        assert 0.21 < middle < 0.29
        assert high - low < 0.1 * middle
    assert 0.08 < np.median(np.linalg.norm(faces[:, 33] - faces[:, 263], axis=1)) < 0.105


def test_the_face_lies_at_the_sensors_depth_with_its_nose_in_front(seated, one_person):
    images, camera = one_person
    face = seated[1][0].people[0].positions
    x, y = camera.pixels(face)[MESH_NOSE].round().astype(int)
    assert face[MESH_NOSE, 2] == pytest.approx(images[0][1][y, x] / 1000, abs=0.08)
    assert face[MESH_NOSE, 2] < face[[234, 454], 2].mean() - 0.05


def test_a_real_movement_is_a_segment(seated):
    segmenter = Segmenter()
    assert any(segmenter.step(frame).segments for frame in seated[0])


def test_two_people_keep_their_ids_and_each_face_is_on_its_own_body(two_people):
    bodies, faces = track(*two_people)
    assert all(ids(frame) == ["person1", "person2"] for frame in bodies)
    assert sum(len(frame.people) for frame in faces) > 0.85 * 2 * len(faces)
    first = {person.id: person.positions[NOSE] for person in bodies[0].people}
    for frame in bodies + faces:
        for person in frame.people:
            nose = person.positions[NOSE if frame.modality == "body" else MESH_NOSE]
            assert np.linalg.norm(nose - first[person.id]) < 0.3


def test_six_people_are_followed_and_no_more_than_asked(two_people):
    crowd = staged(two_people, *((30 + 225 * i, 130) for i in range(7)), size=(720, 1600))
    bodies, faces = track([crowd] * 3)
    assert ids(bodies[-1]) == ids(faces[-1]) == [f"person{n}" for n in range(1, 7)]


def test_a_newcomer_is_found_within_half_a_second(two_people):
    alone, joined = staged(two_people, (60, 10)), staged(two_people, (60, 10), (420, 10))
    bodies, faces = track([alone] + [joined] * 5)
    assert ids(bodies[0]) == ["person1"]
    assert ids(bodies[-1]) == ids(faces[-1]) == ["person1", "person2"]


@pytest.mark.parametrize(("hidden_frames", "id_after"), [(5, "person1"), (35, "person2")])
def test_an_id_outlasts_a_short_absence_only(two_people, hidden_frames, id_after):
    there, gone = staged(two_people, (200, 10)), staged(two_people)
    bodies, faces = track([there] + [gone] * hidden_frames + [there] * 5)
    assert ids(bodies[1]) == ids(faces[1]) == []
    assert ids(bodies[-1]) == ids(faces[-1]) == [id_after]


def test_ids_stay_put_when_someone_walks_past_in_front(two_people):
    images = [staged(two_people, (250, 0), (x, 20)) for x in range(20, 490, 18)]
    camera = two_people[1]
    bodies, _ = track(images, camera)
    left_to_right = [
        [p.id for p in sorted(frame.people, key=lambda p: p.positions[NOSE, 0])]
        for frame in (bodies[4], bodies[-1])
    ]
    assert len(left_to_right[0]) == 2
    assert left_to_right[1] == left_to_right[0][::-1]


@pytest.mark.parametrize(
    ("clip", "number", "dimming"),
    [("one_person", 0, 1), ("two_people", 0, 2), ("two_people", 10, 2)],
)
def test_still_people_in_noisy_images_make_no_segment(request, clip, number, dimming):
    images, camera = request.getfixturevalue(clip)
    colour, depth = images[number][0] // dimming, images[number][1]
    rng = np.random.default_rng(0)
    noisy = (
        (cv2.add(colour, rng.integers(-12, 13, colour.shape, np.int16), dtype=cv2.CV_8U), depth)
        for _ in range(60)
    )
    (bodies,) = track(noisy, camera, period_ns=PERIOD_NS // 3, faces=False)
    assert all(frame.people for frame in bodies)
    segmenter = Segmenter()
    assert not any(segmenter.step(frame).segments for frame in bodies)


@pytest.mark.parametrize(
    ("clip", "number", "axis"),
    [
        ("one_person", 0, (0, 1, 0)),
        ("one_person", 30, (0, 1, 0)),
        ("two_people", 0, (0, 1, 0)),
        ("two_people", 10, (0.6, 0, 0)),
    ],
)
def test_still_people_make_no_segment_while_the_camera_turns(request, clip, number, axis):
    images, camera = request.getfixturevalue(clip)
    views = turning([images[number]] * 120, camera, axis, fps=15)

    (bodies,) = track(views, camera, period_ns=10**9 // 15, faces=False)

    assert all(ids(frame) == ids(bodies[0]) != [] for frame in bodies)
    segmenter = Segmenter()
    assert not any(segmenter.step(frame).segments for frame in bodies)


def test_a_camera_that_stops_with_someone_half_out_of_view_makes_no_segment(two_people):
    images, camera = two_people
    away = list(turning([images[0]] * 16, camera, (0, 1, 0), fps=15))
    views = [*away, *away[-1:] * 45, *away[::-1], *away[:1] * 30]

    (bodies,) = track(views, camera, period_ns=10**9 // 15, faces=False)

    segmenter = Segmenter()
    assert not any(segmenter.step(frame).segments for frame in bodies)


def test_a_real_movement_is_a_segment_while_the_camera_turns(one_person):
    images, camera = one_person

    (bodies,) = track(turning(images[:40], camera, (0, 1, 0), fps=10), camera, faces=False)

    segmenter = Segmenter()
    assert any(segmenter.step(frame).segments for frame in bodies)


def test_float_depth_in_either_unit_with_holes_or_at_half_size_gives_the_same_joints(
    one_person, seated
):
    images, camera = one_person
    holes = np.random.default_rng(0).random((480, 640)) < 0.5
    for change, tolerance_m in [
        (lambda depth: np.where(depth, depth / 1000, np.nan).astype(np.float32), 1e-5),
        (lambda depth: depth.astype(np.float32), 1e-5),
        (lambda depth: np.where(holes, 0, depth), 0.06),
        (lambda depth: depth[::2, ::2], 0.03),
    ]:
        changed = track([(colour, change(depth)) for colour, depth in images[:3]], camera)
        for frames, expected in zip(changed, seated, strict=True):
            np.testing.assert_allclose(positions(frames), positions(expected[:3]), atol=tolerance_m)


@pytest.mark.parametrize(("with_camera", "tolerance"), [(True, 1e-4), (False, 0.03)])
def test_without_depth_the_shapes_are_the_same_but_have_no_place(
    one_person, seated, with_camera, tolerance
):
    images, camera = one_person
    flat = track([(colour, None) for colour, _ in images[:5]], camera if with_camera else None)
    for frames, metric in zip(flat, seated, strict=True):
        assert (frames[4].people[0].space, metric[4].people[0].space) == ("relative", "metric")
        shape, expected = (pdist(f[4].people[0].positions) for f in (frames, metric))
        np.testing.assert_allclose(shape / shape.max(), expected / expected.max(), atol=tolerance)


@pytest.mark.parametrize("with_camera", [True, False])
def test_without_depth_the_head_is_within_a_fifth_of_where_depth_puts_it(two_people, with_camera):
    images, camera = two_people
    flat = Tracker().step(0, images[0][0], None, camera if with_camera else None)
    metric = Tracker().step(0, *images[0], camera)
    for frame, truth, head_points in zip(flat, metric, ([7, 8], [168]), strict=True):
        assert len(frame.people) == 2
        for person, same in zip(frame.people, truth.people, strict=True):
            head = same.positions[head_points].mean(axis=0)
            assert same.head is None
            assert np.linalg.norm(person.head - head) < 0.2 * np.linalg.norm(head)


def test_a_box_holds_the_whole_person_or_their_face(two_people):
    bodies, faces = Tracker().step(0, staged(two_people, (200, 10))[0])
    size = (640, 480, 640, 480)
    np.testing.assert_allclose(bodies.people[0].box * size, (215, 35, 325, 470), atol=25)
    np.testing.assert_allclose(faces.people[0].box * size, (254, 50, 294, 100), atol=8)


def test_a_short_loss_of_depth_is_bridged_and_a_long_one_is_admitted(one_person):
    images, camera = one_person
    colour, depth = images[0]
    blocked = np.full_like(depth, 600)
    bodies, _ = track([(colour, d) for d in [depth, None, blocked, *[depth * 0] * 11]], camera)
    assert np.ptp(positions(bodies[:6])[:, NOSE, 2]) < 0.1
    assert [frame.people[0].space for frame in bodies] == ["metric"] * 11 + ["relative"] * 3


@pytest.mark.parametrize("factor", [0.1, 3])
def test_depth_that_would_make_a_doll_or_a_giant_is_left_out_with_one_warning(
    one_person, factor, caplog
):
    (colour, depth), camera = one_person[0][0], one_person[1]

    (faces,) = track([(colour, (depth * factor).astype(np.uint16))] * 35, camera, bodies=False)

    assert {frame.people[0].space for frame in faces} == {"relative"}
    assert caplog.text.count("the depth fits nobody") == 1


@pytest.mark.parametrize(("off", "left"), [("faces", "body"), ("bodies", "face")])
def test_either_modality_works_alone(two_people, off, left):
    images, camera = two_people
    (frames,) = track(images[:24], camera, **{off: False})
    assert (frames[-1].modality, ids(frames[-1])) == (left, ["person1", "person2"])
    assert {name for frame in frames for name in ids(frame)} == {"person1", "person2"}


def test_a_loop_gives_new_ids_and_a_reset_gives_the_same_frames_again(two_people):
    images, camera = two_people
    tracker = Tracker()
    first, looped = (track(images[:4], camera, 4 * PERIOD_NS, tracker) for _ in range(2))
    tracker.reset()
    again = track(images[:4], camera, 4 * PERIOD_NS, tracker)

    assert ids(looped[0][-1]) == ["person3", "person4"]
    np.testing.assert_array_equal(positions(looped[0]), positions(first[0]))
    assert_same_frames(sum(first, ()), sum(again, ()))


def test_an_empty_room_gives_empty_frames_and_a_stale_stamp_none():
    tracker = Tracker()
    frames = tracker.step(5, BLANK, frame_id="camera")
    assert [(f.modality, f.people, f.frame_id) for f in frames] == [
        ("body", (), "camera"),
        ("face", (), "camera"),
    ]
    assert tracker.step(5, BLANK) == tracker.step(4, BLANK) == []
    assert tracker.dropped == 2


@pytest.mark.parametrize(
    ("colour", "depth", "cause"),
    [
        (BLANK[..., 0], None, "colour must be"),
        (BLANK.astype(float), None, "colour must be"),
        (np.broadcast_to(BLANK[0, 0], (9000, 9000, 3)), None, "limit"),
        (BLANK, BLANK, "depth must be"),
        (BLANK, np.zeros((424, 512), np.uint16), "not registered"),
    ],
)
def test_bad_images_are_refused(colour, depth, cause):
    with pytest.raises(InputError, match=cause):
        Tracker(TrackerSettings(bodies=False)).step(1, colour, depth)


def test_settings_and_cameras_that_make_no_sense_are_refused():
    with pytest.raises(SettingError, match="nothing to track"):
        TrackerSettings(bodies=False, faces=False)
    with pytest.raises(InputError, match="positive"):
        Intrinsics(640, 480, float("nan"), 600, 320, 240)
