"""The layout of `TrackedPoints.embedding`, as the camera tracker fills it.

Its first value is the face's visibility, from 0 (covered, tiny or turned away) to 1. The others are
features of the expression.
"""

EMBEDDING_FEATURES = 31

EMBEDDING_SIZE = 1 + EMBEDDING_FEATURES
"""An embedding of any other size is another program's, and models ignore it."""
