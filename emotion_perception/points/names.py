"""The named points that features see. Left and right are the person's own."""

from __future__ import annotations

from typing import Literal

Modality = Literal["body", "face"]
MODALITIES: tuple[Modality, ...] = ("body", "face")


def mirrored(name: str) -> str:
    """The same point on the other side. One on the midline is its own mirror image."""
    part, _, side = name.rpartition("_")
    return {"left": f"{part}_right", "right": f"{part}_left"}.get(side, name)


def sides(*parts: str) -> list[tuple[str, ...]]:
    """The parts' names on the left, and their names on the right."""
    return [tuple(f"{part}_{side}" for part in parts) for side in ("left", "right")]


def both(*parts: str) -> tuple[str, ...]:
    """Name each part on the left, then each on the right."""
    left, right = sides(*parts)
    return left + right


BODY_POINTS = (
    "hip_center",
    "spine",
    "shoulder_center",
    "head",
    *both("shoulder", "elbow", "wrist", "hand"),
    *both("hip", "knee", "ankle", "foot"),
    "nose",
)

TRUNK_AND_ARMS = ("hip_center", "shoulder_center", "head", *both("shoulder", "elbow", "wrist"))
"""The joints that every tracker has, also of someone who sits."""

BODY_CHAINS = (
    ("hip_center", "spine", "shoulder_center", "head"),
    *(("shoulder_center", *arm) for arm in sides("shoulder", "elbow", "wrist", "hand")),
    *(("hip_center", *leg) for leg in sides("hip", "knee", "ankle", "foot")),
)
"""The lines with which a skeleton is drawn."""

SKIN_PARTS = tuple(f"skin{index}" for index in range(40))
"""Places all over the face that only Face Mesh follows."""

FACE_POINTS = (
    *both("brow_inner", "brow_center", "brow_outer"),
    *both("eye_inner", "eye_outer", "lid_upper", "lid_lower"),
    *both("cheek", "nose_wing", "mouth_corner", "jaw"),
    "nose_top",
    "nose_tip",
    "nose_bottom",
    "lip_upper",
    "lip_upper_inner",
    "lip_lower_inner",
    "lip_lower",
    "chin",
    # Kinect HD Face names none of these.
    *both("brow_mid_inner", "brow_mid_outer", "nostril", "mouth_corner_inner"),
    *both("lip_upper_near", "lip_upper_far", "lip_upper_inner_near"),
    *both("lip_lower_near", "lip_lower_far", "lip_lower_inner_near"),
    *both(*SKIN_PARTS),
)

FACS_POINTS = (
    *both("brow_inner", "brow_outer", "lid_upper", "lid_lower"),
    *both("cheek", "nose_wing", "mouth_corner"),
    *("nose_top", "lip_upper", "lip_lower", "chin"),
)
"""The 18 face points that show the FACS actions of the basic emotions."""

NAMED_POINTS: dict[Modality, tuple[str, ...]] = {"body": BODY_POINTS, "face": FACE_POINTS}

JOINT = {name: index for index, name in enumerate(BODY_POINTS)}
"""The place of each named body point."""
