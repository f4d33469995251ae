"""The page on which a person labels a manifest's rows."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from emotion_perception.collecting.sheets import Sheet, read_sheet
from emotion_perception.errors import InputError, SettingError
from emotion_perception.labels import AFFECT, canonical_label
from emotion_perception.limits import MAX_LABELLED_ROWS, MAX_NAME_LENGTH
from emotion_perception.pages.animation import FORMAT, drawn_points, make_animation
from emotion_perception.pages.writing import check_page, write_page
from emotion_perception.recordings import ReadOptions
from emotion_perception.recordings.recording import naming
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Take, load_dataset


def write_labeller(
    manifest: str | Path,
    output: str | Path,
    labels: Sequence[str] = (),
    *,
    blind: bool = False,
    options: ReadOptions | None = None,
    batch: Batch | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write the page, and say what it holds. A `blind` one shows no earlier label, and no name."""
    check_page(output, overwrite)
    manifest, sheet = Path(manifest), read_sheet(manifest)
    if len(sheet.rows) > MAX_LABELLED_ROWS:
        raise InputError(
            f"{manifest} has {len(sheet.rows)} rows, and a page takes {MAX_LABELLED_ROWS}: split it"
        )
    choices = _choices(labels, sorted({row.label for row in sheet.rows} - {""}))
    column, (header, *cells) = _with_label_column(sheet)
    dataset = load_dataset(manifest, options, batch)
    dataset.choose_modality(None, "body")  # refuses a study with nobody to look at
    rows = []
    for take, own in zip(dataset.takes, cells, strict=True):
        label = "" if blind else choices.get(take.row.label, "")
        own[column] = own[column] if label else ""
        rows.append(_row(take, blind) | {"cells": own, "label": label})
    # Browsers give all local files one store, so the key must tell studies apart.
    study = hashlib.sha256(json.dumps([str(manifest.resolve()), rows]).encode()).hexdigest()
    data = {
        **{"study": study, "name": manifest.stem, "choices": list(choices.values())},
        **{"header": header, "delimiter": sheet.table.delimiter, "labelColumn": column},
        **{"rows": rows, "format": FORMAT, "maxLabelLength": MAX_NAME_LENGTH},
    }
    write_page(output, "labeller", data, overwrite)
    labelled = sum(bool(row["label"]) for row in rows)
    return {"page": str(output), "rows": len(rows), "labelled": labelled, "labels": data["choices"]}


def _choices(asked: Sequence[str], present: Sequence[str]) -> dict[str, str]:
    """The word to show for each label, in the order of the keys."""
    asked = [label.strip() for label in asked if label.strip()]
    if any(len(label) > MAX_NAME_LENGTH for label in asked):
        raise SettingError(f"a label is longer than {MAX_NAME_LENGTH} characters")
    choices: dict[str, str] = {}
    for label in (*asked, *present, *(() if asked else AFFECT)):
        choices.setdefault(canonical_label(label), label)
    return choices


def _with_label_column(sheet: Sheet) -> tuple[int, list[list[str]]]:
    with naming(sheet.table.path):
        column = sheet.table.column("label")
    if column is not None:
        return column, [sheet.header, *sheet.cells]
    return len(sheet.header), [[*sheet.header, "label"], *([*row, ""] for row in sheet.cells)]


def _row(take: Take, blind: bool) -> dict[str, Any]:
    row = take.row
    span = "" if row.end_s is None else f"{row.start_s or 0:.1f} to {row.end_s:.1f} s"
    about = (row.text, span, row.person, row.person_id and f"id {row.person_id}")
    return {
        "about": [] if blind else [part for part in about if part],
        "unreadable": bool(take.error),
        "animations": [
            make_animation(modality, drawn_points(modality, clip.positions))
            for modality, clip in take.clips.items()
        ],
    }
