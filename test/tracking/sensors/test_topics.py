import pytest

from emotion_perception.tracking.sensors.topics import is_rectified, is_registered

COLOUR = "camera_color_optical_frame"


@pytest.mark.parametrize(
    ("topic", "frame", "colour_frame", "expected"),
    [
        ("/camera/depth/image_raw", "camera_depth_optical_frame", COLOUR, False),
        ("/camera/depth/image_raw", COLOUR, COLOUR, True),
        ("/camera/depth/image_raw", "color_optical_frame", COLOUR, True),
        ("/camera/aligned_depth_to_color/image_raw", "camera_aligned_frame", COLOUR, True),
        ("/other/aligned_depth_to_color/image_raw", "other_color_optical_frame", COLOUR, False),
        ("/depth/image_raw", "", "camera", False),
        ("/depth_registered/image_raw", "", "", True),
        ("/device_0/sensor_0/Depth_0/image/data", "0", "0", False),
    ],
)
def test_depth_is_registered_if_its_frame_or_its_name_says_so(topic, frame, colour_frame, expected):
    assert is_registered(topic, frame, "/camera/color/image_raw", colour_frame) == expected


def test_rectified_images_are_known_by_a_whole_word():
    names = ["kinect2/qhd/image_color_rect", "rgb/image_rect/compressed", "direct/image_raw"]

    assert list(map(is_rectified, names)) == [True, True, False]
