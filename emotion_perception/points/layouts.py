"""Which of a sensor's points is which named point. A new sensor is one table here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError
from emotion_perception.points.names import BODY_POINTS, NAMED_POINTS, SKIN_PARTS, Modality, both

Source = int | tuple[int, ...]
"""One of a sensor's points, or several whose mean stands in for a point that it lacks."""


@dataclass(frozen=True, eq=False)
class Layout:
    """The points of one sensor or tracker."""

    name: str
    modality: Modality
    points: tuple[str, ...] = field(repr=False)
    """The sensor's own names, in its own order."""
    named: Mapping[str, Source] = field(repr=False)
    axes: str = "x,y,z"
    """Which of the sensor's own axes point right, down and forward."""

    def __post_init__(self) -> None:
        if unknown := self.named.keys() - NAMED_POINTS[self.modality]:
            raise ValueError(f"{min(unknown)!r} is not one of the named {self.modality} points")

    @cached_property
    def sources(self) -> NDArray[np.int64]:
        """For each named point, the indices to average, padded with -1: (named points, 4)."""
        names = NAMED_POINTS[self.modality]
        table = np.full((len(names), 4), -1, dtype=np.int64)
        for row, name in zip(table, names, strict=True):
            indices = np.atleast_1d(self.named.get(name, -1))
            row[: len(indices)] = indices
        return table

    def __reduce__(self) -> tuple[object, tuple[str]]:
        # Layouts are compared by identity, also in worker processes.
        return find_layout, (self.name,)


def _pairs(**parts: tuple[Source, Source]) -> dict[str, Source]:
    """Spell out `part=(left, right)`."""
    return {
        name: source
        for part, sources in parts.items()
        for name, source in zip(both(part), sources, strict=True)
    }


def _numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{index}" for index in range(count))


_KINECT_LIMBS = tuple(
    part + side
    for limb in (("Shoulder", "Elbow", "Wrist", "Hand"), ("Hip", "Knee", "Ankle", "Foot"))
    for side in ("Left", "Right")
    for part in limb
)

KINECT_V1 = Layout(
    "kinect_v1",
    "body",
    ("HipCenter", "Spine", "ShoulderCenter", "Head", *_KINECT_LIMBS),
    {name: index for index, name in enumerate(BODY_POINTS[:20])},
    axes="-x,-y,z",
)

KINECT_V2 = Layout(
    "kinect_v2",
    "body",
    (
        *("SpineBase", "SpineMid", "Neck", "Head", *_KINECT_LIMBS, "SpineShoulder"),
        *("HandTipLeft", "ThumbLeft", "HandTipRight", "ThumbRight"),
    ),
    {**KINECT_V1.named, "shoulder_center": 20},
    axes="-x,-y,z",
)

AZURE_KINECT = Layout(
    "azure_kinect",
    "body",
    tuple(
        name.upper()
        for name in (
            *("pelvis", "spine_navel", "spine_chest", "neck"),
            *both("clavicle", "shoulder", "elbow", "wrist", "hand", "handtip", "thumb"),
            *both("hip", "knee", "ankle", "foot"),
            *("head", "nose", *both("eye", "ear")),
        )
    ),
    {
        # Its HEAD lies at the base of the skull. The other sensors mean the middle of the head.
        **{"hip_center": 0, "spine": 1, "shoulder_center": 3, "head": (29, 31), "nose": 27},
        **_pairs(shoulder=(5, 12), elbow=(6, 13), wrist=(7, 14), hand=(8, 15)),
        **_pairs(hip=(18, 22), knee=(19, 23), ankle=(20, 24), foot=(21, 25)),
    },
)

BLAZEPOSE = Layout(
    "blazepose",
    "body",
    (
        *("nose", "left_eye_inner", "left_eye", "left_eye_outer"),
        *("right_eye_inner", "right_eye", "right_eye_outer"),
        *("left_ear", "right_ear", "mouth_left", "mouth_right"),
        *(
            f"{side}_{part}"
            for part in (
                *("shoulder", "elbow", "wrist", "pinky", "index", "thumb"),
                *("hip", "knee", "ankle", "heel", "foot_index"),
            )
            for side in ("left", "right")
        ),
    ),
    {
        **{"hip_center": (23, 24), "spine": (11, 12, 23, 24), "shoulder_center": (11, 12)},
        **{"head": (7, 8), "nose": 0},
        **_pairs(shoulder=(11, 12), elbow=(13, 14), wrist=(15, 16), hand=((17, 19), (18, 20))),
        **_pairs(hip=(23, 24), knee=(25, 26), ankle=(27, 28), foot=(31, 32)),
    },
)

COCO_17 = Layout(
    "coco_17",
    "body",
    (
        "nose",
        *(
            f"{side}_{part}"
            for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
            for side in ("left", "right")
        ),
    ),
    {
        **{"hip_center": (11, 12), "spine": (5, 6, 11, 12), "shoulder_center": (5, 6)},
        **{"head": (3, 4), "nose": 0},
        **_pairs(shoulder=(5, 6), elbow=(7, 8), wrist=(9, 10)),
        **_pairs(hip=(11, 12), knee=(13, 14), ankle=(15, 16)),
    },
)
"""The keypoints of YOLO pose, MoveNet and MMPose."""

_OPENPOSE_ARMS = tuple(side + part for side in "RL" for part in ("Shoulder", "Elbow", "Wrist"))
_OPENPOSE_LEGS = tuple(side + part for side in "RL" for part in ("Hip", "Knee", "Ankle"))
_OPENPOSE_HEAD = ("REye", "LEye", "REar", "LEar")

COCO_18 = Layout(
    "coco_18",
    "body",
    ("Nose", "Neck", *_OPENPOSE_ARMS, *_OPENPOSE_LEGS, *_OPENPOSE_HEAD),
    {
        **{"hip_center": (8, 11), "spine": (2, 5, 8, 11), "shoulder_center": 1},
        **{"head": (16, 17), "nose": 0},
        **_pairs(shoulder=(5, 2), elbow=(6, 3), wrist=(7, 4)),
        **_pairs(hip=(11, 8), knee=(12, 9), ankle=(13, 10)),
    },
)
"""OpenPose's COCO model, and ROS4HRI's `Skeleton2D`, but for the sides of eyes and ears."""

BODY_25 = Layout(
    "body_25",
    "body",
    (
        *("Nose", "Neck", *_OPENPOSE_ARMS, "MidHip", *_OPENPOSE_LEGS, *_OPENPOSE_HEAD),
        *(side + part for side in "LR" for part in ("BigToe", "SmallToe", "Heel")),
    ),
    {
        **COCO_18.named,
        **{"hip_center": 8, "spine": (1, 8), "head": (17, 18)},
        **_pairs(hip=(12, 9), knee=(13, 10), ankle=(14, 11), foot=(19, 22)),
    },
)
"""OpenPose's default model."""

BVH = Layout("bvh", "body", BODY_POINTS, {name: i for i, name in enumerate(BODY_POINTS)})
"""The named points themselves. BVH rigs vary, so their reader picks these out by joint name."""

KINECT_HD_FACE = Layout(
    "kinect_hd_face",
    "face",
    _numbered("vertex", 1347),
    {
        **_pairs(brow_inner=(346, 803), brow_center=(222, 849), brow_outer=(140, 758)),
        **_pairs(eye_inner=(210, 843), eye_outer=(469, 1117)),
        **_pairs(lid_upper=(241, 731), lid_lower=(1104, 1090)),
        **_pairs(cheek=(412, 933), nose_wing=(156, 783), mouth_corner=(91, 687), jaw=(1307, 1327)),
        **{"nose_top": 24, "nose_tip": 18, "nose_bottom": 14, "chin": 4},
        **{"lip_upper": 19, "lip_upper_inner": 1072, "lip_lower_inner": 10, "lip_lower": 8},
    },
    axes="-x,-y,z",
)

# Left and right. Each pair was chosen, in turn, to say the most about the rest of the mesh.
_MESH_SKIN = (
    *((251, 21), (252, 22), (258, 28), (259, 29), (264, 34), (279, 49), (284, 54)),
    *((297, 67), (301, 71), (309, 79), (310, 80), (313, 83), (322, 92), (323, 93)),
    *((329, 100), (333, 104), (335, 106), (338, 109), (346, 117), (352, 123), (356, 127)),
    *((358, 129), (359, 130), (361, 132), (364, 135), (372, 143), (378, 149), (384, 157)),
    *((387, 160), (390, 163), (399, 174), (401, 177), (409, 185), (416, 192), (428, 208)),
    *((431, 211), (432, 212), (436, 216), (441, 221), (458, 238)),
)

FACE_MESH = Layout(
    "face_mesh",
    "face",
    _numbered("mesh", 468),
    {
        **_pairs(brow_inner=(336, 107), brow_center=(334, 105), brow_outer=(300, 70)),
        **_pairs(eye_inner=(362, 133), eye_outer=(263, 33)),
        **_pairs(lid_upper=(386, 159), lid_lower=(374, 145)),
        **_pairs(cheek=(425, 205), nose_wing=(327, 98), mouth_corner=(291, 61), jaw=(397, 172)),
        **{"nose_top": 168, "nose_tip": 4, "nose_bottom": 2, "chin": 152},
        **{"lip_upper": 0, "lip_upper_inner": 13, "lip_lower_inner": 14, "lip_lower": 17},
        **_pairs(brow_mid_inner=(296, 66), brow_mid_outer=(293, 63)),
        **_pairs(nostril=(326, 97), mouth_corner_inner=(308, 78)),
        **_pairs(lip_upper_near=(267, 37), lip_upper_far=(269, 39), lip_upper_inner_near=(312, 82)),
        **_pairs(lip_lower_near=(314, 84), lip_lower_far=(405, 181)),
        **_pairs(lip_lower_inner_near=(317, 87), **dict(zip(SKIN_PARTS, _MESH_SKIN, strict=True))),
    },
)

FACE_MESH_IRIS = Layout("face_mesh_iris", "face", _numbered("mesh", 478), FACE_MESH.named)

FACE_68 = Layout(
    "face_68",
    "face",
    _numbered("landmark", 68),
    {
        **_pairs(brow_inner=(22, 21), brow_center=(24, 19), brow_outer=(26, 17)),
        **_pairs(eye_inner=(42, 39), eye_outer=(45, 36)),
        **_pairs(lid_upper=((43, 44), (37, 38)), lid_lower=((46, 47), (40, 41))),
        **_pairs(cheek=((14, 35, 54), (2, 31, 48)), nose_wing=(35, 31)),
        **_pairs(mouth_corner=(54, 48), jaw=(12, 4)),
        **{"nose_top": 27, "nose_tip": 30, "nose_bottom": 33, "chin": 8},
        **{"lip_upper": 51, "lip_upper_inner": 62, "lip_lower_inner": 66, "lip_lower": 57},
        **_pairs(brow_mid_inner=(23, 20), brow_mid_outer=(25, 18)),
        **_pairs(nostril=(34, 32), mouth_corner_inner=(64, 60)),
        **_pairs(lip_upper_near=(52, 50), lip_upper_far=(53, 49), lip_upper_inner_near=(63, 61)),
        **_pairs(lip_lower_near=(56, 58), lip_lower_far=(55, 59), lip_lower_inner_near=(65, 67)),
    },
)

HRI_FACE_DETECT = Layout(
    "hri_face_detect",
    "face",
    _numbered("hri", 70),
    {
        # It picks its points from Face Mesh. Those of the lids, the nose's sides and the inner lips
        # lie far from dlib's, and read as surprise. Its lower lip runs the other way.
        **{name: at for name, at in FACE_68.named.items() if name.startswith(("brow", "chin"))},
        **_pairs(eye_outer=(45, 36), mouth_corner=(54, 48), jaw=(12, 4)),
        **_pairs(lip_upper_near=(52, 50), lip_lower_near=(58, 56), mouth_corner_inner=(64, 60)),
        **_pairs(lip_upper_far=((52, 53), (49, 50)), lip_lower_far=((58, 59), (55, 56))),
        **{"nose_tip": 29, "nose_bottom": 33, "lip_upper": 51, "lip_lower": 57},
    },
)

LAYOUTS = {
    layout.name: layout
    for layout in (
        *(KINECT_V1, KINECT_V2, AZURE_KINECT, BLAZEPOSE, COCO_17, COCO_18, BODY_25, BVH),
        *(KINECT_HD_FACE, FACE_MESH, FACE_MESH_IRIS, FACE_68, HRI_FACE_DETECT),
    )
}


def layouts_with(count: int) -> list[Layout]:
    """The layouts that a number of points suggests. 21 are more often a hand than our own."""
    return [x for x in LAYOUTS.values() if len(x.points) == count and x is not BVH]


def find_layout(name: str) -> Layout:
    """Look a layout up by name."""
    try:
        return LAYOUTS[name]
    except KeyError:
        raise InputError(f"unknown layout {name[:40]!r}: choose {', '.join(LAYOUTS)}") from None
