"""Find the named body points among markers, by the names of the usual marker sets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame, Points
from emotion_perception.points.layouts import BVH
from emotion_perception.points.names import BODY_POINTS, JOINT, both
from emotion_perception.recordings.recording import ReadOptions
from emotion_perception.recordings.rows import Convention, Moment, Observation, gather
from emotion_perception.recordings.tables.delimited import column_key

Blocks = Callable[[], Iterable[tuple[Sequence[int], Points]]]
"""Streams stamps with their markers (frames, markers, 3). A missing marker is NaN."""

# Each point's choices, best first. Markers joined by + are averaged. * is the side, before or
# after the name, and < and > are left and right. The sets: joint centres as pose trackers name
# them, Plug-in Gait, OpenSim's examples, Qualisys (IOR and Animation), and OptiTrack's Baseline.
_LIMBS = {
    "shoulder": "*shoulder *sjc *sho *acromium *acromion *acr *sae *saj *shouldertop",
    "elbow": "*elbow *ejc *elb+*melb *elb *hle+*hme *hle *lelbow+*melbow *elbowout",
    "wrist": "*wrist *wjc *wra+*wrb *wristmed+*wristlat "
    "*rsp+*usp *rsp+*uhe *wristin+*wristout *wristout",
    "hand": "*hand *fin *hm2 *handout *hand2 *index+*pinky",
    "hip": "*hip *hjc *asi+*psi *fwt+*bwt *ias+*ips *asis+*psis *asi *asis "
    "*waistfront+*waistback *waistfront",
    "knee": "*knee *kjc *kne *kneelat+*kneemed *kneelat *fle+*fme *fle *kneeout",
    "ankle": "*ankle *ajc *ank *anklelat+*anklemed *anklelat *fal+*tam *fal *ankleout",
    "foot": "*foot *toe *bigtoe *toetip *footindex *fm2 *fm1 *toein *forefoot2",
}
_MIDLINE = {
    "hip_center": "hipcenter midhip spinebase <asis+>asis+vsacral+vsacral <asi+>asi+sacr+sacr "
    "<waistfront+>waistfront+waistback+waistback",
    "shoulder_center": "shouldercenter spineshoulder neck c7+clav cv7+sjn cv7+snj",
    "head": "<ear+>ear <fhd+>fhd+<bhd+>bhd <hdf+>hdf+<hdb+>hdb "
    "<head+>head <temple+>temple head headfront+headtop",
    "nose": "nose",
}
_BETWEEN = {
    "hip_center": ("hip_left", "hip_right"),
    "shoulder_center": ("shoulder_left", "shoulder_right"),
    "spine": ("hip_center", "shoulder_center"),
}
_AXES = ("x,-y,-z", "x,-z,y", "x,y,z", "x,z,-y", "y,-x,z", "y,x,-z")
"""With each of a laboratory's axes up or down. None of them mirrors."""


def marker_frames(labels: Sequence[str], blocks: Blocks, options: ReadOptions) -> Iterator[Frame]:
    """Make a person of each subject, as in `Ann:LSHO`. The laboratory's up is found from them."""
    subjects = find_subjects(labels)
    named = (
        (stamps_ns, {name: _named(markers, sources) for name, sources in subjects.items()})
        for stamps_ns, markers in blocks()
    )
    axes = options.axes or _axes(points for _, people in named for points in people.values())
    convention = Convention(BVH, "relative", axes, zero_is_missing=False)

    def observations() -> Iterator[Observation]:
        for stamps_ns, markers in blocks():
            people = [
                convention.people(_named(markers, sources), [name] * len(markers))
                for name, sources in subjects.items()
            ]
            for stamp_ns, *present in zip(stamps_ns, *people, strict=True):
                yield from ((Moment("body", stamp_ns), person) for person in present)

    return gather(observations())


def find_subjects(labels: Sequence[str]) -> dict[str, dict[str, list[int]]]:
    """For each subject with a trunk and arms, the markers whose mean is each named point."""
    needed = set(both("shoulder", "elbow", "hip"))
    # Motive and Qualisys may write `Ann_LSHO`, but an underscore may also be part of a name.
    found = [_by_subject(labels, separator) for separator in ":_"]
    for subjects in found:
        if whole := {subject: own for subject, own in subjects.items() if needed <= own.keys()}:
            return whole
    lacking = min((needed - own.keys() for own in found[0].values()), key=len, default=needed)
    raise InputError(
        f"found no {', '.join(sorted(lacking))} among the markers "
        f"{', '.join(label.strip()[-20:] for label in labels[:40])}: use names such as LSHO"
    )


def _by_subject(labels: Sequence[str], separator: str) -> dict[str, dict[str, list[int]]]:
    markers: dict[str, dict[str, int]] = defaultdict(dict)
    for index, label in enumerate(labels):
        subject, _, name = label.strip().rpartition(separator)
        key = column_key(name).removesuffix("study").replace("waistl", "lwaist")
        markers[subject or "0"].setdefault(key.replace("waistr", "rwaist"), index)
    return {subject: _sources(own) for subject, own in markers.items()}


def _sources(markers: dict[str, int]) -> dict[str, list[int]]:
    choices = _MIDLINE | {
        f"{part}_{side}": text.replace("*", mark)
        for part, text in _LIMBS.items()
        for side, mark in (("left", "<"), ("right", ">"))
    }
    sources = {}
    for point, text in choices.items():
        for choice in text.split():
            found = [_find(markers, name) for name in choice.split("+")]
            if None not in found:
                sources[point] = [index for index in found if index is not None]
                break
    return sources


def _find(markers: dict[str, int], name: str) -> int | None:
    sides = {"<": ("l", "left"), ">": ("r", "right")}.get(name[0])
    spellings = chain(*((s + name[1:], name[1:] + s) for s in sides)) if sides else [name]
    return next((markers[spelling] for spelling in spellings if spelling in markers), None)


def _named(markers: Points, sources: dict[str, list[int]]) -> Points:
    """(frames, named points, 3). A marker at the origin is one that was not seen."""
    markers = np.where(markers.any(axis=2, keepdims=True), markers, np.float32(np.nan))
    named = np.full((len(markers), len(BODY_POINTS), 3), np.nan, np.float32)
    with np.errstate(all="ignore"):
        for point, indices in sources.items():
            named[:, JOINT[point]] = markers[:, indices].mean(axis=1)
        for point, (one, other) in _BETWEEN.items():
            if point not in sources:
                named[:, JOINT[point]] = (named[:, JOINT[one]] + named[:, JOINT[other]]) / 2
    return named


def _axes(blocks: Iterable[Points]) -> str:
    for named in blocks:
        trunks = named[:, JOINT["shoulder_center"]] - named[:, JOINT["hip_center"]]
        if len(trunks := trunks[np.isfinite(trunks).all(axis=1)]):
            up = np.median(trunks, axis=0)[None, None]
            downs = [Convention(BVH, "relative", axes).optical(up)[0, 0, 1] for axes in _AXES]
            return _AXES[int(np.argmin(downs))]
    return _AXES[0]
