"""Find the reader for a file. A new format is a module with `open_file`, and a line here."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.points.camera_pitch import parse_pitch
from emotion_perception.points.frames import Frame, Points
from emotion_perception.points.names import MODALITIES
from emotion_perception.recordings.recording import ReadOptions, Recording, naming

BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".active", ".zstd")

_BAGS, _IMAGES = ("bags.opening",), ("images.opening",)
_FOLDERS = (*_IMAGES, "keypoints_json", *_BAGS)
_TABLES = ("tables.openface", "tables.kinect", "tables.points_csv", "tables.headerless")

_READERS: dict[str, tuple[str, ...]] = {
    ".bvh": ("bvh",),
    **dict.fromkeys((".csv", ".tsv", ".txt"), _TABLES),
    ".json": ("keypoints_json", "kinect_json"),
    ".skeleton": ("ntu",),
    ".trc": ("markers.trc",),
    ".c3d": ("markers.c3d_files",),
    ".npy": ("npy",),
    **dict.fromkeys(BAG_SUFFIXES, _BAGS),
}
"""The modules to ask in turn, imported only then. Any other suffix may be an image's."""

_NO_OPTIONS = ReadOptions()


def open_recording(path: str | Path, options: ReadOptions = _NO_OPTIONS) -> Recording:
    """Open a recording in any format that we read. "demo" is the generated one."""
    recording, up = _open(Path(path), options), parse_pitch(options.camera_pitch_deg)
    return recording if up is None else replace(recording, read=partial(_with_up, recording, up))


def _with_up(recording: Recording, up: Points) -> Iterator[Frame]:
    for frame in recording.read():
        yield replace(frame, up=up) if frame.modality == "body" and frame.up is None else frame


def _open(path: Path, options: ReadOptions) -> Recording:
    with naming(path):
        if str(path) == "demo" and not path.exists():
            from emotion_perception.points.demo import demo_frames

            return Recording(path, "generated", MODALITIES, demo_frames)
        if not path.exists():
            raise InputError("no such file")
        if not path.is_dir() and not (path.is_file() and path.stat().st_size):
            raise InputError("the file is empty, or is not a regular file")
        for name in _FOLDERS if path.is_dir() else _READERS.get(path.suffix.lower(), _IMAGES):
            reader = importlib.import_module(f"{__package__}.{name}")
            if recording := reader.open_file(path, options):
                return recording
        raise InputError(
            "this is not a video or an image that FFmpeg can open, "
            f"and the other formats end in {' '.join(_READERS)}"
        )
