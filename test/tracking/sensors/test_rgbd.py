import numpy as np
import pytest
from filming import EPOCH_NS, Driver, assert_same_frames

from emotion_perception.tracking.camera import Intrinsics
from emotion_perception.tracking.sensors.rgbd import RgbdCamera
from emotion_perception.tracking.tracker import Tracker, TrackerSettings

driver = Driver()
BLANK = np.zeros((48, 64, 3), np.uint8)


def faces_camera(warnings, expect_depth):
    return RgbdCamera(Tracker(TrackerSettings(bodies=False)), expect_depth, warnings.append)


def test_a_bad_image_is_skipped_and_a_missing_stamp_is_filled():
    warnings = []
    camera = faces_camera(warnings, expect_depth=False)
    assert camera.on_colour(driver.image(BLANK, "hsv"), 1) == []
    (frame,) = camera.on_colour(driver.image(BLANK, "rgb8", stamp_ns=0), EPOCH_NS)
    assert (frame.stamp_ns, frame.frame_id, camera.skipped) == (EPOCH_NS, "camera", 1)
    assert "hsv" in warnings[0]


def test_depth_that_cannot_be_used_costs_no_frame():
    warnings = []
    camera = faces_camera(warnings, expect_depth=True)
    for stamp_ns in (10**8, 2 * 10**8):
        assert camera.on_colour(driver.image(BLANK, "rgb8", stamp_ns), 0) == []
        assert (
            len(camera.on_depth(driver.image(np.ones((64, 64), "u2"), "16UC1", stamp_ns), 0)) == 1
        )
        camera.on_info(driver.info(Intrinsics.nominal(64, 48, 60)))
    assert "CameraInfo" in warnings[0]
    assert "not registered" in warnings[1]


def test_depth_of_the_same_size_in_its_own_frame_is_left_out(one_person):
    (colour, depth), intrinsics = one_person[0][0], one_person[1]

    def space(depth_frame):
        tracker = Tracker(TrackerSettings(bodies=False))
        camera = RgbdCamera(tracker, True, warnings.append, "color/image_raw", "depth/image_raw")
        camera.on_info(driver.info(intrinsics))
        camera.on_depth(driver.image(depth, "16UC1", 1, depth_frame), 0)
        (frame,) = camera.on_colour(driver.image(colour, "rgb8", 1, "color_optical"), 0)
        return frame.people[0].space

    warnings = []
    assert (space("color_optical"), warnings) == ("metric", [])
    assert space("depth_optical") == "relative"
    assert "depth_registration" in warnings[0]


@pytest.mark.parametrize(("topic", "matrix"), [("image_raw", 0), ("image_rect_color", 1)])
def test_rectified_images_are_read_with_the_projection_matrix(one_person, topic, matrix):
    colour, depth = one_person[0][0]
    cameras = (one_person[1], Intrinsics(640, 480, 550, 560, 300, 250))
    info = driver.info(cameras[0])
    info.p = np.array([550, 0, 300, 0, 0, 560, 250, 0, 0, 0, 1, 0], float)
    settings = TrackerSettings(bodies=False)
    camera = RgbdCamera(Tracker(settings), colour_topic=topic)
    camera.on_info(info)
    camera.on_depth(driver.image(depth, "16UC1"), 0)

    frames = camera.on_colour(driver.image(colour, "rgb8"), 0)

    assert_same_frames(frames, Tracker(settings).step(1, colour, depth, cameras[matrix], "camera"))
