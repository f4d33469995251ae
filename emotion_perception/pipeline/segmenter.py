"""The second stage, for bodies: cut their sudden movements out, and measure their activity."""

from __future__ import annotations

from collections import defaultdict

from emotion_perception.pipeline.activity import ActivityMeter
from emotion_perception.pipeline.following import Follower, Observations
from emotion_perception.pipeline.movements import MovementFinder, MovementWindow
from emotion_perception.pipeline.results import Presence, Segments
from emotion_perception.pipeline.settings import SegmenterSettings
from emotion_perception.points.camera_pitch import parse_pitch
from emotion_perception.points.demo import ACT_S, demo_frames
from emotion_perception.points.frames import Frame
from emotion_perception.points.tracks import Track


class Segmenter:
    """Answers each frame of bodies with who is there, and the windows that are due."""

    def __init__(self, settings: SegmenterSettings | None = None) -> None:
        self.follower = Follower("body")
        self.settings = settings or SegmenterSettings()
        self._finders: defaultdict[Track, MovementFinder] = defaultdict(MovementFinder)
        self._meters: defaultdict[Track, ActivityMeter] = defaultdict(ActivityMeter)

    @property
    def settings(self) -> SegmenterSettings:
        """They may be replaced between frames."""
        return self._settings

    @settings.setter
    def settings(self, settings: SegmenterSettings) -> None:
        self._settings = settings
        self.follower.fixed_up = parse_pitch(settings.camera_pitch_deg)

    @property
    def dropped(self) -> int:
        """How many frames had a stamp that repeated or stepped back."""
        return self.follower.stamps.dropped

    def warm_up(self) -> None:
        """Compile the kernels now, so that the first frame does not wait for them."""
        bodies = [frame for frame in demo_frames(seconds=ACT_S) if frame.modality == "body"]
        for trial in (Segmenter(), Segmenter(SegmenterSettings(camera_pitch_deg="0"))):
            for frame in bodies:
                trial.step(frame)

    def step(self, frame: Frame) -> Segments:
        """Follow the next frame of bodies, and segment it."""
        return self.segment(self.follower.step(frame))

    def segment(self, seen: Observations) -> Segments:
        """Take the `follower`'s answer to the next frame."""
        people = self._with_activity(seen)
        segments = [
            window.segment(track.person_id, track.space, track.stamp_ns(0))
            for track, window in self.windows(seen)
        ]
        return Segments(
            seen.stamp_ns, people, segments, seen.frame_id, seen.end_of_stream, seen.sequence
        )

    def windows(self, seen: Observations) -> list[tuple[Track, MovementWindow]]:
        """Like `segment`, but return only the windows that are due, each with its track."""
        windows = [(track, self._finders.pop(track).close(self.settings)) for track in seen.ended]
        for track, samples in seen.updates:
            finder = self._finders[track]
            windows += [
                (track, finder.push(sample, samples.jitter, self.settings))
                for sample in samples.positions
            ]
        return [(track, window) for track, window in windows if window]

    def _with_activity(self, seen: Observations) -> dict[str, Presence]:
        for track in seen.ended:
            del self._meters[track]
        return {
            track.person_id: seen.people[track.person_id]._replace(
                activity=self._meters[track].update(samples)
            )
            for track, samples in seen.updates
        }
