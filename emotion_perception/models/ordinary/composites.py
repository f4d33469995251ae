"""Bodies put together from several recordings, so that the filter has to judge the movement.

Labelled and ordinary movements come from different people, sensors and chairs. Left as they are, a
classifier would tell those apart instead. All arrays are (frames, points, 3) in the body's frame.
"""

from __future__ import annotations

import numpy as np

from emotion_perception.points.frames import Points
from emotion_perception.points.names import JOINT, both

_ARMS = np.array([JOINT[name] for name in both("shoulder", "elbow", "wrist", "hand")]).reshape(2, 4)
_BUILD = [JOINT[name] for name in ("shoulder_center", "head", *both("shoulder"))]

_HANGING = np.array([0, -1, 0], np.float32)
_AT_REST, _RAISED = 0.4, 1.3
"""A forearm's distance from hanging, as unit vectors: about 25 and 80 degrees."""


def with_build(body: Points, donor: Points) -> Points:
    """The same movement, with the donor's usual neck, head and shoulders, and length of arm."""
    rebuilt = body.copy()
    rebuilt[:, _BUILD] += np.nan_to_num(donor[:, _BUILD].mean(0) - body[:, _BUILD].mean(0))
    own, lengths = (np.linalg.norm(_bones(each), axis=-1).mean(axis=0) for each in (body, donor))
    return _with_arms(rebuilt, _unit(_bones(body)), np.where(np.isnan(lengths), own, lengths))


def with_posture(body: Points, host: Points) -> Points:
    """A body's arm movements on the host's trunk. Arms that hung now rest as the host's do."""
    directions, rest = _unit(_bones(body)), _unit(np.median(_unit(_bones(host)), axis=0))
    lift = np.linalg.norm(directions[:, :, 1:2] - _HANGING, axis=-1, keepdims=True)
    directions += np.interp(lift, (_AT_REST, _RAISED), (1, 0)) * (rest - _HANGING)
    trunk = np.pad(host, ((0, len(body)), (0, 0), (0, 0)), "symmetric")[: len(body)]
    return _with_arms(trunk, _unit(directions), np.linalg.norm(_bones(host), axis=-1).mean(axis=0))


def _with_arms(body: Points, directions: Points, lengths: Points) -> Points:
    """Hang bones of these directions (frames, 2, 3, 3) and lengths (2, 3) from the shoulders."""
    body = body.copy()
    reach = np.cumsum(directions * lengths[..., np.newaxis], axis=2)
    body[:, _ARMS[:, 1:]] = body[:, _ARMS[:, :1]] + reach
    return body


def _bones(body: Points) -> Points:
    """Upper arms, forearms and hands: (frames, sides, bones, 3)."""
    return np.diff(body[:, _ARMS], axis=2)


def _unit(vectors: Points) -> Points:
    with np.errstate(invalid="ignore"):  # A bone of no length has no direction.
        return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
