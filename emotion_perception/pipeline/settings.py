"""What can be set of the two stages. This needs no numba, so the launch file can check them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from emotion_perception.limits import MAX_SEGMENT_S
from emotion_perception.points.camera_pitch import parse_pitch, pitch_setting
from emotion_perception.points.presence import MEMORY_S
from emotion_perception.settings import Settings, setting


@dataclass(frozen=True)
class SegmenterSettings(Settings):
    """What counts as a movement."""

    threshold_deg: float = setting(
        6.0, "A bone that turns this far in 0.2 s is moving", between=(0.01, 90)
    )
    jitter_factor: float = setting(
        4.5, "The turn must also be this many times what noise would give", between=(0, 50)
    )
    averaged: bool = setting(True, "Average the frames, and also find turns that take 0.4 s")
    split: bool = setting(True, "Separate large movements that follow without a pause")
    padding_s: float = setting(0.0, "Time added before and after a movement", between=(0, 2))
    pause_s: float = setting(0.3, "A pause this long ends a movement", between=(0.05, 5))
    verdict_every_s: float = setting(
        0.6, "Time between the windows of a movement that goes on", between=(0.1, 10)
    )
    context_s: float = setting(
        4.5, "A shorter movement is sent with what led up to it", between=(0, MAX_SEGMENT_S)
    )
    max_length_s: float = setting(6.0, "Longer movements are cut", between=(1, MAX_SEGMENT_S))
    camera_pitch_deg: str = pitch_setting()

    presets: ClassVar = {
        "paper": {"averaged": False, "split": False, "padding_s": 0.67, "pause_s": 1.33}
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_pitch(self.camera_pitch_deg)


@dataclass(frozen=True)
class ClassifierSettings(Settings):
    """How verdicts are formed over time."""

    min_confidence: float = setting(
        -1.0,
        "Below this probability the label is unknown; -1 takes each model's own",
        between=(-1, 1),
    )
    publish_hz: float = setting(
        5.0, "How often verdicts and people are published", between=(0.1, 15)
    )
    smoothing_s: float = setting(
        0.4, "The time constant of a face's probabilities", between=(0, 10)
    )
    dwell_s: float = setting(0.3, "How long a face's new label must last to count", between=(0, 5))
    hold_s: float = setting(1.0, "How long evidence keeps its full weight", between=(0.2, 60))
    fade_s: float = setting(2.0, "How long it then takes to fade away", between=(0.1, 60))
    adapt: bool = setting(True, "Let models that can adapt to each person while they watch")
    baseline_start_s: float = setting(
        0.0, "When each person's baseline begins, from when they are first seen", between=(0, 3600)
    )
    baseline_s: float = setting(
        0.0,
        "The length of a fixed baseline at rest, which takes the place of adapting; 0 for none",
        between=(0, 600),
    )
    event_min_s: float = setting(
        0.6, "How long a change must last to be an event", between=(0, MEMORY_S)
    )
    facing_deg: float = setting(
        25.0, "A face within this angle of the camera is facing it", between=(1, 90)
    )
