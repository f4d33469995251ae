"""Write the drawing of a whole recording as an MP4."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, groupby
from pathlib import Path
from typing import TypeVar

import numpy as np

from emotion_perception.drawing.footage import CameraImage, camera_images
from emotion_perception.drawing.scene import Scene
from emotion_perception.errors import InputError
from emotion_perception.outputs import whole_file
from emotion_perception.pipeline.pipeline import StepResult
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.points.stamps import jumped_back
from emotion_perception.recordings import ReadOptions, Recording
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.extra import av, cv2

T = TypeVar("T")

Pictures = Iterator[tuple[int, Colour]]
"""Each with its stamp."""

_TIME_BASE = Fraction(1, 90_000)
_USUAL_FPS = 30
_ALONE_NS = NS_PER_S // 32
"""Figures alone are drawn at most this often, which keeps every frame of 30 fps."""
_FULL_HD_PX = 1920 * 1080
"""Larger pictures are packed less tightly, or encoding would take most of the time and memory."""
_BT_601 = 6
"""FFmpeg's number for the colour matrix with which OpenCV converts."""


def pictures(results: Iterable[StepResult], footage: Iterator[CameraImage]) -> Pictures:
    """Draw on each image, or if there is none, draw the figures alone."""
    first = next(footage, None)
    return _on_images(results, chain([first], footage)) if first else _alone(results)


def write_video(
    path: str | Path,
    results: Iterable[StepResult],
    source: Recording,
    options: ReadOptions,
    overwrite: bool = False,
) -> None:
    """Draw a recording's results, as H.264. Each picture keeps its own time."""
    drawn = pictures(results, camera_images(source, options))
    with whole_file(path, overwrite) as scratch:
        if (first := next(drawn, None)) is None:
            raise InputError(f"cannot write {path}: the recording holds no frames")
        # Each colour sample covers two pixels each way.
        height, width = (max(side - side % 2, 2) for side in first[1].shape[:2])
        with av.open(str(scratch), "w", "mp4", {"movflags": "faststart"}) as container:
            preset = "ultrafast" if width * height > _FULL_HD_PX else "veryfast"
            stream = container.add_stream("libx264", _USUAL_FPS, {"preset": preset})
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
            codec.time_base, codec.colorspace = _TIME_BASE, _BT_601
            # B-frames reorder the pictures, which shifts a video whose rate varies.
            codec.max_b_frames = 0
            for time_ns, picture in _played(chain([first], drawn)):
                if picture.shape[:2] != (height, width):
                    picture = np.asarray(cv2.resize(picture, (width, height)), np.uint8)
                planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), np.uint8)
                frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
                frame.time_base, frame.pts = _TIME_BASE, round(time_ns / _TIME_BASE / NS_PER_S)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())


def _alone(results: Iterable[StepResult]) -> Pictures:
    scene, drawn_ns = Scene(), None
    for stamp_ns, together in groupby(results, lambda result: result.frame.stamp_ns):
        for result in together:
            _show(scene, result)
        if drawn_ns is None or abs(stamp_ns - drawn_ns) >= _ALONE_NS:
            drawn_ns = stamp_ns
            yield stamp_ns, scene.draw_alone(stamp_ns)


def _on_images(results: Iterable[StepResult], footage: Iterable[CameraImage]) -> Pictures:
    scene = Scene()
    points = _in_laps((result.frame.stamp_ns, result) for result in results)
    images = _in_laps((image.stamp_ns, image) for image in footage)
    # Of equal stamps, the points come first.
    for _, item in heapq.merge(points, images, key=lambda pair: pair[0]):
        if isinstance(item, CameraImage):
            yield item.stamp_ns, scene.draw_on(*item)
        elif isinstance(item, StepResult):
            _show(scene, item)


def _show(scene: Scene, result: StepResult) -> None:
    if result.frame.end_of_stream:  # It has the last frame's stamp, whose people are still drawn.
        return
    scene.see(result.frame)
    if result.people:
        scene.caption(result.people)


def _in_laps(stamped: Iterable[tuple[int, T]]) -> Iterator[tuple[tuple[int, int], T]]:
    """Put before each stamp how often time has started again, so that they sort as they came."""
    lap, last_ns = 0, 0
    for stamp_ns, item in stamped:
        lap, last_ns = lap + jumped_back(last_ns, stamp_ns), stamp_ns
        yield (lap, stamp_ns), item


def _played(drawn: Pictures) -> Pictures:
    """Count time from the first picture. It goes on where the stamps start again."""
    time_ns, last_ns = 0, None
    for stamp_ns, picture in drawn:
        if last_ns is not None:
            if jumped_back(last_ns, stamp_ns):
                time_ns += NS_PER_S // _USUAL_FPS
            elif stamp_ns - last_ns > NS_PER_S * _TIME_BASE:
                time_ns += stamp_ns - last_ns
            else:
                continue
        last_ns = stamp_ns
        yield time_ns, picture
