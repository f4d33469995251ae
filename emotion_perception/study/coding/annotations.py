"""What ELAN and BORIS have in common: labelled spans of a recording."""

from __future__ import annotations

from dataclasses import dataclass, field

AUTHOR = "emotion-perception"
"""Marks what we wrote. Its subjects are the tracker's ids, and not people's names."""

EMOTION, FACING, IN_VIEW = "emotion", "facing", "in view"


@dataclass(frozen=True)
class Annotation:
    """One span, in seconds from the start of its recording."""

    start_s: float
    end_s: float
    label: str
    tier: str = ""
    person: str = ""
    person_id: str = ""
    media: tuple[str, ...] = ()
    """Where its recording may be, best first, as the coder's machine named it."""
    columns: dict[str, str] = field(default_factory=dict)
    """Further columns for a manifest."""
