"""How long a person who is not seen is remembered. Trackers and the pipeline share these rules."""

from emotion_perception.points.frames import NS_PER_S

MEMORY_S = 3.0
"""Someone who is not seen for longer than this has left, and their id is over."""

MEMORY_NS = round(MEMORY_S * NS_PER_S)

MAX_GAP_NS = NS_PER_S
"""Two frames of a person are joined across a gap this long. After a longer one, a track ends."""

DROPOUT_NS = NS_PER_S // 10
"""Someone whom the frames lack for longer than this is out of view, and gets no label."""
