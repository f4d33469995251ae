"""Recordings of points: one function opens any of them."""

from emotion_perception.recordings.opening import open_recording
from emotion_perception.recordings.recording import ReadOptions, Recording

__all__ = ["ReadOptions", "Recording", "open_recording"]
