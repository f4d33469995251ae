"""Tell images apart. The tracker's libraries are imported only when there is something to track."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from emotion_perception.points.frames import Frame
from emotion_perception.points.names import Modality
from emotion_perception.recordings.images.cache import cached_recording
from emotion_perception.recordings.images.folders import STILLS, colour_files
from emotion_perception.recordings.recording import ReadOptions, Recording

VIDEOS = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".flv")

_BAG_FILES = (".mcap", ".db3")


def open_file(path: Path, options: ReadOptions) -> Recording | None:
    """Open an image or a video, or a folder if it has images and is no bag."""
    kind = "image" if path.suffix.lower() in STILLS else "video"
    if path.is_dir():
        if any(file.suffix in _BAG_FILES for file in path.iterdir()) or not colour_files(path):
            return None
        kind = "image_folder"
    crops = options.crops and kind != "video"
    modalities: tuple[Modality, ...] = ("face",) if crops else options.tracker_settings().modalities
    return cached_recording(path, kind, modalities, options, partial(_track, path, kind, options))


def _track(path: Path, kind: str, options: ReadOptions) -> Iterator[Frame]:
    from emotion_perception.recordings.images.tracking import TRACK

    return TRACK[kind](path, options)
