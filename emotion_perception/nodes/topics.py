"""The names of the topics. They are relative, so a namespace or a remapping works."""

from emotion_perception.messages import FRAME_TOPICS
from emotion_perception.pipeline.results import FUSED_TOPIC

POINTS = FRAME_TOPICS
SEGMENTS = "segments"
EMOTION = FUSED_TOPIC
PEOPLE = "people"
EVENTS = "emotion/events"
MARKERS = "emotion/markers"
IMAGE = "emotion/image"

TF, TF_STATIC = "/tf", "/tf_static"

PROGRESS = "emotion/progress"
"""The `sequence` that the classifier has reached."""

REPLAYING = "emotion/replaying"
"""The replay node's heartbeat: its latest `sequence`. Inputs do not time out while it comes."""

DEPTH = 256
"""The length of every queue: enough for a replay in a long stall. Live input is dropped by age."""
