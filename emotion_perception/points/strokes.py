"""The lines with which a body or a face is drawn, through its named points."""

from __future__ import annotations

from emotion_perception.points.names import BODY_CHAINS, Modality, mirrored, sides


def _across(*parts: str) -> tuple[str, ...]:
    """From the left, through the last part on the midline, to the right."""
    left = sides(*parts[:-1])[0]
    return (*left, parts[-1], *map(mirrored, reversed(left)))


STROKES: dict[Modality, list[tuple[str, ...]]] = {
    "body": list(BODY_CHAINS),
    "face": [
        *sides("brow_inner", "brow_mid_inner", "brow_center", "brow_mid_outer", "brow_outer"),
        *sides("eye_inner", "lid_upper", "eye_outer"),
        *sides("eye_inner", "lid_lower", "eye_outer"),
        ("nose_top", "nose_tip"),
        _across("nose_wing", "nostril", "nose_bottom"),
        _across("mouth_corner", "lip_upper_far", "lip_upper_near", "lip_upper"),
        _across("mouth_corner", "lip_upper_inner_near", "lip_upper_inner"),
        _across("mouth_corner", "lip_lower_inner_near", "lip_lower_inner"),
        _across("mouth_corner", "lip_lower_far", "lip_lower_near", "lip_lower"),
        _across("jaw", "chin"),
    ],
}
"""Each line passes over a point that is missing."""
