import numpy as np
import pytest

from emotion_perception.tracking.motion import MotionMask


def motion_at(images, places):
    mask = MotionMask()
    for index, image in enumerate(images):
        mask.update(index / 30, image)
    return mask.near(np.array(places, np.float32), 30).tolist()


def noisy(size, seed):
    return np.random.default_rng(seed).integers(28, 53, (*size, 3), np.uint8)


@pytest.mark.parametrize("size", [(480, 640), (1080, 1920), (640, 360)])
def test_a_faint_change_marks_the_points_near_it_and_noise_marks_none(size):
    images = [noisy(size, seed) for seed in range(3)]
    images[-1][100:150, 200:250] += 10

    assert motion_at(images, [(225, 125), (265, 125), (100, 300), (-50, 9000)]) == [1, 1, 0, 0]


def test_a_camera_that_turns_is_not_taken_for_noise():
    room = np.random.default_rng(0).integers(0, 255, (30, 45, 3), np.uint8).repeat(16, 0)
    room = room.repeat(16, 1)
    views = [np.ascontiguousarray(room[:, shift : shift + 640]) for shift in (0, 8, 16)]

    assert motion_at(views, [(50, 50), (320, 240), (600, 400)]) == [1, 1, 1]


def test_nothing_is_held_in_a_first_image_or_one_of_another_shape():
    assert motion_at([noisy((480, 640), 0)], [(5, 5)]) == [1]
    assert motion_at([noisy((480, 640), 0), noisy((90, 640), 1)], [(5, 5)]) == [1]
