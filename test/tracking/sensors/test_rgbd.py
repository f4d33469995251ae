import numpy as np
from filming import EPOCH_NS, Driver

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
