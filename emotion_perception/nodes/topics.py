"""The names of the topics. They are relative, so a namespace or a remapping works."""

from emotion_perception.messages import FRAME_TOPICS

POINTS = FRAME_TOPICS
SEGMENTS = "segments"
EMOTION = "emotion"
PEOPLE = "people"
EVENTS = "emotion/events"
MARKERS = "emotion/markers"

TF, TF_STATIC = "/tf", "/tf_static"

PROGRESS = "emotion/progress"
"""The `sequence` that the classifier has reached."""

REPLAYING = "emotion/replaying"
"""The `sequence` that the replay node has reached. While it speaks, a silence is only a pause."""

DEPTH = 256
"""Of every queue. It holds a replay through a long stall. Live input is dropped by age instead."""
