"""Images as recordings. The tracker's libraries are imported only when they are needed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame
from emotion_perception.points.names import Modality
from emotion_perception.recordings.images.cache import cached_recording
from emotion_perception.recordings.images.folders import STILLS, colour_files
from emotion_perception.recordings.recording import ReadOptions, Recording

_BAG_FILES = (".mcap", ".db3", ".zstd")


def open_file(path: Path, options: ReadOptions) -> Recording | None:
    """Open an image, a video, or a folder that has images and is no bag."""
    if (kind := _kind(path)) is None:
        return None
    crops = options.crops and kind != "video"
    modalities: tuple[Modality, ...] = ("face",) if crops else options.tracker_settings().modalities
    return cached_recording(path, kind, modalities, options, partial(_track, path, kind, options))


def _kind(path: Path) -> str | None:
    if path.is_dir():
        is_bag = any(file.suffix in _BAG_FILES for file in path.iterdir())
        return "image_folder" if not is_bag and colour_files(path) else None
    if path.suffix.lower() in STILLS:
        return "image"
    try:
        from emotion_perception.recordings.images.video import media_kind
    except ImportError as error:
        raise InputError(
            f'no points have this suffix, and a video needs {error.name}: pip install ".[camera]"'
        ) from None
    return media_kind(path)


def _track(path: Path, kind: str, options: ReadOptions) -> Iterator[Frame]:
    import emotion_perception.tracking.extra  # noqa: F401 (it says what to install)
    from emotion_perception.recordings.images.tracking import TRACK

    return TRACK[kind](path, options)
