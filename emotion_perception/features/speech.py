"""Visual voice activity detection: whether lips open and close as they do in speech."""

from __future__ import annotations

import math
from collections import deque
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import Points, frame_count
from emotion_perception.points.names import FACE_POINTS

SPEECH_WINDOW = frame_count(1.4)
"""The frames that the detector remembers."""

_MIN_FRAMES = frame_count(0.5)

_MIN_STROKE = 0.02
"""The least opening or closing of the lips, in eye spans: about 2 mm."""

_STROKE_PER_JITTER = 5.0
_STROKES_TO_START, _STROKES_TO_GO_ON = 3, 2
"""A smile, a gasp or a yawn is two strokes at most: out and back."""

_STARTS, _ENDS = (
    [FACE_POINTS.index(name) for name in names]
    for names in (
        ("eye_outer_left", "lip_upper", "lip_upper_inner", "nose_bottom"),
        ("eye_outer_right", "lip_lower", "lip_lower_inner", "brow_outer_left"),
    )
)


class SpeechDetector:
    """Follows one unbroken track of a face, in any layout. Chewing and laughing count too."""

    def __init__(self) -> None:
        self.speaking: bool | None = None
        """None until the lips have been seen for half a second."""
        self._mouths: deque[float] = deque(maxlen=SPEECH_WINDOW)
        self._rigid: deque[float] = deque(maxlen=SPEECH_WINDOW)

    def update(self, clip: Clip) -> None:
        """Take the next samples."""
        for mouth, _, rigid in _lengths(clip.positions).tolist():
            if math.isfinite(mouth):
                self._mouths.append(mouth)
                self._rigid.append(rigid if math.isfinite(rigid) else 0.0)
            else:
                self._mouths.clear()
                self._rigid.clear()
            self.speaking = self._decide() if len(self._mouths) >= _MIN_FRAMES else None

    def _decide(self) -> bool:
        # A length that speech does not change shows how much the tracker jitters.
        steps = sorted(abs(b - a) for a, b in pairwise(self._rigid))
        least = max(_MIN_STROKE, _STROKE_PER_JITTER * steps[len(steps) // 2])
        needed = _STROKES_TO_GO_ON if self.speaking else _STROKES_TO_START
        return _count_strokes(self._mouths, least) >= needed


def speaking_frames(clip: Clip) -> NDArray[np.bool_]:
    """Whether a `SpeechDetector` says yes at each frame of a clip."""
    detector, speaking = SpeechDetector(), np.zeros(len(clip), np.bool_)
    for frame in range(len(clip) if len(clip) >= _MIN_FRAMES else 0):
        detector.update(clip[frame : frame + 1])
        speaking[frame] = bool(detector.speaking)
    return speaking


def lip_gaps(frames: Points) -> Points:
    """From (frames, named points, 3) to how far the lips are apart, in eye spans. NaN if unseen."""
    return _lengths(frames)[:, 1]


def _lengths(frames: Points) -> Points:
    """(frames, 3): the mouth's height, the lips' gap and a rigid length, in eye spans."""
    lengths = np.linalg.norm(frames[:, _STARTS] - frames[:, _ENDS], axis=2)
    return np.asarray(lengths[:, 1:] / np.where(lengths[:, :1] > 0, lengths[:, :1], np.nan))


def _count_strokes(values: deque[float], least: float) -> int:
    """How many alternating rises and falls of at least this size the values make."""
    strokes, direction, low, high = 0, 0, values[0], values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
        if direction <= 0 and value - low >= least:
            strokes, direction, high = strokes + 1, 1, value
        elif direction >= 0 and high - value >= least:
            strokes, direction, low = strokes + 1, -1, value
    return strokes
