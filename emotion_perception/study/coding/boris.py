"""BORIS: the spreadsheet that it imports, its projects, and its table of aggregated events."""

from __future__ import annotations

import gzip
import json
import logging
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_CODING_BYTES
from emotion_perception.outputs import whole_file
from emotion_perception.recordings.tables.delimited import Table, column_key, find_table
from emotion_perception.study.coding.annotations import AUTHOR, Annotation

logger = logging.getLogger(__name__)

_MARK = f"{AUTHOR}: "
"""Begins the comment of our events. The tracker's id follows."""
_NO_SUBJECT = "No focal subject"
_OWN_COLUMN = re.compile(
    r"observation(id|date|type|duration.*)|description|source|timeoffsets|codingduration"
    r"|media(file.*|durations)|totallength|fps(frames)?|subject|behavior(alcategory|type)?"
    r"|modifiers?\d*|starts|stops|durations|image(index|file).*|comment(start|stop)|"
)
"""The keys of BORIS's own columns. The others are a study's independent variables."""


class _State(NamedTuple):
    """A state event, on its observation's clock."""

    start_s: float
    end_s: float
    subject: str
    behaviour: str
    modifiers: str
    comment: str


@dataclass
class _Observation:
    name: str
    media: list[tuple[str, float, float]]
    """Each file of the first player, with its start and its end on the observation's clock."""
    variables: dict[str, str]
    states: list[_State] = field(default_factory=list)


def write_spreadsheet(
    path: str | Path, episodes: Iterable[Annotation], overwrite: bool = False
) -> None:
    """Write an .xlsx with a row for each start and each end. BORIS pairs them by their order."""
    import openpyxl

    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["time", "subject", "code", "modifier", "comment"])
    rows = [(time_s, each) for each in episodes for time_s in (each.start_s, each.end_s)]
    for time_s, episode in sorted(rows, key=lambda row: row[0]):
        # BORIS would read a subject such as "0" as a number.
        name = episode.person_id
        subject = name if name[:1].isalpha() else f"person {name}"
        sheet.append([time_s, subject, episode.label, None, _MARK + name])
    for (cell,) in sheet.iter_rows(min_col=3, max_col=3):
        cell.data_type = "s"  # Also a label that begins like a formula.
    with whole_file(path, overwrite) as scratch:
        book.save(scratch)


def read_project(path: Path) -> list[Annotation]:
    """Read the state events of each observation in a .boris or a .boris.gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if len(data := file.read(MAX_CODING_BYTES + 1)) > MAX_CODING_BYTES:
                raise InputError(
                    f"it unpacks to more than the limit of {MAX_CODING_BYTES >> 20} MB"
                )
        project = json.loads(data)
        ethogram = project["behaviors_conf"].values()
        states = {each["code"] for each in ethogram if each["type"].lower().startswith("state")}
        observations = [
            _of_project(path, name, observation, states)
            for name, observation in project["observations"].items()
        ]
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        EOFError,
        zlib.error,
    ):
        raise InputError("this is not a BORIS project, or it is damaged") from None
    return [annotation for each in observations for annotation in _annotations(path, each)]


def read_aggregated_events(path: Path) -> list[Annotation]:
    """Read the state events of an export as CSV or TSV."""
    table = find_table(path, lambda keys: {"behavior", "starts", "stops"} <= set(keys))
    if table is None:
        raise InputError(
            "give an .eaf, a BORIS project, or BORIS's aggregated events as CSV or TSV, "
            "with the columns Behavior, Start (s) and Stop (s)"
        )
    observations: dict[str, _Observation] = {}
    points = 0
    modifiers = [place for key, place in table.keys.items() if key.startswith("modifier")]
    for line, cells in table.rows():
        cells = [cell.strip() for cell in cells] + [""] * (len(table.header) - len(cells))
        row = dict(zip(map(column_key, table.header), cells, strict=False))
        if not row["behavior"]:  # Such as a line of totals.
            continue
        name = row.get("observationid", "")
        if name not in observations:
            observations[name] = _of_table(table, line, cells, row)
        if row.get("mediafile", "") not in ("", observations[name].media[0][0]):
            raise InputError(
                f"line {line}: this export lacks each video's length: give the project"
            )
        start_s, end_s = (table.number(row[key], line, key[:-1]) for key in ("starts", "stops"))
        if start_s == end_s:
            points += 1
        elif not 0 < end_s - start_s < math.inf:
            raise InputError(f"line {line}: an event needs a start, and a stop after it")
        else:
            subject = row.get("subject", "").replace(_NO_SUBJECT, "")
            joined = "|".join(cells[place] for place in modifiers).strip("|")
            state = _State(
                start_s, end_s, subject, row["behavior"], joined, row.get("commentstart", "")
            )
            observations[name].states.append(state)
    _warn_of_points(path, points)
    return [annotation for each in observations.values() for annotation in _annotations(path, each)]


def _of_project(path: Path, name: str, stored: Any, states: set[str]) -> _Observation:
    info, offset_s = stored.get("media_info", {}), float(stored.get("time offset", 0))
    files = list(map(str, (stored.get("file") or {}).get("1", [])))
    lengths_s = [float(info.get("length", {}).get(file, math.inf)) for file in files]
    media = _in_turn(files or [""], lengths_s, offset_s)
    if stored.get("media_creation_date_as_offset"):
        starts_s = (offset_s + float(info["media_creation_time"][file]) for file in files)
        media = [(f, s, s + n) for f, s, n in zip(files, starts_s, lengths_s, strict=True)]
    variables = {key: str(value) for key, value in stored.get("independent_variables", {}).items()}
    observation, points = _Observation(name, media, variables), 0
    if stored["type"] == "IMAGES":
        logger.warning("%s: left out %s, which is an observation of pictures", path, name)
        return observation
    started: dict[tuple[str, ...], tuple[float, str]] = {}
    for time_s, *texts in sorted(stored["events"], key=lambda event: float(event[0])):
        subject, code, modifiers, comment = map(str, texts[:4])
        if code not in states:
            points += 1
        elif (key := (subject, code, modifiers)) in started:
            start_s, comment = started.pop(key)
            observation.states.append(_State(start_s, float(time_s), *key, comment))
        else:
            started[key] = float(time_s), comment
    _warn_of_points(f"{path}, {name}", points)
    # BORIS pairs events by their order, so one that is missing turns the later ones inside out.
    for subject, code, modifiers in started:
        logger.error("%s, %s: left out all of %r by %r: one has no stop", path, name, code, subject)
        observation.states = [s for s in observation.states if s[2:5] != (subject, code, modifiers)]
    return observation


def _of_table(table: Table, line: int, cells: list[str], row: dict[str, str]) -> _Observation:
    """From an observation's first row. BORIS 7 and earlier name one file, and no offset."""
    name, source = row.get("observationid", ""), row.get("source", "").partition("|")[0]
    files = re.sub(r"^player #1:\s*", "", source).split(";") if source.startswith("player") else []
    lengths = row.get("mediadurations", "").partition("|")[0].split(";") if len(files) > 1 else []
    if len(files) > 1 and len(lengths) != len(files):
        raise InputError(
            f"line {line}: Media duration (s) lacks a video's length: give the project"
        )
    offset_s = table.number(row.get("timeoffsets") or "0", line, "Time offset (s)")
    if not math.isfinite(offset_s):
        raise InputError(f"line {line}: Time offset (s) must be a number")
    try:
        lengths_s = list(map(float, lengths))
    except ValueError:
        raise InputError(f"line {line}: Media duration (s) must hold numbers") from None
    media = _in_turn(files or [row.get("mediafile", "")], lengths_s, offset_s)
    places = (i for key, i in table.keys.items() if not _OWN_COLUMN.fullmatch(key))
    return _Observation(name, media, {table.header[i].strip(): cells[i] for i in places})


def _in_turn(
    files: list[str], lengths_s: list[float], offset_s: float
) -> list[tuple[str, float, float]]:
    """A player's files follow one another on one clock."""
    starts_s = list(accumulate(lengths_s[: len(files) - 1], initial=offset_s))
    return list(zip(files, starts_s, [*starts_s[1:], math.inf], strict=True))


def _annotations(path: Path, observation: _Observation) -> Iterator[Annotation]:
    """A state that goes on from one file into the next gives a span in each."""
    ids = {
        state.subject: state.comment.removeprefix(_MARK)
        for state in observation.states
        if state.comment.startswith(_MARK)
    }
    for state in observation.states:
        person, person_id = (
            ("", ids[state.subject]) if state.subject in ids else (state.subject, "")
        )
        columns = {"observation": observation.name, "modifiers": state.modifiers}
        spans = [
            (file, max(state.start_s, from_s) - from_s, min(state.end_s, until_s) - from_s)
            for file, from_s, until_s in observation.media
            if from_s < state.end_s and state.start_s < until_s
        ]
        if not spans:
            logger.warning("%s: left out an event at %g s, outside the video", path, state.start_s)
        for file, start_s, end_s in spans:
            yield Annotation(
                *(round(start_s, 3), round(end_s, 3), state.behaviour, "", person, person_id),
                media=(file or observation.name,),
                columns=columns | observation.variables,
            )


def _warn_of_points(where: object, count: int) -> None:
    if count:
        logger.warning("%s: left out %d point events, which have no length", where, count)
