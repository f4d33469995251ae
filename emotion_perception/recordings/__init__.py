"""Recordings of points: one function opens any of them, and one writes them."""

from emotion_perception.recordings.opening import open_recording
from emotion_perception.recordings.recording import ReadOptions, Recording
from emotion_perception.recordings.writing import (
    emotion_record,
    write_emotions,
    write_recording,
    write_records,
)

__all__ = [
    "ReadOptions",
    "Recording",
    "emotion_record",
    "open_recording",
    "write_emotions",
    "write_recording",
    "write_records",
]
