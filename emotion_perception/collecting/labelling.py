"""The page on which a person labels a manifest's rows."""

from __future__ import annotations

import hashlib
import json
import random
import secrets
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
from emotion_perception.study import blinding
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import Take, load_dataset
from emotion_perception.study.manifest import blind_codes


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
    """Write the page, and say what it holds. A `blind` one holds nothing of the manifest's text."""
    check_page(output, overwrite)
    manifest, sheet = Path(manifest), read_sheet(manifest)
    if len(sheet.rows) > MAX_LABELLED_ROWS:
        raise InputError(
            f"{manifest} has {len(sheet.rows)} rows, and a page takes {MAX_LABELLED_ROWS}: split it"
        )
    present = set() if blind else {row.label for row in sheet.rows} - {""}
    choices = _choices(labels, sorted(present))
    dataset = load_dataset(manifest, options, batch)
    dataset.choose_modality(None, "body")  # refuses a study with nobody to look at
    content = _blind(sheet, dataset.takes) if blind else _open(sheet, dataset.takes, choices)
    data = {"blind": blind, "choices": list(choices.values()), "format": FORMAT}
    write_page(output, "labeller", data | content | {"maxLabelLength": MAX_NAME_LENGTH}, overwrite)
    rows = content["rows"]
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


def _open(sheet: Sheet, takes: Sequence[Take], choices: dict[str, str]) -> dict[str, Any]:
    """The content of a page that names its clips, and saves the whole manifest."""
    header, lines, column = sheet.header, sheet.cells, sheet.label_column
    if column is None:
        header, lines, column = [*header, "label"], [[*line, ""] for line in lines], len(header)
    rows = []
    for take, cells in zip(takes, lines, strict=True):
        row = take.row
        span = "" if row.end_s is None else f"{row.start_s or 0:.1f} to {row.end_s:.1f} s"
        about = (row.text, span, row.person, row.person_id and f"id {row.person_id}")
        rows.append(_row(take, cells, choices.get(row.label, ""), [part for part in about if part]))
    # Browsers give all local files one store, so the key must tell studies apart.
    study = hashlib.sha256(json.dumps([str(sheet.path.resolve()), rows]).encode()).hexdigest()
    table = {"header": header, "delimiter": sheet.delimiter, "labelColumn": column, "rows": rows}
    return {"study": study, "name": sheet.path.stem, **table}


def _blind(sheet: Sheet, takes: Sequence[Take]) -> dict[str, Any]:
    """The content of a page for one rater: codes for the rows, in an order of its own."""
    codes = blind_codes(sheet.path, sheet.rows)
    rows = [_row(take, [code, ""], "", []) for take, code in zip(takes, codes, strict=True)]
    random.shuffle(rows)
    study = secrets.token_hex(8)
    table = {"header": blinding.HEADER, "delimiter": ",", "labelColumn": 1, "rows": rows}
    return {"study": study, "name": f"rater-{study[:6]}", **table}


def _row(take: Take, cells: list[str], label: str, about: list[str]) -> dict[str, Any]:
    animations = [
        make_animation(modality, drawn_points(modality, clip.positions))
        for modality, clip in take.clips.items()
    ]
    shown = {"about": about, "unreadable": bool(take.error), "animations": animations}
    return shown | {"cells": cells, "label": label}
