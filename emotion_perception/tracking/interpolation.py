"""Points for the images of a recording that the tracker skipped, so that each image has a frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from emotion_perception.points.frames import Frame, TrackedPoints
from emotion_perception.tracking.tracker import Tracker

_ARRAYS = ("positions", "confidences", "embedding", "box", "head")


def interpolated(frames: Iterable[Frame], tracker: Tracker) -> Iterator[Frame]:
    """Pass on the frames that `tracker` is making, with those in between."""
    skipped_ns = tracker.throttle.skipped_ns
    last: tuple[Frame, ...] = ()
    for step in zip(*[iter(frames)] * len(tracker.settings.modalities), strict=False):
        if last:
            start_ns, end_ns = last[0].stamp_ns, step[0].stamp_ns
            looped = end_ns < start_ns
            while skipped_ns and start_ns < skipped_ns[0] and (looped or skipped_ns[0] < end_ns):
                stamp_ns = skipped_ns.popleft()
                for before, after in zip(last, last if looped else step, strict=True):
                    yield _between(before, after, stamp_ns)
        yield from (last := step)
    for stamp_ns in skipped_ns:
        yield from (replace(frame, stamp_ns=stamp_ns) for frame in last)


def _between(before: Frame, after: Frame, stamp_ns: int) -> Frame:
    """With those people who are in both."""
    share = np.float32((stamp_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns or 1))
    later = {person.id: person for person in after.people}
    people = (_blend(p, later[p.id], share) for p in before.people if p.id in later)
    return replace(before, stamp_ns=stamp_ns, people=tuple(people))


def _blend(before: TrackedPoints, after: TrackedPoints, share: np.float32) -> TrackedPoints:
    if before.space != after.space:
        return before
    pairs = ((name, getattr(before, name), getattr(after, name)) for name in _ARRAYS)
    arrays = {
        n: (1 - share) * a + share * b for n, a, b in pairs if a is not None and b is not None
    }
    return replace(before, **arrays)
