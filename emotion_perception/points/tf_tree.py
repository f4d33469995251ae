"""A tf tree: where each frame lies in another, at any recent stamp. It needs no ROS."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from operator import itemgetter

import numpy as np

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_TF_FRAMES
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.stamps import jumped_back
from emotion_perception.points.transforms import Transform

LEVEL_FRAMES = ("base_footprint", "odom", "map", "world", "base_link")
"""Frames whose z points up (REP-105, REP-120), the surest first: legs tilt a base."""

_HISTORY_NS = 10 * NS_PER_S
_HOLD_NS = NS_PER_S // 2
"""A stamp this far past a frame's last transform still takes it, since tf may trail an image."""
_LEAST_UPRIGHT = 0.25
"""How far up must point to the image's top. Any less, and the frame is not an optical one."""

_stamp = itemgetter(0)


@dataclass(slots=True)
class _Link:
    """A frame's parent, and its recent transforms in the order of their stamps."""

    parent: str
    static: Transform | None = None
    history: list[tuple[int, Transform]] = field(default_factory=list)

    def add(self, stamp_ns: int, transform: Transform) -> None:
        history = self.history
        if history and jumped_back(history[-1][0], stamp_ns):
            history.clear()
        insort(history, (stamp_ns, transform), key=_stamp)
        del history[: bisect_left(history, stamp_ns - _HISTORY_NS, key=_stamp)]

    def at(self, stamp_ns: int) -> Transform | None:
        if self.static:
            return self.static
        after = bisect_left(self.history, stamp_ns, key=_stamp)
        if 0 < after < len(self.history):
            (start_ns, start), (end_ns, end) = self.history[after - 1 : after + 1]
            return start.toward(end, (stamp_ns - start_ns) / (end_ns - start_ns))
        nearest_ns, nearest = self.history[-1 if after else 0]
        return nearest if abs(stamp_ns - nearest_ns) <= _HOLD_NS else None


class TransformTree:
    """The transforms of `/tf` and `/tf_static`."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}
        """By child frame."""
        self._heard_ns: OrderedDict[str, int] = OrderedDict()
        """For each frame that moves, `_latest_ns` at its last transform. The oldest comes first."""
        self._latest_ns = 0

    def add(self, parent: str, child: str, transform: Transform, stamp_ns: int | None) -> None:
        """Take a transform. One with no stamp is static."""
        length = math.hypot(*transform.rotation)
        if not (abs(length - 1) < 0.1 and math.isfinite(sum(transform.translation))):
            raise InputError(f"the transform of {child[:40]!r} is no rotation and translation")
        transform = transform.normalised()
        parent, child = parent.lstrip("/"), child.lstrip("/")
        link = self._links.get(child)
        if stamp_ns is None:
            link = _Link(parent, transform)
        else:
            link = link if link and link.parent == parent and not link.static else _Link(parent)
            # One transform for each stamp, so that a clock that stands still fills no memory.
            if not link.history or link.history[-1][0] != stamp_ns:
                link.add(stamp_ns, transform)
        self._links[child] = link
        self._forget(child, stamp_ns)

    def lookup(self, target: str, source: str, stamp_ns: int) -> Transform | None:
        """From `source` to `target`, or None if nothing joins them at that stamp."""
        if self._ancestors(source)[-1] != self._ancestors(target)[-1]:
            return None
        from_source, from_target = (self._to_ancestors(name, stamp_ns) for name in (source, target))
        shared = next((name for name in from_source if name in from_target), None)
        return None if shared is None else from_target[shared].inverse() @ from_source[shared]

    def with_up(self, frame: Frame) -> Frame:
        """Give a frame of bodies its `up`, unless it has one or no level frame is joined to it."""
        if frame.modality != "body" or frame.up is not None or not self._links:
            return frame
        for level in self._level_frames(frame.frame_id):
            if transform := self.lookup(frame.frame_id, level, frame.stamp_ns):
                up = np.array(transform.rotate((0.0, 0.0, 1.0)), np.float32)
                return replace(frame, up=up) if -up[1] > _LEAST_UPRIGHT else frame
        return frame

    def _forget(self, child: str, stamp_ns: int | None) -> None:
        """Note a frame's transform, and drop the frames that have stopped, as people's heads do."""
        heard_ns = self._heard_ns
        heard_ns.pop(child, None)
        if stamp_ns is not None:
            # Not its own stamp, or a host whose clock is behind would lose its frames.
            heard_ns[child] = self._latest_ns = max(self._latest_ns, stamp_ns)
        while heard_ns and next(iter(heard_ns.values())) < self._latest_ns - _HISTORY_NS:
            del self._links[heard_ns.popitem(last=False)[0]]
        if len(self._links) > MAX_TF_FRAMES:
            del self._links[heard_ns.popitem(last=False)[0] if heard_ns else child]

    def _level_frames(self, frame_id: str) -> list[str]:
        """Those of `LEVEL_FRAMES`, bare or with the prefix of a robot that holds the frame."""
        prefixes = dict.fromkeys(name[: name.rfind("/") + 1] for name in self._ancestors(frame_id))
        return [prefix + level for level in LEVEL_FRAMES for prefix in prefixes]

    def _ancestors(self, name: str) -> list[str]:
        """A frame, its parent, and so on. A circle ends where it closes."""
        names = [name.lstrip("/")]
        while (link := self._links.get(names[-1])) and link.parent not in names:
            names.append(link.parent)
        return names

    def _to_ancestors(self, name: str, stamp_ns: int) -> dict[str, Transform]:
        """From a frame to itself and each ancestor, as far as the transforms are known then."""
        child, *parents = self._ancestors(name)
        found = {child: Transform()}
        for parent in parents:
            if not (transform := self._links[child].at(stamp_ns)):
                break
            found[parent], child = transform @ found[child], parent
        return found
