"""The first stage: follow each body, and cut its sudden movements out."""

from __future__ import annotations

from collections import defaultdict

from emotion_perception.pipeline.following import Follower, Run
from emotion_perception.pipeline.movements import MovementFinder, Window
from emotion_perception.pipeline.results import Segment, Segments
from emotion_perception.pipeline.settings import SegmenterSettings
from emotion_perception.points.demo import ACT_S, demo_frames
from emotion_perception.points.frames import Frame


class Segmenter:
    """Answers each frame of bodies with who is there, and the windows that are due."""

    def __init__(self, settings: SegmenterSettings | None = None) -> None:
        self.settings = settings or SegmenterSettings()
        self._follower = Follower("body")
        self._finders: defaultdict[Run, MovementFinder] = defaultdict(MovementFinder)

    @property
    def dropped(self) -> int:
        """How many frames had a stamp that repeated or stepped back."""
        return self._follower.stamps.dropped

    def warm_up(self) -> None:
        """Compile the kernels now, so that the first frame does not wait for them."""
        rehearsal = Segmenter()
        for frame in demo_frames(seconds=ACT_S):
            if frame.modality == "body":
                rehearsal.step(frame)

    def step(self, frame: Frame) -> Segments:
        """Take the next frame of bodies."""
        due = []
        for run, samples in self._follower.step(frame):
            finder = self._finders[run]
            if samples is None:
                if window := self._finders.pop(run).close(self.settings):
                    due.append(_segment(run, window))
                continue
            for index in range(len(samples)):
                if window := finder.push(samples[index], run.track.jitter, self.settings):
                    due.append(_segment(run, window))
        heads = {person_id: run.head for person_id, run in self._follower.runs.items()}
        return Segments(
            frame.stamp_ns, heads, due, frame.frame_id, frame.end_of_stream, frame.sequence
        )


def _segment(run: Run, window: Window) -> Segment:
    return window.segment(run.person_id, run.track.space, run.track.stamp_ns(0))
