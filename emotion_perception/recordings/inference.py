"""Tell from the points themselves whether they are a person, in which unit, and which way up."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Points
from emotion_perception.points.layouts import Layout
from emotion_perception.points.names import JOINT, NAMED_POINTS, Modality
from emotion_perception.recordings.recording import METRES_PER_UNIT, ReadOptions, parse_image_size
from emotion_perception.recordings.rows import Convention

Span = tuple[str, str, float]
"""Two named points, and the metres between them on an adult."""


def _mirrored(*spans: Span) -> tuple[Span, ...]:
    return tuple(
        dict.fromkeys(
            (a.replace("*", side), b.replace("*", side), metres)
            for a, b, metres in spans
            for side in ("left", "right")
        )
    )


_SPANS: dict[Modality, tuple[Span, ...]] = {
    "body": _mirrored(
        *(("hip_center", "shoulder_center", 0.48), ("shoulder_center", "head", 0.19)),
        *(("hip_center", "spine", 0.17), ("spine", "shoulder_center", 0.3)),
        *(("shoulder_center", "shoulder_*", 0.18), ("shoulder_*", "elbow_*", 0.27)),
        *(("elbow_*", "wrist_*", 0.24), ("wrist_*", "hand_*", 0.08)),
        *(("hip_center", "hip_*", 0.09), ("hip_*", "knee_*", 0.41)),
        *(("knee_*", "ankle_*", 0.39), ("ankle_*", "foot_*", 0.13)),
    ),
    "face": _mirrored(
        *(("eye_outer_left", "eye_outer_right", 0.09), ("eye_inner_*", "eye_outer_*", 0.026)),
        *(("brow_inner_*", "brow_outer_*", 0.045), ("brow_center_*", "lid_upper_*", 0.02)),
        *(("nose_top", "nose_bottom", 0.052), ("nose_bottom", "nose_wing_*", 0.016)),
        *(("nose_top", "eye_inner_*", 0.022), ("lip_upper", "mouth_corner_*", 0.031)),
        *(("lip_lower", "chin", 0.035), ("nose_bottom", "lip_upper", 0.015)),
        *(("chin", "jaw_*", 0.07), ("nose_top", "chin", 0.12)),
    ),
}

_DOWNWARD: dict[Modality, tuple[tuple[str, str], ...]] = {
    "body": (("shoulder_center", "hip_center"), ("head", "shoulder_center")),
    "face": (("nose_top", "chin"), ("nose_top", "nose_bottom")),
}

_HUMAN_SIZES = (0.45, 2.0)
"""From a toddler to a tracker's generous scale. Units lie 10 times apart, so one fits at most."""

_IN_VIEW = [JOINT[name] for name in ("head", "nose", "shoulder_left", "shoulder_right")]

_MIN_DISTANCE_M = 0.15
_MIN_SPANS = 4
_SAMPLE_ROWS = 256


def infer_convention(
    layout: Layout, blocks: Iterable[Points], options: ReadOptions, *, check_shape: bool
) -> Convention:
    """Settle the units and axes from the first rows (rows, points, 2 or 3), or say what to pass."""
    sample = first_people(layout, blocks)
    flat = sample.shape[2] == 2 or (sample.size > 0 and not np.nan_to_num(sample[..., 2]).any())
    if sample.shape[2] == 2 and options.units not in ("", "px"):
        raise InputError(f"the points are 2D, so their units are px, not {options.units}")
    # Images have x right and y down, whatever the sensor's 3D axes are.
    in_image = options.units == "px" or (flat and not options.units)
    axes = options.axes or ("x,y,z" if in_image else layout.axes)
    size_px = None
    if options.units in ("", "px") and _is_normalised(layout, sample):
        size_px = given_image_size(options)
        # The z of MediaPipe's bodies is too rough to use. That of its faces is not.
        flat = flat or layout.modality == "body"
    scaled = Convention(layout, "px" if flat else "relative", axes, image_size=size_px)
    named = _named(layout, scaled.optical(sample))
    ratios = _size_ratios(named, layout.modality)
    size = float(np.median(ratios)) if ratios.size else np.nan
    if check_shape and sample.size and not _is_human(ratios, flat):
        raise InputError(
            f"in the order of {layout.name}, these {len(layout.points)} points make no human "
            "shape: put them in that order, or insist on it with --layout"
        )
    if not options.axes:
        require_upright(named, layout.modality, axes)
    units = options.units or (scaled.units if flat or size_px else _units(named, size))
    return Convention(layout, units, axes, image_size=size_px)


def most_human(layouts: Sequence[Layout], sample: Points) -> Layout:
    """The layout in whose order points (rows, points, 2 or 3) are most like a person."""

    def error(layout: Layout) -> float:
        own = Convention(layout, "relative", "x,y,z").optical(sample[:, : len(layout.points)])
        errors = _span_errors(_size_ratios(_named(layout, own), layout.modality))
        return float(np.log(errors).mean()) if errors.size else np.inf

    return min(layouts, key=error)


def _is_normalised(layout: Layout, sample: Points) -> bool:
    """Whether x and y of (rows, points, 2 or 3) are shares of an image's width and height."""
    named = _named(layout, Convention(layout, "relative", "x,y,z").optical(sample))
    # Trackers guess at legs far below the image.
    upper = named[:, _IN_VIEW] if layout.modality == "body" else named
    upper = upper[np.isfinite(upper).all(axis=2)]
    if not upper.size or (layout.axes != "x,y,z" and upper[:, 2].any()):
        return False
    inside = ((upper[:, :2] > 0) & (upper[:, :2] < 1)).all(axis=1).mean() > 0.7
    return bool(inside and np.median(upper[:, 2]) < _MIN_DISTANCE_M)


def given_image_size(options: ReadOptions) -> tuple[int, int]:
    """The width and height by which to multiply normalised points, or a refusal."""
    # A guess from the person's proportions stretches 1 body in 3, and 1 face in 15.
    if size := parse_image_size(options.image_size):
        return size
    raise InputError(
        "x and y are shares of an image whose size is not given: "
        "pass it, as in --image-size 1280x720 (launch: image_size:=)"
    )


def require_upright(named: Points, modality: Modality, axes: str) -> None:
    """Refuse named points (rows, points, 3) of a person who mostly lies or hangs."""
    for top, bottom in _DOWNWARD[modality]:
        x, y, z = _median(_between(named, modality, top, bottom)).tolist()
        if y < 0.4 * np.hypot(x, z):
            raise InputError(
                f"with the axes {axes} the person is not upright: say which of the file's axes "
                "point right, down and forward, as in --axes=x,-y,-z"
            )
        if not np.isnan(y):
            return


def first_people(layout: Layout, blocks: Iterable[Points]) -> Points:
    """The first few hundred rows that hold someone."""
    rows = (row for block in blocks for row in block[np.nan_to_num(block).any(axis=(1, 2))])
    return np.array(list(islice(rows, _SAMPLE_ROWS)) or np.empty((0, len(layout.points), 3)))


def _named(layout: Layout, positions: Points) -> Points:
    used = layout.sources >= 0
    with np.errstate(all="ignore"):
        picked = np.where(used[..., None], positions[:, layout.sources], 0)
        return (picked.sum(axis=2) / used.sum(axis=1)[:, None]).astype(np.float32)


def _between(named: Points, modality: Modality, start: str, end: str) -> NDArray[np.float64]:
    names = NAMED_POINTS[modality]
    with np.errstate(invalid="ignore"):
        return named[:, names.index(end)].astype(np.float64) - named[:, names.index(start)]


def _median(values: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return np.nanmedian(values, axis=0)


def _size_ratios(named: Points, modality: Modality) -> NDArray[np.float64]:
    """Each span that is there, as a multiple of an adult's."""
    lengths = [
        np.linalg.norm(_between(named, modality, start, end), axis=1) / metres
        for start, end, metres in _SPANS[modality]
    ]
    ratios = _median(np.transpose(lengths))
    return ratios[np.isfinite(ratios)]


def _span_errors(ratios: NDArray[np.float64]) -> NDArray[np.float64]:
    """By what factor each span is off, given the person's size. None if too few are there."""
    if ratios.size < _MIN_SPANS or not (size := np.median(ratios)):
        return np.empty(0)
    return np.maximum(ratios / size, size / np.maximum(ratios, size / 1000))


def _is_human(ratios: NDArray[np.float64], flat: bool) -> bool:
    """Real trackers' spans are typically off by a factor of up to 1.25, random points' by 1.6."""
    errors = _span_errors(ratios)
    # In an image, a limb that points at the camera is shorter than it is.
    typical, worst = (1.5, 4.0) if flat else (1.38, 2.5)
    return bool(errors.size and np.median(errors) <= typical and (errors > worst).mean() <= 0.1)


def _units(named: Points, size: float) -> str:
    """The unit in which this is a person in front of the sensor; else a shape with no place."""
    distance = float(_median(named[..., 2].ravel()))
    for units, metres in METRES_PER_UNIT.items():
        if (
            _HUMAN_SIZES[0] < size * metres < _HUMAN_SIZES[1]
            and distance * metres > _MIN_DISTANCE_M
        ):
            return units
    return "relative"
