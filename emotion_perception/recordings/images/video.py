"""Decode a video with FFmpeg, as a player shows it."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.recordings.images.matroska import with_skipped_blocks
from emotion_perception.recordings.rows import rate_to_use
from emotion_perception.tracking.camera import Colour, check_size

logger = logging.getLogger(__name__)

_USUAL_FPS = 30
_MAX_FAILED_READS = 100
_ZEROS = bytes(256)
"""Coded H.264 and HEVC never have three zero bytes in a row."""

_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")
"""FFmpeg would draw such text as a video."""
_STILL_BRANDS = ("avif", "heic", "heix", "mif1")


def media_kind(path: Path) -> str | None:
    """Tell an "image" from a "video" by its content. None if it is neither."""
    try:
        with _opened(path) as container:
            name = container.format.name
            if name in _TEXT_FORMATS or not container.streams.video:
                return None
            is_still = name.endswith("_pipe") or name == "image2" or _is_heif(container)
            return "image" if is_still else "video"
    except av.FFmpegError:
        return None


def video_images(
    path: Path, fps: float = 0.0, wanted: Callable[[int], bool] = lambda _: True
) -> Iterator[tuple[int, Colour]]:
    """Yield each RGB image that decodes with its stamp, if that is `wanted`. Warn of damage."""
    faults: list[str] = []
    count, time_s = 0, -math.inf
    try:
        with _opened(path, faults) as container:
            stream = _main_stream(container)
            stated = stream.codec_context.framerate if _is_bare(container) else stream.average_rate
            own_fps = float(stated or stream.guessed_rate or _USUAL_FPS)
            rate = rate_to_use(path, own_fps, fps)
            period_s, overruled = 1 / rate, rate != own_fps
            start_s = float((stream.start_time or 0) * stream.time_base)
            packets = _packets(container, stream, faults)
            if container.format.name.startswith("matroska"):
                packets = with_skipped_blocks(path, packets, faults)
            for frame in _decoded(container, stream, packets, faults):
                # Phones and webcams vary their rate, so each frame's own time is the best.
                own_s = (
                    count * period_s if overruled or frame.time is None else frame.time - start_s
                )
                time_s = max(own_s, 0) if max(own_s, 0) > time_s else time_s + period_s
                count += 1
                if wanted(stamp_ns := round(time_s * NS_PER_S)):
                    yield stamp_ns, _as_displayed(frame, stream.sample_aspect_ratio)
    except av.FFmpegError as error:
        faults.append(f"is damaged: {error.strerror}")
    finally:
        if faults and count:
            logger.warning("%s %s. Read the %d frames that decode", path, faults[0], count)
    if not count:
        raise InputError("this is not a video or an image, or it is too damaged to decode")


@contextmanager
def _opened(path: Path, faults: list[str] | None = None) -> Iterator[Any]:
    with path.open("rb") as file:
        with _matroska_errors([] if faults is None else faults):
            container = _open(file)
        with container:
            yield container


def _open(file: BinaryIO) -> Any:
    # Given an open file and no protocols, a playlist cannot make FFmpeg open anything else.
    options: dict[str, Any] = {"container_options": {"protocol_whitelist": "none"}}
    try:
        return av.open(file, "r", **options)
    except UnicodeDecodeError:
        # Older PyAV refuses tags that are not UTF-8. Newer has no such option.
        file.seek(0)
        options["metadata_errors"] = "replace"
        return av.open(file, "r", **options)


@contextmanager
def _matroska_errors(faults: list[str]) -> Iterator[None]:
    """FFmpeg skips damage in an MKV or WebM, and tells only its log."""
    level, skipping = av.logging.get_level(), av.logging.get_skip_repeated()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as logs:
            yield
    finally:
        av.logging.set_level(level)
        av.logging.set_skip_repeated(skipping)
        errors = (text for _, name, text in logs if name.startswith("matroska"))
        faults += ("is cut short" if "prematurely" in text else "is damaged" for text in errors)


def _is_bare(container: Any) -> bool:
    """A stream with no container has no times, and no framing whose damage would show."""
    return container.format.name in ("h264", "hevc")


def _is_heif(container: Any) -> bool:
    return container.metadata.get("major_brand") in _STILL_BRANDS


def _main_stream(container: Any) -> Any:
    if _is_heif(container) and len(container.streams.video) > 3:
        raise InputError("this image is stored as tiles, which we cannot join: save it as a JPEG")
    if (stream := container.streams.best("video")) is None:
        raise InputError("this file has no video")
    if (codec := stream.codec_context) is None:
        raise InputError("FFmpeg has no decoder for this video's codec")
    if codec.width:
        check_size(codec.width, codec.height)
    return stream


def _decoded(
    container: Any, stream: Any, packets: Iterator[Any], faults: list[str]
) -> Iterator[Any]:
    for packet in packets:
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            faults.append("is damaged")
            continue
        if (packet and packet.is_corrupt) or any(frame.is_corrupt for frame in frames):
            faults.append("is damaged")
        if packet and _is_bare(container) and _ZEROS in bytes(packet):
            faults.append("is damaged")
        yield from frames


def _packets(container: Any, stream: Any, faults: list[str]) -> Iterator[Any]:
    """Every packet that can be read, and then None, which flushes the decoder."""
    packets, count, last, failures = container.demux(stream), 0, 0, 0
    while failures < _MAX_FAILED_READS:
        try:
            with _matroska_errors(faults):
                packet = next(packets, None)
        except av.FFmpegError:
            faults.append("is damaged")
            packets, failures = container.demux(stream), failures + 1
            continue
        if packet is None:
            break
        if packet.size:
            count, last, failures = count + 1, max(last, packet.pts or packet.dts or 0), 0
            yield packet
    # An edited MP4 or an AVI with dropped frames has fewer packets too, but reaches its end.
    end = stream.frames if container.format.name == "avi" else stream.duration or 0
    if count < stream.frames and last + 3 * end / stream.frames < end + (stream.start_time or 0):
        faults.insert(0, f"is cut short or damaged: it should have {stream.frames} frames")
    yield None


def _as_displayed(frame: Any, pixel_aspect: Any) -> Colour:
    """Make the pixels square, and turn or mirror the image as its display matrix says."""
    width = round(frame.width * (pixel_aspect or 1))
    check_size(width, frame.height)
    image = frame.to_ndarray(width=width, height=frame.height, format="rgb24")
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        # A pixel at (x, y) is shown at (ax + cy, bx + dy).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32, 5).tolist()
        if abs(b) > abs(a):
            image, a, d = image.swapaxes(0, 1), c, b
        image = image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(image)
