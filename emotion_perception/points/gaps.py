"""Bridge the frames in which a point was not seen."""

from __future__ import annotations

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import Points


@kernel
def fill_gaps(clip: Points) -> Points:
    """Bridge each point's gaps in (frames, points, 3). A point that is never seen stays NaN."""
    filled = clip.copy()
    for i in range(clip.shape[1]):
        last = -1
        for t in range(len(clip)):
            here = v.point(clip[t], i)
            if not v.known(here):
                continue
            for gap in range(last + 1, t):
                origin = here if last < 0 else v.point(clip[last], i)
                v.store(filled[gap], i, v.between(origin, here, (gap - last) / (t - last)))
            last = t
        for gap in range(last + 1 if last >= 0 else len(clip), len(clip)):
            v.store(filled[gap], i, v.point(clip[last], i))
    return filled
