"""2D keypoints in JSON: OpenPose's folder with a file for each frame, and MMPose's one file."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.points.frames import Frame, Points
from emotion_perception.points.layouts import BODY_25, COCO_17, COCO_18, FACE_68, LAYOUTS
from emotion_perception.points.names import Modality
from emotion_perception.recordings.identities import IdMatcher
from emotion_perception.recordings.images.folders import numbered
from emotion_perception.recordings.inference import infer_convention, most_human
from emotion_perception.recordings.json_items import (
    MALFORMED,
    cause_of,
    first_keys,
    floats,
    is_list,
    items,
)
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.rows import Convention, Moment, Observation, even_stamps, gather

logger = logging.getLogger(__name__)

_SAMPLE_BODIES = 256
_FRAME_FILE = re.compile(r"(.*?)(\d{1,15})(\D*)")
_WHOLE_BODY, _WHOLE_BODY_FACE = 133, slice(23, 91)
_LAYOUTS = {17: [COCO_17], 18: [COCO_18], 25: [BODY_25, COCO_17], 26: [COCO_17], 133: [COCO_17]}
"""By the number of keypoints. BODY_25B, Halpe and COCO-WholeBody start with COCO's 17."""


class _Keypoints(NamedTuple):
    id: str
    """Empty if the tracker gives none."""
    body: Points
    """(points, 3): x, y and confidence, as for the face."""
    face: Points | None


_Source = Callable[[], Iterator[tuple[int, list[_Keypoints]]]]
"""Streams each frame's number and people."""


def open_file(path: Path, options: ReadOptions) -> Recording | None:
    """Open a folder or a file if it holds either kind."""
    files = numbered(path.glob("*.[jJ][sS][oO][nN]")) if path.is_dir() else [path]
    keys = {key for file in files[:3] for key in first_keys(file)}
    if "people" in keys:
        return _recording(path, "openpose", partial(_openpose, path, _by_frame(files)), options)
    if path.is_file() and keys & {"instances", "meta_info", "instance_info"}:
        prefix = "item" if is_list(path) else "instance_info.item"
        return _recording(path, "mmpose", partial(_mmpose, path, prefix), options)
    return None


def _by_frame(files: list[Path]) -> dict[int, Path]:
    if len(files) == 1:
        return {0: files[0]}
    matches = {file: match for file in files if (match := _FRAME_FILE.fullmatch(file.stem))}
    if len(names := sorted({f"{m[1]}*{m[3]}.json" for m in matches.values()})) != 1:
        found = " and ".join(names[:3]) or "no numbered files"
        raise InputError(f"a folder must hold one video's numbered files, but this has {found}")
    return {int(match[2]): file for file, match in matches.items()}


def _openpose(path: Path, files: dict[int, Path]) -> Iterator[tuple[int, list[_Keypoints]]]:
    faults = []
    for number, file in files.items():
        try:
            people = [_openpose_person(p) for p in items(file, "people.item") if any(p.values())]
        except (InputError, *MALFORMED) as error:
            faults.append(f"{file.name}: {cause_of(error)}")
        else:
            yield number, people
    if len(faults) == len(files):
        raise InputError(faults[0])
    if faults:
        logger.warning("%s: left out %d files. The first, %s", path, len(faults), faults[0])


def _openpose_person(person: dict[str, Any]) -> _Keypoints:
    body, face = (
        floats(person.get(f"{part}_keypoints_2d", person.get(f"{part}_keypoints", [])))
        for part in ("pose", "face")
    )
    (number,) = map(int, np.ravel(person.get("person_id", -1)))
    face = face.reshape(-1, 3)[: len(FACE_68.points)]
    has_face = len(face) == len(FACE_68.points)
    return _Keypoints(str(number) * (number >= 0), body.reshape(-1, 3), face if has_face else None)


def _mmpose(path: Path, prefix: str) -> Iterator[tuple[int, list[_Keypoints]]]:
    for index, frame in enumerate(items(path, prefix)):
        try:
            yield int(frame.get("frame_id", index)), list(map(_mmpose_person, frame["instances"]))
        except MALFORMED as error:
            raise InputError(
                f"frame {index} is not as MMPose writes it: {cause_of(error)}"
            ) from None


def _mmpose_person(person: dict[str, Any]) -> _Keypoints:
    if (positions := floats(person["keypoints"])).shape[1:] != (2,):
        raise ValueError("its keypoints are not 2D")
    body = np.column_stack([positions, floats(person["keypoint_scores"])])
    number = int(person.get("track_id", -1))
    face = body[_WHOLE_BODY_FACE] if len(body) == _WHOLE_BODY else None
    return _Keypoints(str(number) * (number >= 0), body, face)


def _recording(path: Path, name: str, source: _Source, options: ReadOptions) -> Recording:
    even_stamps([0], options.fps)
    people = (person for _, people in source() for person in people if len(person.body))
    sample = list(islice(people, _SAMPLE_BODIES))
    count = len(sample[0].body) if sample else len(BODY_25.points)
    layouts = [LAYOUTS[options.layout]] if options.layout else _LAYOUTS.get(count, [])
    if not layouts or len(layouts[0].points) > count or layouts[0].modality != "body":
        raise InputError(f"its bodies have {count} keypoints, which is no --layout that we know")
    bodies = [person.body for person in sample if len(person.body) == count]
    positions = _seen(np.array(bodies, np.float32).reshape(-1, count, 3))
    layout = most_human(layouts, positions)
    blocks = [positions[:, : len(layout.points)]]
    body = infer_convention(layout, blocks, options, check_shape=False)
    has_faces = any(person.face is not None for person in sample)
    modalities: tuple[Modality, ...] = ("body", "face") if has_faces else ("body",)
    read = partial(_frames, source, body, count, has_faces, options.fps)
    return Recording(path, name, modalities, read)


def _seen(keypoints: Points) -> Points:
    """x and y of (..., 3), with NaN where the confidence is 0."""
    return np.where(keypoints[..., 2:] > 0, keypoints[..., :2], np.float32(np.nan))


def _frames(
    source: _Source, body: Convention, count: int, has_faces: bool, fps: float
) -> Iterator[Frame]:
    face = Convention(FACE_68, "px", body.axes, image_size=body.image_size)

    def observations() -> Iterator[Observation]:
        matcher = IdMatcher()
        for number, found in source():
            people = [person for person in found if (person.body[:, 2] > 0).any()]
            if len(people) > MAX_PEOPLE or any(len(person.body) != count for person in people):
                raise InputError(
                    f"frame {number} must have at most {MAX_PEOPLE} people, of {count} keypoints"
                )
            (stamp_ns,) = even_stamps([number], fps)
            ids = [person.id for person in people]
            if not all(ids) or len(set(ids)) < len(ids):
                ids = matcher.ids(stamp_ns, [_seen(person.body) for person in people])
            yield from _rows(body, stamp_ns, ids, [person.body for person in people])
            if has_faces:
                yield from _rows(face, stamp_ns, ids, [person.face for person in people])

    return gather(observations())


def _rows(
    convention: Convention, stamp_ns: int, ids: list[str], found: list[Points | None]
) -> Iterator[Observation]:
    layout = convention.layout
    moment = Moment(layout.modality, stamp_ns)
    yield moment, None
    for person_id, keypoints in zip(ids, found, strict=True):
        if keypoints is not None:
            own = keypoints[None, : len(layout.points)]
            confidences = np.nan_to_num(own[..., 2]).clip(0, 1)
            yield moment, convention.people(_seen(own), [person_id], confidences)[0]
