"""Find the movements in recordings, and list them in a manifest that waits for labels."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from emotion_perception.errors import EmotionPerceptionError, InputError, SettingError
from emotion_perception.limits import MAX_NAME_LENGTH
from emotion_perception.outputs import check_writable
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.pipeline.settings import SegmenterSettings
from emotion_perception.points.frames import NS_PER_S, Frame, with_ends
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.stamps import StampWatch, Step
from emotion_perception.recordings import ReadOptions, Recording, open_recording, write_recording
from emotion_perception.study.annotating import from_origin
from emotion_perception.study.batch import Batch
from emotion_perception.study.manifest import Row, write_manifest
from emotion_perception.study.tables import Record

logger = logging.getLogger(__name__)


def movements(recording: Recording, settings: SegmenterSettings | None = None) -> Iterator[Record]:
    """Yield each finished movement's `person_id`, and its `start` and `end` in seconds."""
    if "body" not in recording.modalities:
        raise InputError(f"{recording.path}: it holds no bodies, and only they are segmented")
    origin_ns, frames = from_origin(recording)
    segmenter = Segmenter(settings)
    for frame in with_ends(frames):
        for segment in segmenter.step(frame).segments if frame.modality == "body" else ():
            if segment.final:
                yield {
                    "person_id": segment.person_id,
                    "start": (segment.start_ns - origin_ns) / NS_PER_S,
                    "end": (segment.end_ns - origin_ns) / NS_PER_S,
                }


def movement_records(
    paths: Sequence[str | Path], options: ReadOptions, settings: SegmenterSettings, batch: Batch
) -> Iterator[Record]:
    """Stream one recording's movements, or give several's in turn, each with its `path`."""
    if len(paths) == 1:
        yield from movements(open_recording(paths[0], options), settings)
        return
    for path, found in batch.each_good(partial(_listed, options, settings), paths, "segmenting"):
        yield from ({"path": str(path)} | record for record in found)


def write_movements(
    paths: Sequence[str | Path],
    output: str | Path,
    options: ReadOptions,
    settings: SegmenterSettings,
    batch: Batch,
    *,
    person: str = "",
    overwrite: bool = False,
) -> Record:
    """Write a manifest with a row for each movement and no labels, and say what it holds."""
    output = Path(output)
    if output.suffix.lower() != ".csv":
        raise InputError(f"cannot write {output}: end a manifest's name with .csv")
    distinct = {Path(path).resolve(): path for path in paths}
    if output.resolve() in distinct:
        raise InputError(f"cannot write {output}: it is one of the recordings")
    if len(person) > MAX_NAME_LENGTH:
        raise SettingError(f"a person's name is longer than {MAX_NAME_LENGTH} characters")
    check_writable(output, overwrite)
    files = [_as_file(path, output, overwrite) for path in distinct.values()]
    rows: list[Row] = []
    find = partial(_rows, options, settings, person.strip())
    for path, found in batch.each_good(find, files, "segmenting"):
        rows += found
        if not found:
            logger.warning("%s: no movement was found", path)
    if not rows:
        raise EmotionPerceptionError(f"{output} was not written: there is no movement to list")
    write_manifest(output, rows, overwrite)
    _warn_of_lost_options(options)
    recordings = len({row.path for row in rows})
    return {"manifest": str(output), "rows": len(rows), "recordings": recordings}


def _listed(options: ReadOptions, settings: SegmenterSettings, path: str | Path) -> list[Record]:
    return list(movements(open_recording(path, options), settings))


def _as_file(path: str | Path, manifest: Path, overwrite: bool) -> Path:
    """A manifest names files, so the generated recording is saved beside it."""
    if str(path) != "demo" or Path(path).exists():
        return Path(path)
    file = manifest.with_name(f"{manifest.stem}-demo.mcap")
    write_recording(file, open_recording(path).frames(), overwrite)
    return file


def _rows(options: ReadOptions, settings: SegmenterSettings, person: str, path: Path) -> list[Row]:
    recording = open_recording(path, options)
    ids: dict[Modality, set[str]] = {modality: set() for modality in MODALITIES}

    def noting_ids() -> Iterator[Frame]:
        stamps = {modality: StampWatch(modality, quiet=True) for modality in MODALITIES}
        for frame in recording.read():
            if frame.people and stamps[frame.modality].check(frame.stamp_ns) is Step.RESTART:
                raise InputError("its time jumps back, so a start and an end name no one clip")
            ids[frame.modality].update(seen.id for seen in frame.people)
            yield frame

    found = list(movements(dataclasses.replace(recording, read=noting_ids), settings))
    several = any(len(seen) > 1 for seen in ids.values())
    file = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return [
        Row(
            file,
            person=person,
            start_s=round(max(movement["start"], 0), 3),
            end_s=round(movement["end"], 3),
            fps=options.fps,
            person_id=movement["person_id"] if several else "",
        )
        for movement in sorted(found, key=lambda movement: movement["start"])
    ]


def _warn_of_lost_options(options: ReadOptions) -> None:
    lost = [
        f"--{field.name.replace('_', '-')}"
        for field in dataclasses.fields(options)
        if field.name not in ("fps", "cache_mb") and getattr(options, field.name) != field.default
    ]
    if lost:
        logger.warning("a manifest does not hold %s: repeat it to label and train", ", ".join(lost))
