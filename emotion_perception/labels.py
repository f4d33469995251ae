"""The words for emotions, and where each lies on the plane of valence and arousal."""

from __future__ import annotations

UNKNOWN = "unknown"

AFFECT: dict[str, tuple[float, float]] = {
    "neutral": (0.0, 0.0),
    "happy": (0.8, 0.5),
    "sad": (-0.7, -0.4),
    "angry": (-0.6, 0.7),
    "surprised": (0.2, 0.8),
    "disgusted": (-0.7, 0.3),
    "scared": (-0.6, 0.8),
    "bored": (-0.3, -0.7),
    "confused": (-0.3, 0.2),
    "curious": (0.4, 0.4),
    "contemptuous": (-0.5, 0.1),
}
"""Valence and arousal by label: our own placement on Russell's circumplex, not a measurement."""

_SYNONYMS = {
    UNKNOWN: (),
    "neutral": ("neutrality",),
    "happy": ("happiness", "joy", "joyful"),
    "sad": ("sadness",),
    "angry": ("anger",),
    "surprised": ("surprise",),
    "disgusted": ("disgust",),
    "scared": ("fear", "fearful", "afraid"),
    "bored": ("boredom",),
    "confused": ("confusion",),
    "curious": ("curiosity",),
    "contemptuous": ("contempt",),
}
_CANONICAL = {word: label for label, words in _SYNONYMS.items() for word in (label, *words)}


def canonical_label(text: str) -> str:
    """Return our word for a usual synonym, and any other label as it was typed."""
    text = text.strip()
    return _CANONICAL.get(text.lower(), text)
