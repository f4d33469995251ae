"""Paint one person on a picture: box, skeleton, face, head direction and caption."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from emotion_perception.labels import UNKNOWN
from emotion_perception.pipeline.results import Person
from emotion_perception.points.frames import Points
from emotion_perception.points.names import NAMED_POINTS, Modality
from emotion_perception.points.strokes import STROKES
from emotion_perception.tracking.camera import Colour
from emotion_perception.tracking.extra import cv2

Rgb = tuple[int, int, int]

COLOURS: dict[str, Rgb] = {
    UNKNOWN: (190, 196, 206),
    "neutral": (245, 245, 245),
    "happy": (250, 210, 60),
    "sad": (105, 175, 250),
    "angry": (255, 115, 100),
    "surprised": (90, 225, 200),
    "disgusted": (160, 215, 90),
    "scared": (205, 155, 250),
}
"""By label. All are light, to carry dark text."""
ARROW: Rgb = (255, 80, 200)
DARK: Rgb = (17, 21, 28)
_OTHER_LABEL: Rgb = (255, 170, 90)

_STROKES = {
    modality: [[NAMED_POINTS[modality].index(name) for name in stroke] for stroke in strokes]
    for modality, strokes in STROKES.items()
}
_SHIFT = 4
"""OpenCV takes this many bits of a pixel, so that slow movement does not step."""
_FAR_PX = 30_000
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_MAX_LETTERS = 24


class Caption(NamedTuple):
    """What is written above a person."""

    label: str = UNKNOWN
    confidence: float = math.nan
    distance_m: float = math.nan
    facing: bool = False
    speaking: bool = False

    @classmethod
    def of(cls, person: Person) -> Caption:
        cues = person.cues
        facing, speaking = bool(cues.facing), bool(cues.speaking)
        return cls(person.label, person.confidence, cues.location.distance_m, facing, speaking)

    def lines(self, person_id: str) -> list[str]:
        """The verdict, and below it the cues, if there are any."""
        verdict = f"{_short(person_id)}: {_short(self.label)}"
        if self.label != UNKNOWN and math.isfinite(self.confidence):
            verdict += f" {self.confidence:.0%}"
        cues = [f"{self.distance_m:.1f} m"] if math.isfinite(self.distance_m) else []
        cues += ["facing"] * self.facing + ["speaking"] * self.speaking
        return [verdict, ", ".join(cues)] if cues else [verdict]


class Figure(NamedTuple):
    """One person, in a picture's pixels."""

    id: str
    points: dict[Modality, Points]
    """(named points, 2), with NaN for those that are missing."""
    box: Points
    """(2, 2): the top left and the bottom right corner."""
    arrow: Points | None
    """(2, 2): from the nose, the way that the head points."""


def paint(picture: Colour, figures: list[tuple[Figure, Caption]]) -> None:
    """Draw on the picture itself. Lines and letters grow with it."""
    unit = max(math.sqrt(picture.shape[0] * picture.shape[1]) / 600, 0.7)
    for figure, caption in figures:
        colour = _colour(caption)
        (left, top), (right, bottom) = figure.box
        corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        _lines(picture, [np.array(corners)], colour, max(1.5 * unit, 2))
        for modality, points in figure.points.items():
            strokes = [points[stroke] for stroke in _STROKES[modality]]
            if modality == "face":
                across = points[np.isfinite(points[:, 0]), 0]
                width = min(np.ptp(across) / 60, 2 * unit) if len(across) else 0
                _lines(picture, strokes, colour, width, outlined=False)
                continue
            if "face" in figure.points:  # The line to the head would cross the face.
                strokes[0][-1] = (3 * strokes[0][-2] + strokes[0][-1]) / 4
            _lines(picture, strokes, colour, 2.5 * unit)
        if figure.arrow is not None:
            _lines(picture, _arrow(*figure.arrow), ARROW, 2 * unit)
    for figure, caption in figures:
        _write(picture, caption.lines(figure.id), figure.box, _colour(caption), unit)


def _colour(caption: Caption) -> Rgb:
    return COLOURS.get(caption.label, _OTHER_LABEL)


def _short(text: str) -> str:
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return text if len(text) <= _MAX_LETTERS else f"{text[: _MAX_LETTERS - 3]}..."


def _arrow(start: Points, tip: Points) -> list[Points]:
    back = 0.25 * (start - tip)
    aside = 0.6 * back[::-1] * (1, -1)
    return [np.array([start, tip]), np.array([tip + back + aside, tip, tip + back - aside])]


def _lines(
    picture: Colour, lines: list[Points], colour: Rgb, width: float, *, outlined: bool = True
) -> None:
    """An outline keeps a light line visible on a light wall."""
    known = (line[(np.abs(line) < _FAR_PX).all(axis=1)] for line in lines)
    fixed = [np.rint(line * 2**_SHIFT).astype(np.int32) for line in known if len(line) > 1]
    thickness = max(round(width), 1)
    if outlined:
        cv2.polylines(picture, fixed, False, DARK, thickness + 1, cv2.LINE_AA, _SHIFT)
    cv2.polylines(picture, fixed, False, colour, thickness, cv2.LINE_AA, _SHIFT)


def _write(picture: Colour, lines: list[str], box: Points, colour: Rgb, unit: float) -> None:
    """Write above a box. With no room there, write beside it, so as not to hide the face."""
    scale, thickness, margin = 0.55 * unit, max(int(unit), 1), round(4 * unit)
    sizes = [cv2.getTextSize(line, _FONT, scale, thickness) for line in lines]
    width = max(size[0] for size, _ in sizes) + 2 * margin
    step = max(size[1] for size, _ in sizes) + margin
    height = len(lines) * step + 2 * margin
    (left, top), (right, _) = box.clip(-_FAR_PX, _FAR_PX).astype(int).tolist()
    if top < height / 2:
        left = right if right + width <= picture.shape[1] else left - width
    left = max(min(left, picture.shape[1] - width), 0)
    top = max(min(top, picture.shape[0]) - height, 0)
    cv2.rectangle(picture, (left, top), (left + width, top + height), colour, cv2.FILLED)
    for row, line in enumerate(lines, 1):
        origin = (left + margin, top + row * step)
        cv2.putText(picture, line, origin, _FONT, scale, DARK, thickness, cv2.LINE_AA)
