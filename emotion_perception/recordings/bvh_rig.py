"""Find the named body points in a BVH rig, by its joints' usual names and its hierarchy."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import InputError

_ELBOWS = ("forearm", "forearmbend", "lowerarm", "lowarm", "elbow", "radius")
_WRISTS = ("wrist", "hand")
_KNEES = ("knee", "shin", "calf", "lowerleg", "lowleg", "tibia", "leg")
_ANKLES = ("ankle", "foot")
_HEADS = ("head", "face")

_SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_RUN_TOGETHER = re.compile(f"(left|right|l|r)({'|'.join(_ELBOWS + _WRISTS + _KNEES + _ANKLES)})$")


@dataclass(eq=False)
class Joint:
    """A joint of the hierarchy, or an end site, which has no name."""

    name: str
    parent: Joint | None
    offset: NDArray[np.float64] = field(default_factory=lambda: np.zeros(3))
    channels: dict[str, int] = field(default_factory=dict)
    """The column of each channel in a frame, in the file's order."""
    children: list[Joint] = field(default_factory=list)

    @cached_property
    def side_and_part(self) -> tuple[str, str]:
        """("left", "forearm") for mixamorig:LeftForeArm, lForeArm or forearm.L."""
        words = [word.lower() for word in _WORDS.findall(self.name.rpartition(":")[2])]
        if words and words[-1] not in _WRISTS + _KNEES + _ELBOWS:
            match = _RUN_TOGETHER.match(words[-1])
            words[-1:] = match.groups() if match else words[-1:]
        side = next((_SIDES[word] for word in words if word in _SIDES), "")
        return side, "".join(word for word in words if word not in _SIDES)

    @property
    def part(self) -> str:
        return self.side_and_part[1]

    def lineage(self) -> list[Joint]:
        """The joints from the root down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    def descendants(self) -> list[Joint]:
        """The joints below this one, parents first."""
        return [joint for child in self.children for joint in (child, *child.descendants())]


Blend = tuple[Joint, Joint, float]
"""The point that lies this share of the way from one joint to another."""


def find_points(root: Joint) -> dict[str, Blend]:
    """Place each named point that the rig has, except the nose."""
    joints = [root, *root.descendants()]
    points: dict[str, Blend] = {}
    for side in ("left", "right"):
        sided = [joint for joint in joints if joint.side_and_part[0] == side]
        limbs = {**_arm(_find(sided, _ELBOWS)), **_leg(_find(sided, _KNEES))}
        points |= {f"{part}_{side}": blend for part, blend in limbs.items()}
    if not {"shoulder_left", "shoulder_right"} <= points.keys():
        names = ", ".join(joint.name[:40] for joint in joints[:40] if joint.name)
        raise InputError(f"found no left and right elbow or forearm among the joints {names}")
    return points | _trunk(root, points)


def _at(joint: Joint) -> Blend:
    return joint, joint, 0.0


def _find(joints: list[Joint], parts: tuple[str, ...]) -> Joint | None:
    """The first joint with the first of these names that occurs, after any prefix of the rig."""
    return next((joint for part in parts for joint in joints if joint.part.endswith(part)), None)


def _upper(joint: Joint) -> Joint | None:
    """The joint above an elbow or a knee, past those that only twist the limb."""
    above = joint.lineage()[-2::-1]
    return next((j for j in above if not re.search(r"twist|roll|\.\d+$", j.name.lower())), None)


def _end(joint: Joint) -> Joint:
    """Where the bone that starts at this joint ends."""
    children = [c for c in joint.children if not re.search("thumb|heel|eye|jaw", c.part)]
    child = next((c for c in children if not c.name), children[0] if children else None)
    if child is None:
        return joint
    return child if child.offset.any() else _end(child)


def _arm(elbow: Joint | None) -> dict[str, Blend]:
    if elbow is None or (shoulder := _upper(elbow)) is None:
        return {}
    points = {"shoulder": _at(shoulder), "elbow": _at(elbow)}
    if wrist := _find(elbow.descendants(), _WRISTS):
        knuckle = next((joint for joint in wrist.descendants() if "mid" in joint.part), None)
        return points | {"wrist": _at(wrist), "hand": (wrist, knuckle or _end(wrist), 0.5)}
    return points | ({"wrist": _at(_end(elbow))} if elbow.children else {})


def _leg(knee: Joint | None) -> dict[str, Blend]:
    if knee and knee.part.endswith(("upleg", "upperleg")):
        knee = _find(knee.descendants(), _KNEES)
    if knee is None or (hip := _upper(knee)) is None:
        return {}
    points = {"hip": _at(hip), "knee": _at(knee)}
    if ankle := _find(knee.descendants(), _ANKLES):
        toe = next((joint for joint in ankle.descendants() if "toe" in joint.part), None)
        return points | {"ankle": _at(ankle), "foot": _at(toe or _end(ankle))}
    return points | ({"ankle": _at(_end(knee))} if knee.children else {})


def _trunk(root: Joint, limbs: dict[str, Blend]) -> dict[str, Blend]:
    shoulders = limbs["shoulder_left"][0], limbs["shoulder_right"][0]
    chest = _fork(*shoulders)
    hips = [limbs[name][0] for name in ("hip_left", "hip_right") if name in limbs]
    pelvis = _fork(chest, *hips) if hips else _find(chest.lineage(), ("hips", "pelvis")) or root
    points = {"hip_center": _at(pelvis), "shoulder_center": (*shoulders, 0.5)}
    top = chest
    if head := _head(chest):
        crown = next((c for c in head.children if re.search("^$|top|end|nub|tip", c.part)), head)
        points["head"] = (head, crown, 0.5)
        # CMU's "Neck" lies on the chest joint. The neck starts at the next one.
        necks = head.lineage()[len(chest.lineage()) : -1]
        if neck := next((joint for joint in necks if joint.offset.any()), None):
            points["shoulder_center"], top = _at(neck), neck
    return points | {"spine": _midway(top.lineage()[len(pelvis.lineage()) - 1 :])}


def _fork(*joints: Joint) -> Joint:
    """The lowest joint above all of these."""
    levels = zip(*(joint.lineage() for joint in joints), strict=False)
    return [level[0] for level in levels if len(set(level)) == 1][-1]


def _head(chest: Joint) -> Joint | None:
    """The joint with a head's name, or else the top of the spine, as in Rigify."""
    central = [j for j in chest.descendants() if j.name and not j.side_and_part[0]]
    spine = [joint for joint in central if re.search("spine|neck", joint.part)]
    return _find(central, _HEADS) or (spine[-1] if spine else None)


def _midway(chain: list[Joint]) -> Blend:
    lengths = [float(np.linalg.norm(joint.offset)) for joint in chain[1:]]
    left = sum(lengths) / 2
    for start, end, length in zip(chain, chain[1:], lengths, strict=False):
        if length >= left and length > 0:
            return start, end, left / length
        left -= length
    return _at(chain[0])
