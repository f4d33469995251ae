import array
import contextlib
import io
import struct

import cv2
import numpy as np
import pytest
from filming import Driver
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from emotion_perception.errors import InputError
from emotion_perception.tracking.camera import Intrinsics
from emotion_perception.tracking.sensors.decoding import (
    colour_from_file,
    decode_colour,
    decode_depth,
    decode_intrinsics,
)

driver = Driver()
RGB = np.random.default_rng(0).integers(0, 256, (4, 6, 3), dtype=np.uint8)
ALPHA = np.full((4, 6, 1), 255, np.uint8)
MILLIMETRES = np.arange(24, dtype=np.uint16).reshape(4, 6) * 150


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("rgb8", RGB),
        ("bgr8", RGB[..., ::-1]),
        ("rgba8", np.dstack([RGB, ALPHA])),
        ("bgra8", np.dstack([RGB[..., ::-1], ALPHA])),
    ],
)
def test_every_channel_order_gives_rgb(encoding, pixels, padding):
    assert (decode_colour(driver.image(pixels, encoding, padding=padding)) == RGB).all()


def test_grey_fills_all_channels():
    assert (decode_colour(driver.image(RGB[..., 0], "mono8")) == RGB[..., :1]).all()


Y, U, V = 81, 90, 240  # Pure red in BT.601.


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        *((name, np.tile([[U, Y], [V, Y]], (4, 3, 1))) for name in ("yuv422", "uyvy")),
        *((name, np.tile([[Y, U], [Y, V]], (4, 3, 1))) for name in ("yuv422_yuy2", "yuyv")),
        ("nv12", np.vstack([np.full((4, 6), Y), np.tile([U, V], (2, 3))])),
        ("nv21", np.vstack([np.full((4, 6), Y), np.tile([V, U], (2, 3))])),
        *(
            (
                f"bayer_{mosaic}8",
                np.tile(np.reshape([255 * (c == "r") for c in mosaic], (2, 2)), (2, 3)),
            )
            for mosaic in ("rggb", "bggr", "gbrg", "grbg")
        ),
    ],
)
def test_red_is_red_in_yuv_and_in_mosaics(encoding, pixels):
    colour = decode_colour(driver.image(pixels.astype(np.uint8), encoding, height=4))
    np.testing.assert_allclose(colour, np.tile([255, 0, 0], (4, 6, 1)), atol=2)


def test_data_may_be_an_array_as_in_rclpy():
    assert (
        decode_colour(driver.image(RGB, "rgb8", data=array.array("B", RGB.tobytes()))) == RGB
    ).all()


def test_compressed_colour_is_rgb():
    message = driver.compressed(saved(Image.fromarray(RGB)), "rgb8; png compressed bgr8")
    assert (decode_colour(message) == RGB).all()


def test_a_photograph_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert colour_from_file(saved(Image.fromarray(RGB), "JPEG", exif=exif)).shape == (6, 4, 3)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("encoding", "kind"), [("16UC1", "u2"), ("32FC1", "f4")])
def test_depth_is_read_in_either_byte_order_with_padding(encoding, kind, order):
    sent = MILLIMETRES.astype(order + kind)
    depth = decode_depth(driver.image(sent, encoding, padding=3, is_bigendian=order == ">"))
    assert depth.dtype == np.dtype(kind)
    assert (depth == MILLIMETRES).all()


def test_compressed_depth_in_millimetres():
    png = saved(Image.fromarray(MILLIMETRES))
    for data, transport in [
        (bytes(12) + png, "16UC1; compressedDepth png"),
        (bytes(12) + png, "16UC1; compressedDepth"),
        (png, "16UC1; png compressed "),
    ]:
        assert (decode_depth(driver.compressed(data, transport)) == MILLIMETRES).all()


def test_compressed_depth_in_metres_is_sent_as_its_inverse():
    scale = 100.0 * 101.0
    offset = 1 - scale / 10.0
    inverse = np.array([[round(scale / 2.5 + offset), 0]], np.uint16)
    data = struct.pack("<iff", 0, scale, offset) + saved(Image.fromarray(inverse))
    depth = decode_depth(driver.compressed(data, "32FC1; compressedDepth png"))
    np.testing.assert_allclose(depth, [[2.5, np.nan]], atol=0.001)


@pytest.mark.parametrize("ros1", [False, True])
def test_camera_info(ros1):
    camera = Intrinsics(640, 480, 600.0, 601.0, 320.5, 240.5)
    assert decode_intrinsics(Driver(ros1).info(camera)) == camera
    assert decode_intrinsics(Driver(ros1).make("sensor_msgs/msg/CameraInfo")) is None


@pytest.mark.parametrize(
    ("decode", "message", "cause"),
    [
        (decode_colour, driver.image(RGB, "rgb8", height=5), "too few"),
        (decode_colour, driver.image(RGB, "rgb8", width=0), "empty"),
        (decode_colour, driver.image(RGB, "rgb8", width=10**4, height=10**4), "limit"),
        (decode_colour, driver.image(RGB, "hsv"), "cannot read colour as 'hsv'"),
        (decode_colour, driver.image(MILLIMETRES, "16UC1"), "carries depth"),
        (decode_colour, driver.compressed(b"text", "jpeg"), "damaged"),
        (decode_depth, driver.image(RGB, "rgb8"), "16UC1 or 32FC1"),
        (decode_depth, driver.compressed(bytes(40), "16UC1; compressedDepth rvl"), "png"),
        (decode_depth, driver.compressed(cv2.imencode(".jpg", RGB)[1], "16UC1; jpeg"), "JPEG"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(decode, message, cause):
    with pytest.raises(InputError, match=cause):
        decode(message)


def test_a_huge_image_is_refused_by_its_header():
    with pytest.raises(InputError, match="limit"):
        colour_from_file(saved(Image.new("1", (9000, 8000))))


@given(
    st.sampled_from(["rgb8", "bgra8", "mono8", "yuyv", "nv12", "bayer_rggb8", "16UC1", "32FC1"]),
    *[st.integers(0, 5)] * 2,
    st.integers(0, 24),
)
def test_any_geometry_gives_an_image_of_that_size_or_our_error(encoding, width, height, step):
    message = driver.image(RGB, encoding, width=width, height=height, step=step)
    for decode in (decode_colour, decode_depth):
        with contextlib.suppress(InputError):
            assert decode(message).shape[:2] == (height, width)
