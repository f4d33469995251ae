import cv2
import numpy as np
import pytest

from emotion_perception.tracking.motion import Keyframe, MotionMask, Thumbnail, camera_motion


def noisy(size, seed):
    return np.random.default_rng(seed).integers(28, 53, (*size, 3), np.uint8)


def room(shift=0):
    blocks = np.random.default_rng(0).integers(0, 255, (15, 24, 3), np.uint8)
    wall = cv2.blur(blocks.repeat(32, 0).repeat(32, 1), (5, 5))
    return np.ascontiguousarray(wall[:, shift : shift + 640])


def motion_at(keyframe, image, places, tolerance_px=0):
    mask = MotionMask(keyframe, Thumbnail(image), tolerance_px)
    return mask.near(np.array(places, np.float32), 30).tolist()


@pytest.mark.parametrize("size", [(480, 640), (1080, 1920), (640, 360)])
def test_a_faint_change_marks_the_points_near_it_and_noise_marks_none(size):
    later = noisy(size, 1)
    later[100:150, 200:250] += 12
    places = [(225, 125), (265, 125), (100, 300), (-50, 9000)]

    assert motion_at(Keyframe(Thumbnail(noisy(size, 0))), later, places) == [1, 1, 0, 0]


def test_a_shift_within_the_tolerance_is_no_change():
    keyframe = Keyframe(Thumbnail(room()))

    assert [motion_at(keyframe, room(1), [(320, 240)], px) for px in (0, 3)] == [[1], [0]]


def test_the_cameras_motion_is_measured_and_only_other_changes_remain():
    keyframe, later = Keyframe(Thumbnail(room())), room(17)
    later[100:160, 200:260] = 255 - later[100:160, 200:260]

    motion = camera_motion(keyframe.thumbnail, Thumbnail(later), [])
    keyframe.follow(motion)

    moved = cv2.perspectiveTransform(np.array([[[100.0, 400], [600, 50]]]), motion)[0]
    np.testing.assert_allclose(moved, [[83, 400], [583, 50]], atol=0.7)
    assert motion_at(keyframe, later, [(230, 130), (450, 350), (635, 240)]) == [1, 0, 0]


def test_someone_who_fills_most_of_the_view_is_not_taken_for_the_camera():
    later = room()
    later[:, 100:540] = room(10)[:, 100:540]
    box = np.array([[120, 0], [520, 480]])

    assert camera_motion(Thumbnail(room()), Thumbnail(later), [box]) is None


def test_an_image_of_another_shape_is_all_change():
    first, other = Thumbnail(room()), noisy((90, 640), 1)

    assert motion_at(Keyframe(first), other, [(5, 5)]) == [1]
    assert camera_motion(first, Thumbnail(other), []) is None
