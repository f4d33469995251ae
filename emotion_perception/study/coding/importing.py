"""Make a manifest of annotations from ELAN and BORIS."""

from __future__ import annotations

import logging
import os
from collections.abc import Collection, Iterable, Iterator
from functools import cache, partial
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.labels import canonical_label
from emotion_perception.limits import MAX_CODING_BYTES
from emotion_perception.outputs import whole_file
from emotion_perception.recordings.recording import naming
from emotion_perception.recordings.tables.delimited import column_key, write_rows
from emotion_perception.study.coding import boris, elan
from emotion_perception.study.coding.annotations import FACING, IN_VIEW, Annotation
from emotion_perception.study.manifest import COLUMNS

logger = logging.getLogger(__name__)

_NOT_RECORDINGS = (".eaf", ".pfsx", ".boris", ".xlsx", ".wav", ".html", ".bak")


def read_annotations(path: Path, tiers: Collection[str] = ()) -> list[Annotation]:
    """Read an .eaf, a BORIS project or its aggregated events. `tiers` chooses among ELAN's."""
    with naming(path):
        if path.stat().st_size > MAX_CODING_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_CODING_BYTES >> 20} MB")
        if path.suffix.lower() == ".eaf":
            return elan.read_eaf(path, tiers)
        if path.name.lower().endswith((".boris", ".boris.gz")):
            return boris.read_project(path)
        if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
            raise InputError("give an .eaf, a .boris, or BORIS's aggregated events as CSV or TSV")
        return boris.read_aggregated_events(path)


def write_as_manifest(
    paths: Iterable[str | Path],
    output: str | Path,
    *,
    tiers: Collection[str] = (),
    labels: Collection[str] = (),
    recordings: str | Path | None = None,
    overwrite: bool = False,
) -> int:
    """Write a row for each annotation, and return their number.

    A bad file, or a recording that is not found, is logged as an error, and the others go on.
    """
    rows: list[dict[str, object]] = []
    for path in map(Path, paths):
        try:
            wanted = _with_labels(read_annotations(path, tiers), labels)
        except InputError as error:
            logger.error("%s", error)
        else:
            rows += _rows(path, wanted, recordings, Path(output).parent.resolve())
    if not rows:
        raise InputError(f"{output} was not written, since there is no annotation to put in it")
    names = dict.fromkeys(name for row in rows for name in row)
    used = [
        name
        for name in names
        if name in COLUMNS[:3] or any(row.get(name, "") != "" for row in rows)
    ]
    with whole_file(output, overwrite) as scratch:
        write_rows(scratch, [used, *([row.get(name) for name in used] for row in rows)])
    return len(rows)


def _with_labels(annotations: list[Annotation], labels: Collection[str]) -> list[Annotation]:
    """By default, all but our own spans of being in view and of facing."""
    if wanted := {canonical_label(label).casefold() for label in labels}:
        return [each for each in annotations if canonical_label(each.label).casefold() in wanted]
    return [
        each
        for each in annotations
        if each.tier or not (each.person_id and each.label in (FACING, IN_VIEW))
    ]


def _rows(
    path: Path, annotations: list[Annotation], recordings: str | Path | None, folder: Path
) -> Iterator[dict[str, object]]:
    find = cache(partial(_find, path, recordings))
    for each in sorted(annotations, key=lambda each: (each.media, each.start_s)):
        if (recording := find(each.media)) and each.end_s > max(each.start_s, 0):
            yield {
                "path": Path(os.path.relpath(recording, folder)).as_posix(),
                "label": " ".join(each.label.split()),
                **{"person": each.person, "start": max(each.start_s, 0), "end": each.end_s},
                "person_id": each.person_id,
                # A variable of the user's may be named like one of our columns.
                **{
                    f"coded {name}" if column_key(name) in map(column_key, COLUMNS) else name: value
                    for name, value in each.columns.items()
                },
            }


def _find(path: Path, recordings: str | Path | None, media: tuple[str, ...]) -> Path | None:
    """Look where the file says, and beside it. Or only in `recordings`, if that is given."""
    named = [Path(name.replace("\\", "/").replace("\0", "")) for name in media] or [Path(path.stem)]
    folder = Path(recordings) if recordings else path.parent
    places = [
        *(() if recordings else (folder / n for n in named)),
        *(folder / n.name for n in named),
    ]
    found = [place for place in places if place != folder and os.path.exists(place)][:1]  # noqa: PTH110
    if not found and (recordings or not media) and folder.is_dir():
        # What was coded may be a video of a bag, with the same name but for its suffix.
        stems = {stem for name in named for stem in (name.stem, name.name)}
        others = (file for file in folder.iterdir() if file.suffix.lower() not in _NOT_RECORDINGS)
        found = sorted(file for file in others if file.stem in stems and not file.samefile(path))
    if len(found) == 1:
        return found[0].parent.resolve() / found[0].name
    cause = (
        f"may be {' or '.join(file.name for file in found)}"
        if found
        else f"is not in {folder.absolute()}"
    )
    logger.error(
        "%s: its recording %s %s. Give its folder with --recordings", path, named[-1].name, cause
    )
    return None
