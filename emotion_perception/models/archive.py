"""The container of a model: a NumPy `.npz` of plain arrays, and one of JSON text. No pickle."""

from __future__ import annotations

import io
import json
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import EmotionPerceptionError, ModelError
from emotion_perception.limits import MAX_MODEL_BYTES, MAX_MODEL_HEADER_BYTES

FORMAT = "emotion_perception model"
FORMAT_VERSION = 2

DEFAULT_FOLDER = Path(__file__).parent / "default"

_HEADER = "header.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, MemoryError),
    *(
        KeyError,
        ValueError,
        TypeError,
        AttributeError,
        SyntaxError,
        tokenize.TokenError,
        OverflowError,
    ),
)


def write_archive(
    path: Path, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write to exactly this path. The same content gives the same bytes."""
    text = json.dumps({"format": FORMAT, "version": FORMAT_VERSION, **header}, indent=1)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


def model_path(name: str | Path) -> Path:
    """A model's file. `dtw_svm` is the shipped model of that method, unless a file has the name."""
    path = Path(name).expanduser()
    return DEFAULT_FOLDER / "dtw_svm.npz" if name == "dtw_svm" and not path.is_file() else path


def is_model(path: Path) -> bool:
    """Whether a file is meant as a model, even a damaged one. No recording is a zip file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


@contextmanager
def reading(path: Path) -> Iterator[tuple[dict[str, Any], zipfile.ZipFile]]:
    """Give the checked header and the open archive. Any fault within is blamed on the file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_MODEL_BYTES:
                raise ModelError(f"it unpacks to more than the limit of {MAX_MODEL_BYTES >> 20} MB")
            header = json.loads(_unpack(archive, _HEADER)) if _HEADER in archive.namelist() else {}
            if header.get("format") != FORMAT:
                raise ModelError("it is not a model of emotion_perception")
            if header["version"] > FORMAT_VERSION:
                raise ModelError(
                    f"its format, version {header['version']}, is newer than this release, "
                    f"which reads up to {FORMAT_VERSION}: upgrade emotion_perception"
                )
            yield header, archive
    except EmotionPerceptionError as error:
        raise ModelError(f"cannot use model {path}: {error}") from None
    except OSError as error:
        raise ModelError(f"cannot read model {path}: {error.strerror or error}") from None
    except _DAMAGE as error:
        raise ModelError(
            f"cannot use model {path}: it is truncated, damaged or not a model ({error})"
        ) from None


def read_arrays(archive: zipfile.ZipFile) -> dict[str, NDArray[Any]]:
    """Read every array. They must hold finite numbers."""
    arrays = {}
    for entry in archive.namelist():
        if entry.endswith(".npy"):
            # Read whole, so that the checksum is tested before NumPy parses anything.
            data = io.BytesIO(_unpack(archive, entry))
            array = np.lib.format.read_array(data, allow_pickle=False)
            if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
                raise ModelError(f"its array {entry} holds something other than finite numbers")
            arrays[entry.removesuffix(".npy")] = array
    return arrays


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    """Unpack no more than the entry states, which zipfile can do only for these two methods."""
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ModelError(f"its entry {name} is compressed with something other than deflate")
    if name == _HEADER and entry.file_size > MAX_MODEL_HEADER_BYTES:
        raise ModelError(f"its header is past the limit of {MAX_MODEL_HEADER_BYTES >> 20} MB")
    with archive.open(entry) as file:
        return file.read(entry.file_size)
