"""Write frames or emotions in the format that the file's name asks for."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emotion_perception.errors import InputError
from emotion_perception.outputs import whole_file
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.recordings.tables import points_csv_writing
from emotion_perception.recordings.tables.delimited import write_rows

if TYPE_CHECKING:
    from emotion_perception.pipeline.results import Emotion, Event

EMOTION_COLUMNS = (
    *("start", "end", "person_id", "source", "label", "confidence", "probabilities"),
    *("valence", "arousal", "tracked"),
    *("stamp", "azimuth_deg", "elevation_deg", "distance_m"),
    *("head_yaw_deg", "head_pitch_deg", "head_roll_deg", "facing", "speaking", "activity"),
)
EVENT_COLUMNS = ("time", "person_id", "event", "label")

_BAG_SUFFIXES = (".mcap", ".db3", ".bag", "")


def write_recording(path: str | Path, frames: Iterable[Frame], overwrite: bool = False) -> None:
    """Write a points CSV or a bag: .mcap, .db3, .bag for ROS 1, or no suffix for a folder."""
    suffix = output_suffix(path, ".csv")
    with whole_file(path, overwrite) as scratch:
        if suffix == ".csv":
            points_csv_writing.write_frames(scratch, frames)
        else:
            from emotion_perception.recordings.bags import writing as bag_writing

            bag_writing.write_frames(scratch, frames)


def write_emotions(
    path: str | Path, emotions: Iterable[Emotion], origin_ns: int, overwrite: bool = False
) -> None:
    """Write .csv or .jsonl in seconds from `origin_ns`, or a bag of /emotion at its own stamps."""
    if output_suffix(path, ".csv", ".jsonl") in _BAG_SUFFIXES:
        from emotion_perception.recordings.bags import writing as bag_writing

        with whole_file(path, overwrite) as scratch:
            bag_writing.write_emotions(scratch, emotions)
    else:
        records = (emotion_record(emotion, origin_ns) for emotion in emotions)
        write_records(path, records, EMOTION_COLUMNS, overwrite)


def write_records(
    path: str | Path,
    records: Iterable[dict[str, Any]],
    columns: tuple[str, ...],
    overwrite: bool = False,
) -> None:
    """Write a .csv with these columns, in which an object is JSON, or else JSON Lines."""
    with whole_file(path, overwrite) as scratch:
        if Path(path).suffix.lower() == ".csv":
            rows = ([_cell(record[name]) for name in columns] for record in records)
            write_rows(scratch, chain([columns], rows))
        else:
            with scratch.open("w", encoding="utf-8") as file:
                file.writelines(f"{json.dumps(record)}\n" for record in records)


def emotion_record(emotion: Emotion, origin_ns: int) -> dict[str, Any]:
    """An emotion under `EMOTION_COLUMNS`: seconds from `origin_ns`, and None for NaN."""
    probabilities, cues = map(_number, emotion.probabilities), emotion.cues
    return {
        "start": (emotion.start_ns - origin_ns) / NS_PER_S,
        "end": (emotion.stamp_ns - origin_ns) / NS_PER_S,
        "person_id": emotion.person_id,
        "source": emotion.source,
        "label": emotion.label,
        "confidence": _number(emotion.confidence),
        "probabilities": dict(zip(emotion.labels, probabilities, strict=True)),
        "valence": _number(emotion.valence),
        "arousal": _number(emotion.arousal),
        "tracked": bool(emotion.tracked),
        "stamp": emotion.stamp_ns / NS_PER_S,
        "azimuth_deg": _degrees(cues.location.azimuth_rad),
        "elevation_deg": _degrees(cues.location.elevation_rad),
        "distance_m": _number(round(cues.location.distance_m, 3)),
        "head_yaw_deg": _degrees(cues.head_pose.yaw_rad),
        "head_pitch_deg": _degrees(cues.head_pose.pitch_rad),
        "head_roll_deg": _degrees(cues.head_pose.roll_rad),
        "facing": cues.facing,
        "speaking": cues.speaking,
        "activity": _number(round(cues.activity, 3)),
    }


def event_record(event: Event, origin_ns: int) -> dict[str, Any]:
    """An event under `EVENT_COLUMNS`, with its onset in seconds from `origin_ns`."""
    time_s = (event.stamp_ns - origin_ns) / NS_PER_S
    return dict(
        zip(EVENT_COLUMNS, (time_s, event.person_id, event.event, event.label), strict=True)
    )


def _degrees(angle_rad: float) -> float | None:
    return _number(round(math.degrees(angle_rad), 2) + 0.0)  # Adding zero turns -0.0 into 0.0.


def output_suffix(path: str | Path, *text_suffixes: str) -> str:
    """Refuse a name that ends like neither a bag nor one of these."""
    suffix = Path(path).suffix.lower()
    if suffix not in (known := (*text_suffixes, *_BAG_SUFFIXES)):
        raise InputError(
            f"cannot write {path}: end its name with {' '.join(known).strip()}, "
            "or with no suffix for a bag folder"
        )
    return suffix


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | bool) else value
