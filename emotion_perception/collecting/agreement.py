"""Merge several people's labels of the same clips, and measure how well they agree."""

from __future__ import annotations

import csv
import logging
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotion_perception.collecting.sheets import Sheet, read_sheet
from emotion_perception.errors import InputError, SettingError
from emotion_perception.outputs import check_writable, whole_file
from emotion_perception.recordings.tables.delimited import column_key, text_cell
from emotion_perception.study.manifest import COLUMNS, UNIT_ALIASES, Row

logger = logging.getLogger(__name__)

Column = tuple[str, int]
"""A column's name as it is compared, and how many before it in its file have that name."""

_OWN_COLUMNS = {
    column_key(word): name for name in COLUMNS for word in (name, *UNIT_ALIASES.get(name, ()))
}

_ADVICE = (
    "Paths count from the original manifest's folder: "
    "put the raters' files beside the original, or name its folder with --folder"
)


@dataclass
class _LabelledClip:
    row: Row
    """Its first mention."""
    cells: dict[Column, str] = field(default_factory=dict)
    votes: dict[int, str] = field(default_factory=dict)
    """The label from each file that gives one."""

    def winner(self, min_agree: int) -> str:
        """The label that enough gave, or "" if there is none, or a tie."""
        ranked = [*Counter(self.votes.values()).most_common(), ("", 0), ("", 0)]
        (label, most), (_, next_most) = ranked[:2]
        return label if most >= min_agree and most > next_most else ""


def merge_labels(
    manifests: Sequence[str | Path],
    output: str | Path,
    min_agree: int | None = None,
    *,
    folder: str | Path | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write the rows that `min_agree` files, or all, label alike. Return the agreement.

    `folder` is that of the original manifest, from which the paths count.
    """
    raters = len(manifests)
    if raters < 2 or len({Path(path).resolve() for path in manifests}) < raters:
        raise SettingError("merging takes two or more manifests, each named once")
    min_agree = raters if min_agree is None else min_agree
    if not 1 <= min_agree <= raters:
        raise SettingError(f"--min-agree must be from 1 to {raters}, not {min_agree}")
    check_writable(output, overwrite)
    others = [Path(output).parent, Path(), *(Path(path).parent for path in manifests)]
    sheets = [
        _read_where_it_works(path, [Path(folder)] if folder else [Path(path).parent, *others])
        for path in manifests
    ]
    for sheet in sheets:
        if not any(row.label for row in sheet.rows):
            raise InputError(f"{sheet.path}: no row has a label: fill in a label column")
    header, clips = _gather(sheets)
    if min_agree > 1 and all(len(clip.votes) < 2 for clip in clips):
        raise InputError(f"no clip has a label in two of the manifests. {_ADVICE}")
    kept = [(clip, label) for clip in clips if (label := clip.winner(min_agree))]
    absent = [clip.row.path for clip, _ in kept if not os.path.exists(clip.row.path)]  # noqa: PTH110
    if not kept:
        logger.error("no clip has %d labels alike, so %s was not written", min_agree, output)
    elif len(absent) == len(kept):
        logger.error("%s was not written, since %s does not exist. %s", output, absent[0], _ADVICE)
    else:
        _write(Path(output), header, kept, overwrite)
        if absent:
            logger.error("%d rows name a recording that is absent: %s", len(absent), absent[0])
    counts = {"raters": raters, "min_agree": min_agree, "rows": len(clips), "kept": len(kept)}
    return counts | _agreement(clips, raters, Counter(label for _, label in kept))


def fleiss_kappa(counts: NDArray[np.int64]) -> float | None:
    """Agreement beyond chance, from votes as (clips, labels). None if only one label was used."""
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return None
    raters = counts[0].sum()
    observed = (counts * (counts - 1)).sum(axis=1).mean() / (raters * (raters - 1))
    chance = np.square(counts.sum(axis=0) / counts.sum()).sum()
    return float((observed - chance) / (1 - chance))


def _agreement(clips: Sequence[_LabelledClip], raters: int, kept: Counter[str]) -> dict[str, Any]:
    """The figures are of the clips that everyone labelled, as Fleiss' kappa requires."""
    labels = sorted({label for clip in clips for label in clip.votes.values()})
    complete = [Counter(clip.votes.values()) for clip in clips if len(clip.votes) == raters]
    counts = np.array([[votes[label] for label in labels] for votes in complete], np.int64)
    counts = counts.reshape(len(complete), len(labels))
    return {
        "labelled_by_all": len(complete),
        "agreement": float((counts == raters).sum() / len(complete)) if complete else None,
        "kappa": fleiss_kappa(counts),
        "per_label": {
            label: {
                "kept": kept[label],
                "agreement": float((own[own > 0] == raters).mean()) if own.any() else None,
                "kappa": fleiss_kappa(np.column_stack([own, raters - own])),
            }
            for label, own in zip(labels, counts.T, strict=True)
        },
    }


def _read_where_it_works(path: str | Path, folders: Sequence[Path]) -> Sheet:
    """Count a file's paths from the first folder in which they name recordings."""
    for folder in dict.fromkeys(folders):
        with suppress(InputError):
            sheet = read_sheet(path, folder)
            if any(os.path.exists(row.path) for row in sheet.rows):  # noqa: PTH110 (never raises)
                return sheet
    return read_sheet(path, folders[0])


def _gather(sheets: Sequence[Sheet]) -> tuple[dict[Column, str], list[_LabelledClip]]:
    """Every column and every clip, in the order of first mention."""
    header: dict[Column, str] = {}
    clips: dict[tuple[object, ...], _LabelledClip] = {}
    spellings: dict[str, str] = {}
    shared = {place for sheet in sheets for place in _places_of_several(sheet.rows)}
    sizes = []
    for rater, sheet in enumerate(sheets):
        columns = _columns(sheet.header)
        header |= {
            c: name for c, name in zip(columns, sheet.header, strict=True) if c not in header
        }
        mentioned = set()
        for row, cells in zip(sheet.rows, sheet.cells, strict=True):
            key = (*_place(row), row.person if _place(row) in shared else "")
            mentioned.add(key)
            clip = clips.setdefault(key, _LabelledClip(row))
            said = dict(zip(columns, cells, strict=True)) | _numbers(row)
            clip.cells = said | {column: cell for column, cell in clip.cells.items() if cell}
            label = spellings.setdefault(row.label.casefold(), row.label)
            if label and clip.votes.setdefault(rater, label) != label:
                raise InputError(f"{sheet.path}: line {row.line} repeats a clip with another label")
        sizes.append(len(mentioned))
    for sheet, size in zip(sheets, sizes, strict=True):
        if size < len(clips):
            logger.warning("%s lacks %d of the clips", sheet.path, len(clips) - size)
    return header, list(clips.values())


def _place(row: Row) -> tuple[object, ...]:
    """To the millisecond, since spreadsheets drop digits."""
    span = round(row.start_s or 0, 3), row.end_s and round(row.end_s, 3), bool(row.missing)
    return row.path, *span, row.person_id


def _places_of_several(rows: Sequence[Row]) -> list[tuple[object, ...]]:
    """Where only the `person` column tells rows apart."""
    people = Counter(place for place, _ in {(_place(row), row.person) for row in rows})
    return [place for place, count in people.items() if count > 1]


def _columns(header: Sequence[str]) -> list[Column]:
    names = [_OWN_COLUMNS.get(column_key(name), name.casefold()) for name in header]
    return [(name, names[:index].count(name)) for index, name in enumerate(names)]


def _numbers(row: Row) -> dict[Column, str]:
    """Spelled one way, since the files may differ in their decimal mark."""
    numbers = {"start": row.start_s, "end": row.end_s, "fps": row.fps or None}
    return {(name, 0): str(value) for name, value in numbers.items() if value is not None}


def _write(
    path: Path,
    header: dict[Column, str],
    kept: Sequence[tuple[_LabelledClip, str]],
    overwrite: bool,
) -> None:
    folder = path.parent.resolve()
    with (
        whole_file(path, overwrite) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.DictWriter(file, list(header), extrasaction="ignore")
        writer.writerow(header)
        for clip, label in kept:
            relative = Path(os.path.relpath(clip.row.path, folder)).as_posix()
            writer.writerow(
                clip.cells | {("path", 0): text_cell(relative), ("label", 0): text_cell(label)}
            )
