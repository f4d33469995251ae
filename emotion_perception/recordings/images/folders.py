"""A folder of frames: its colour images, their depth, and its camera."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.tracking.camera import Intrinsics

STILLS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".avif", ".heic", ".heif", ".ppm", ".pgm", ".pnm", ".tga"),
)


def colour_files(folder: Path) -> list[Path]:
    """A folder's colour images, which may lie in a folder of their own."""
    return _image_files(_subfolder(folder, "color", "colour", "rgb") or folder)


def depth_files(folder: Path, colours: list[Path]) -> list[Path | None]:
    """Each colour image's depth: that of the same name or, if no names agree, the next in order."""
    depth_folder = _subfolder(folder, "depth")
    depths = _image_files(depth_folder) if depth_folder else []
    by_name = {file.stem: file for file in depths}
    matched = [by_name.get(file.stem) for file in colours]
    if any(matched) or not depths:
        return matched
    if len(depths) != len(colours):
        raise InputError(
            f"{len(colours)} colour and {len(depths)} depth images have different names: "
            "give each pair the same name"
        )
    return list(depths)


def read_intrinsics(path: Path) -> Intrinsics:
    """Read a camera.json."""
    names = [field.name for field in fields(Intrinsics)]
    try:
        width, height, *others = map(json.loads(path.read_bytes()).__getitem__, names)
        return Intrinsics(int(width), int(height), *map(float, others))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"it must be a JSON object with the numbers {', '.join(names)}") from None


def _subfolder(folder: Path, *names: str) -> Path | None:
    """The folder in `folder` with one of these names, in any letter case."""
    found = (path for path in folder.iterdir() if path.name.lower() in names and path.is_dir())
    return min(found, default=None)


def numbered(files: Iterable[Path]) -> list[Path]:
    """Sort files with 2.png before 10.png, and leave out hidden ones."""
    shown = (file for file in files if not file.name.startswith("."))
    return sorted(shown, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(24), file.name))


def _image_files(folder: Path) -> list[Path]:
    return numbered(file for file in folder.iterdir() if file.suffix.lower() in STILLS)
