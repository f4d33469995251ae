"""sensor_msgs' Image, CompressedImage and CameraInfo as arrays, from rclpy or rosbags alike."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError
from emotion_perception.tracking.camera import Colour, Depth, Intrinsics, check_size
from emotion_perception.tracking.extra import cv2, pillow

_COLOURS: dict[str, tuple[int, int | None]] = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8uc3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "8uc1": (1, cv2.COLOR_GRAY2RGB),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, cv2.COLOR_YUV2RGB_NV21),
    # OpenCV names a mosaic by its second row, ROS by its first.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}
"""Bytes a pixel, and the conversion to RGB."""

_DEPTHS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}

_DEPTH_HEADER_BYTES = 12
"""Before a compressedDepth's PNG: a format number, and two floats that scale inverse depths."""


def encoding_of(message: Any) -> str:
    """An Image's encoding, or that which a CompressedImage had before, in lower case."""
    text = message.format if hasattr(message, "format") else message.encoding
    return str(text).partition(";")[0].strip().lower()


def is_depth(message: Any) -> bool:
    """Whether an Image or CompressedImage has one of the encodings of depth."""
    return encoding_of(message) in _DEPTHS


def decode_colour(message: Any) -> Colour:
    """Read an Image or a CompressedImage."""
    encoding = encoding_of(message)
    if is_depth(message):
        raise InputError(f"the colour topic carries depth ({encoding})")
    if hasattr(message, "format"):
        return colour_from_file(bytes(message.data))
    if encoding not in _COLOURS:
        raise InputError(f"cannot read colour as {encoding[:40]!r}: use {', '.join(_COLOURS)}")
    channels, conversion = _COLOURS[encoding]
    # The planar encodings keep their colours in half as many rows again.
    rows = message.height * 3 // 2 if encoding.startswith("nv") else message.height
    pixels = _rows(message, rows, channels).reshape(rows, message.width, channels)
    try:
        return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))
    except cv2.error:
        raise InputError(f"{encoding} cannot be {message.width}x{message.height}") from None


def decode_depth(message: Any) -> Depth:
    """Read an Image, or a CompressedImage of the `compressed` or `compressedDepth` transport."""
    encoding = encoding_of(message)
    if hasattr(message, "format"):
        return _compressed_depth(bytes(message.data), message.format, encoding)
    if encoding not in _DEPTHS:
        raise InputError(f"cannot read depth as {encoding[:40]!r}: use 16UC1 or 32FC1")
    kind = np.dtype(_DEPTHS[encoding])
    sent = kind.newbyteorder(">" if message.is_bigendian else "<")
    rows = np.ascontiguousarray(_rows(message, message.height, kind.itemsize))
    return rows.view(sent).astype(kind, copy=False)


def decode_intrinsics(message: Any, rectified: bool = False) -> Intrinsics | None:
    """Read a CameraInfo: `P` for rectified images, else `K`. None if the matrix is all zeros."""
    k, p = (message.k, message.p) if hasattr(message, "k") else (message.K, message.P)
    fx, _, cx, _, fy, cy = map(float, (*p[:3], *p[4:7]) if rectified and p[0] else k[:6])
    if not fx:
        return None
    roi = message.roi
    width, height = roi.width or message.width, roi.height or message.height
    return Intrinsics(int(width), int(height), fx, fy, cx - roi.x_offset, cy - roi.y_offset)


def colour_from_file(data: bytes) -> Colour:
    """Read the bytes of a JPEG, PNG or the like, turned upright if the camera noted a turn."""
    return np.asarray(cv2.cvtColor(_decompress(data, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB))


def depth_from_file(data: bytes) -> Depth:
    """Read the bytes of a 16-bit PNG, or of a TIFF."""
    depth = _decompress(data, cv2.IMREAD_UNCHANGED)
    if depth.ndim != 2 or depth.dtype not in (np.uint16, np.float32):
        raise InputError("depth must have one channel of 16 or 32 bits, which JPEG does not keep")
    return depth


def _rows(message: Any, rows: int, pixel_bytes: int) -> NDArray[np.uint8]:
    """An Image's bytes without their padding: (rows, width x pixel_bytes)."""
    check_size(message.width, message.height)
    data = np.frombuffer(message.data, np.uint8)
    row_bytes = message.width * pixel_bytes
    step = message.step or row_bytes
    if step < row_bytes or len(data) < rows * step:
        raise InputError(
            f"{len(data)} bytes in steps of {step} are too few for "
            f"{message.width}x{message.height} of {message.encoding}"
        )
    return data[: rows * step].reshape(rows, step)[:, :row_bytes]


def _compressed_depth(data: bytes, transport: str, encoding: str) -> Depth:
    if "compressedDepth" not in transport:
        return depth_from_file(data)
    if "rvl" in transport:
        raise InputError("cannot read compressedDepth as rvl: set the transport's format to png")
    depth = depth_from_file(data[_DEPTH_HEADER_BYTES:])
    if encoding != "32fc1":
        return depth
    _, scale, offset = np.frombuffer(data, "<f4", 3)
    return scale / np.where(depth > max(offset, 0), depth - offset, np.float32(np.nan))


def _decompress(data: bytes, flags: int) -> NDArray[Any]:
    try:
        # Only the header, so that a huge image is refused before it is unpacked.
        check_size(*pillow.open(io.BytesIO(data)).size)
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except pillow.DecompressionBombError:
        raise InputError("the image is far past the limit on its size") from None
    except (OSError, ValueError, cv2.error):
        image = None
    if image is None:
        raise InputError("the image is damaged, or is not a JPEG, PNG, BMP, TIFF or WebP")
    return image
