"""Still images, videos and folders of frames, as the points that the camera tracker finds.

The tracker's libraries are imported only when there is something to track.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from emotion_perception.points.frames import Frame
from emotion_perception.points.names import Modality
from emotion_perception.recordings.image_cache import cached
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.tracking.settings import TrackerSettings

STILLS = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
VIDEOS = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".flv")

_COLOUR_FOLDERS = ("color", "colour", "rgb")
_BAG_FILES = (".mcap", ".db3")


def open_file(path: Path, options: ReadOptions) -> Recording | None:
    """Open an image or a video, or a folder if it has images and is no bag."""
    kind = "image" if path.suffix.lower() in STILLS else "video"
    if path.is_dir():
        if any(file.suffix in _BAG_FILES for file in path.iterdir()) or not colour_files(path):
            return None
        kind = "image_folder"
    crops = options.crops and kind != "video"
    modalities: tuple[Modality, ...] = ("face",) if crops else tracker_settings(options).modalities
    return tracked(path, kind, modalities, options, partial(_track, path, kind, options))


def tracked(
    path: Path,
    kind: str,
    modalities: tuple[Modality, ...],
    options: ReadOptions,
    track: Callable[[], Iterator[Frame]],
) -> Recording:
    """A recording that calls `track` only for what the cache lacks."""
    return Recording(path, kind, modalities, partial(cached, path, options, track))


def tracker_settings(options: ReadOptions) -> TrackerSettings:
    """The defaults, with the user's `name=value` pairs."""
    pairs = (pair.partition("=") for pair in options.tracker.split(",") if pair.strip())
    return TrackerSettings().updated({name.strip(): value.strip() for name, _, value in pairs})


def colour_files(folder: Path) -> list[Path]:
    """A folder's colour images, which may lie in a folder of their own."""
    return image_files(subfolder(folder, *_COLOUR_FOLDERS) or folder)


def subfolder(folder: Path, *names: str) -> Path | None:
    """The folder in `folder` with one of these names, in any letter case."""
    found = (path for path in folder.iterdir() if path.name.lower() in names and path.is_dir())
    return min(found, default=None)


def image_files(folder: Path) -> list[Path]:
    """The images in a folder, with 2.png before 10.png."""
    files = (f for f in folder.iterdir() if f.suffix.lower() in STILLS and f.name[0] != ".")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(24), file.name))


def _track(path: Path, kind: str, options: ReadOptions) -> Iterator[Frame]:
    from emotion_perception.recordings import image_tracking

    return image_tracking.TRACK[kind](path, options)
