"""Sizes past which input is refused. Each lies well above real use."""

MAX_PEOPLE = 64
"""In one frame, and followed at one time."""

MAX_NAME_LENGTH = 256
"""Characters in an id or a label."""

MAX_EMBEDDING_SIZE = 64
"""Numbers in one face's embedding."""

MAX_TF_FRAMES = 4096
"""Frames of tf that are remembered. Past it, those that moved longest ago are forgotten."""

MAX_SEGMENT_S = 60.0
"""The longest window that the segmenter may be set to, or a message may hold."""

MAX_CLIP_S = 3600.0
"""One row of a manifest."""

MAX_MODEL_BYTES = 1 << 30
"""A model's arrays, unpacked."""

MAX_MODEL_HEADER_BYTES = 1 << 24
"""Its labels, settings and card, as JSON."""

MAX_IMAGE_PIXELS = 64_000_000
"""One colour or depth image, which leaves room for a phone's photographs."""

MAX_IMAGE_SIDE = 16_384
"""Its width or height."""

MAX_JSON_DEPTH = 100
"""Lists and objects within each other, in a JSON recording."""

MAX_BAG_CHUNK_BYTES = 1 << 28
"""One chunk or message of a bag, unpacked. It holds the largest image."""

MAX_BAG_RATIO = 1000
"""How far a bag's file that was compressed whole may swell, once it is larger than a chunk."""

MAX_MESSAGE_BYTES = 1 << 22
"""One message in a bag, other than an image. `MAX_PEOPLE` HD faces take a third of this."""

MAX_MANIFEST_ROWS = 500_000
"""FER2013 has 36,000."""

MAX_ROBOT_EVENTS = 100_000
"""In one CSV of events."""

MAX_EVENT_NAMES = 100
"""The kinds of event that get a curve."""

MAX_CODING_BYTES = 1 << 27
"""One file of ELAN or BORIS, unpacked. It holds some 300,000 annotations."""

MAX_LABELLED_ROWS = 10_000
"""The rows of one labelling page."""

MAX_PAGE_BYTES = 1 << 28
"""The data in one page. Browsers hold no string of much more than twice this."""
