"""The segmenter on real recordings: `python -m benchmarks.segmenter DATA`."""

from __future__ import annotations

import sys
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.tables import line, table
from emotion_perception.collecting.segmenting import movements
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.pipeline.settings import SegmenterSettings
from emotion_perception.points.frames import Frame
from emotion_perception.recordings import open_recording
from emotion_perception.study.manifest import read_manifest
from training.body import PRECOG

TUNED_ON = "13579"
ACTIONS = ("walk-in-place", "wave-your-hand", "jump", "do-two-jumping-jacks")
RULES = {"Default": {}, "`split=false`": {"split": False}, "`preset=paper`": {"preset": "paper"}}


def actions(path: Path) -> np.ndarray:
    """Start and end in seconds of each action. PRECOG's last field names it, with 0 for none."""
    labels = (int(row.rpartition(";")[2]) for row in path.read_text().splitlines()[1:])
    spans, start = [], 0
    for label, run in groupby(labels):
        end = start + len(list(run))
        spans += [(start, end)] if label else []
        start = end
    return np.array(spans) / PRECOG.fps


def matched(path: Path, settings: SegmenterSettings) -> tuple[int, int]:
    """Twice the actions that a segment overlaps by half or more, and actions plus segments."""
    found = movements(open_recording(path, PRECOG), settings)
    segments = np.array([(each["start"], each["end"]) for each in found]).reshape(-1, 1, 2)
    truth = actions(path)
    inner, outer = np.minimum(segments, truth), np.maximum(segments, truth)
    overlaps = (inner[..., 1] - outer[..., 0]) / (outer[..., 1] - inner[..., 0])
    return 2 * int((overlaps >= 0.5).any(axis=0).sum()), len(segments) + len(truth)


def f1(counts: list[np.ndarray]) -> str:
    """From each person's (recordings, 2) counts. The interval resamples people, then recordings."""
    random = np.random.default_rng(0)
    draws = [
        sum(random.choice(own, len(own)).sum(axis=0) for own in random.choice(counts, len(counts)))
        for _ in range(1000)
    ]
    low, high = np.quantile([hits / events for hits, events in draws], (0.025, 0.975))
    hits, events = np.concatenate(counts).sum(axis=0)
    return f"{hits / events:.2f} ({low:.2f}-{high:.2f})"


def per_minute(path: Path, settings: SegmenterSettings) -> str:
    stamps = [frame.stamp_ns for frame in open_recording(path).frames()]
    count = len(list(movements(open_recording(path), settings)))
    return f"{count * 60e9 / (stamps[-1] - stamps[0]):.0f}"


def activity(frames: list[Frame], noise_m: float = 0) -> float:
    """The mean activity of one person, after the first third: Kinder-Gator opens with a T-pose."""
    random, stage, values = np.random.default_rng(0), Segmenter(), []
    for frame in frames:
        noise = random.normal(0, noise_m, frame.people[0].positions.shape) * (1, 1, 2)
        person = replace(frame.people[0], positions=frame.people[0].positions + np.float32(noise))
        values.append(stage.step(replace(frame, people=(person,))).people[person.id].activity)
    return float(np.nanmean(values[len(values) // 3 :]))


def report_activity(data: Path) -> None:
    rows = read_manifest(data / "kinect1-gator" / "manifest.csv")
    paths = {"idle": sorted((data / "formats" / "bvh-idle").glob("*.bvh"))} | {
        action: [row.path for row in rows if ("action", action) in row.cells] for action in ACTIONS
    }
    table("Activity", "As recorded", "15 Hz", "5 Hz", "5 mm more noise", "15 mm more")
    for name, own in paths.items():
        takes = [list(open_recording(path).frames()) for path in own]
        cases = [(1, 0), (2, 0), (6, 0), (1, 0.005), (1, 0.015)][: 1 if name == "idle" else None]
        means = (np.mean([activity(take[::n], noise) for take in takes]) for n, noise in cases)
        line(name, *(f"{mean:.2f}" for mean in means))


def report(data: Path) -> None:
    takes: dict[str, list[Path]] = {}
    for path in sorted((data / "kinect1-precog").glob("Seq*.csv")):
        takes.setdefault(path.stem.rpartition("_")[2], []).append(path)
    idle = sorted((data / "formats" / "bvh-idle").glob("*.bvh"))
    table("Rule", "F1", "People tuned on", "Other people", "Idle segments per minute")
    for name, values in RULES.items():
        settings = SegmenterSettings().updated(values)
        counts = {who: np.array([matched(path, settings) for path in takes[who]]) for who in takes}
        halves = (
            [counts[who] for who in counts if (who in TUNED_ON) == tuned] for tuned in (True, False)
        )
        rates = ", ".join(per_minute(path, settings) for path in idle)
        line(name, *map(f1, (list(counts.values()), *halves)), rates)
    report_activity(data)


if __name__ == "__main__":
    report(Path(sys.argv[1]))
