"""Train and predict with `dtw_svm`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from emotion_perception.errors import ModelError, SettingError
from emotion_perception.models.dtw_svm.dtw import Reference
from emotion_perception.models.dtw_svm.features import (
    GROUPS,
    MEMBERS,
    TRAJECTORY,
    AlignmentSettings,
    Channels,
    channels,
)
from emotion_perception.models.dtw_svm.rotations import ROTATED_JOINTS
from emotion_perception.models.dtw_svm.trajectories import (
    COMPONENTS,
    FRAMES,
    Trajectories,
    principal_axes,
    to_trajectories,
)
from emotion_perception.models.learning.scaling import fit_scaling, scale
from emotion_perception.models.learning.selection import Indices
from emotion_perception.models.learning.svm import (
    Gram,
    Svm,
    SvmSettings,
    candidates,
    fit_machines,
    fit_svm,
    gram_of,
)
from emotion_perception.models.method import (
    Arrays,
    Examples,
    Method,
    check_shapes,
)
from emotion_perception.models.predictor import Predictor, Probabilities
from emotion_perception.models.series import Series
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import Points, frame_count
from emotion_perception.points.names import (
    BODY_POINTS,
    FACS_POINTS,
    JOINT,
    NAMED_POINTS,
    Modality,
    both,
)
from emotion_perception.settings import setting

_UPPER_BODY = tuple(name for name in BODY_POINTS if name not in both("knee", "ankle", "foot"))
_TRAJECTORY_WEIGHTS = (0.05, 0.35)
_WINDOW_S: dict[Modality, float] = {"body": 20.0, "face": 2.0}
"""A longer clip is read in windows of this length, so that the cost grows only with its length."""

_PAPER: dict[str, Any] = {
    **{"frames": 0, "steps": 0, "live_windows": 0, "legs": "yes", "rate": "aligned"},
    **{"raw_alignment": "manhattan", "metric": "euclidean", "band": 50},
    # The paper used Weka's SMO. These are its defaults.
    **{"scaling": "range", "balanced": False, "decision": "votes"},
}
_RAW_SVM = {"kernel": "polynomial", "degree": 4, "c": 23, "gamma": 1, "coef0": 0}
_META_SVM = {"kernel": "rbf", "c": 18, "gamma": 1e-4}


@dataclass(frozen=True)
class DtwSvm(SvmSettings, AlignmentSettings, Method):
    """Classifies a whole clip. A face is read in sliding windows, with no meta-features."""

    name: ClassVar = "dtw_svm"
    made_for: ClassVar[Modality] = "body"

    legs: str = setting(
        "auto",
        "Whether legs count; auto leaves them out if most clips show people sitting",
        choices=("auto", "yes", "no"),
    )
    live_windows: int = setting(
        400, "How many of the segmenter's windows to train on, beside the clips", between=(0, 5000)
    )
    scaling: str = setting(
        "standard",
        "Features get mean 0 and deviation 1, or run from 0 to 1",
        choices=("standard", "range"),
    )
    # With a handful of people, choosing C does worse than fixing it.
    c: float = setting(2.0, "The SVM's C; 0 chooses it by cross-validation", between=(0, 1e6))
    trajectory_weight: float = setting(
        0.0,
        "How fast the kernel falls with the trajectories' squared DTW distance; 0 chooses it",
        between=(0, 100),
    )

    presets: ClassVar = {
        "paper": _PAPER | _META_SVM | {"groups": GROUPS},
        "paper_raw": _PAPER | _RAW_SVM | {"groups": GROUPS[:1]},
        "paper_meta": _PAPER | _META_SVM | {"groups": GROUPS[1:]},
    }
    former_settings: ClassVar = {"openness": "wrist", "decision": "sum"}

    def sweep(self, modality: Modality) -> Sequence[Mapping[str, Any]]:
        sets: list[tuple[str, ...]] = [("raw",)]
        if modality == "body":
            sets = [*zip(GROUPS), GROUPS[1:], GROUPS]
        if TRAJECTORY in self.groups:
            sets += [(TRAJECTORY,), (*sets[-1], TRAJECTORY)]
        if modality == "body":
            sets += zip(MEMBERS)
        # The paper has an SVM of its own for raw features.
        raw_svm = _RAW_SVM if self == self.updated(_META_SVM) else {}
        raw = {"raw", *ROTATED_JOINTS}
        return [{"groups": names, **(raw_svm if raw.issuperset(names) else {})} for names in sets]

    def points_used(self, modality: Modality) -> tuple[str, ...]:
        if modality == "face":
            return FACS_POINTS
        return _UPPER_BODY if self.legs == "no" else BODY_POINTS

    def fit(self, examples: Examples) -> tuple[Method, Arrays]:
        modality = examples.modality
        self.check_groups(modality)
        method = self
        if self.legs == "auto" and modality == "body":
            method = dataclasses.replace(self, legs="yes" if _standing(examples.clips) else "no")
        described = [
            (owner, window, index < len(examples.clips))
            for index, (owner, piece) in enumerate(_pieces(examples.clips, self.live_windows))
            for window in method.describe(piece, modality)
        ]
        owners = np.array([owner for owner, _, _ in described], np.int64)
        windows = [window for _, window, _ in described]
        whole = sum(is_whole for _, _, is_whole in described)
        if len(np.unique(examples.classes[owners])) < len(examples.labels):
            raise ModelError(f"for some label, no clip shows enough of a {modality}")
        reference = self.reference(raw for raw, _ in windows)
        rows = np.array([method.features(*window, reference) for window in windows])
        scaling = fit_scaling(rows, self.scaling)
        classes, groups = examples.classes[owners], examples.groups[owners]
        method, arrays = method._fit_svm(scale(rows, scaling), windows, classes, groups, whole)
        return method, {"reference": reference.frames, "scaling": scaling, **arrays}

    def _fit_svm(
        self,
        rows: Series,
        windows: Sequence[Channels],
        classes: Indices,
        groups: Indices,
        whole: int,
    ) -> tuple[DtwSvm, Arrays]:
        if TRAJECTORY not in self.groups:
            return fit_svm(self, rows, classes, groups)
        axes = principal_axes(windows)
        paths = to_trajectories(windows, axes)

        def gram_for(part: Indices) -> Callable[[DtwSvm], Gram]:
            gram = gram_of(rows[part])
            distances = Trajectories(paths[part]).distances(paths[part])
            return lambda trial: gram(trial) * trial.trajectory_kernel(distances)

        weights = [self.trajectory_weight] if self.trajectory_weight else _TRAJECTORY_WEIGHTS
        to_try = {**candidates(self, rows), "trajectory_weight": weights}
        # The first `whole` rows choose. The others are mostly unfinished movements.
        method, support, arrays = fit_machines(self, to_try, gram_for, classes, groups, whole)
        return method, {"support": rows[support], "axes": axes, "paths": paths[support], **arrays}

    def trajectory_kernel(self, distances: Series) -> Gram:
        """What multiplies the features' kernel, from the trajectories' DTW distances."""
        return np.asarray(np.exp(-self.trajectory_weight * distances**2), np.float64)

    def check_groups(self, modality: Modality) -> None:
        """Refuse a choice of groups that leaves no features."""
        if not self.groups or (modality == "face" and not {"raw", TRAJECTORY} & {*self.groups}):
            raise SettingError("groups needs at least one, and faces have only raw and trajectory")

    def describe(self, clip: Points, modality: Modality) -> list[Channels]:
        """The channels of each half-overlapping window in which the person can be seen."""
        length = frame_count(_WINDOW_S[modality])
        spare, points = len(clip) - length, self.points_used(modality)
        count = 1 + -(-2 * spare // length)
        described = []
        for start in np.linspace(0, spare, count).astype(int) if spare > 0 else (0,):
            raw, body = channels(clip[start : start + length], modality, points)
            if np.count_nonzero(np.isfinite(raw)):
                described.append((raw, body))
        return described

    def predictor(self, modality: Modality, arrays: Arrays) -> DtwSvmPredictor:
        self.check_groups(modality)
        return DtwSvmPredictor(self, modality, arrays)


class DtwSvmPredictor(Predictor[None]):
    """A fitted `DtwSvm`. It does not adapt to people."""

    def __init__(self, method: DtwSvm, modality: Modality, arrays: Arrays) -> None:
        blank = np.zeros((1, len(NAMED_POINTS[modality]), 3), np.float32)
        raw, body = channels(blank, modality, method.points_used(modality))
        check_shapes(arrays, reference=("frames", raw.shape[1]))
        self.method, self.window_frames = method, frame_count(_WINDOW_S[modality])
        self.reference = Reference(arrays["reference"].astype(np.float32))
        count = len(method.features(raw, body, self.reference))
        check_shapes(arrays, scaling=(3, count))
        self.scaling, self.svm = arrays["scaling"].astype(np.float32), Svm(method, arrays, count)
        self.trajectories = None
        if TRAJECTORY in method.groups:
            axes = (body.shape[1] or raw.shape[1], COMPONENTS)
            check_shapes(arrays, axes=axes, paths=(len(arrays["support"]), FRAMES, COMPONENTS))
            self.axes, self.trajectories = arrays["axes"], Trajectories(arrays["paths"])

    def predict_proba(
        self, clip: Clip, adaptation: None = None, *, learn: bool = True
    ) -> Probabilities | None:
        windows = self.method.describe(clip.positions, clip.modality)
        if not windows:
            return None
        rows = np.array([self.method.features(*window, self.reference) for window in windows])
        kernel: Gram | float = 1.0
        if self.trajectories:
            distances = self.trajectories.distances(to_trajectories(windows, self.axes))
            kernel = self.method.trajectory_kernel(distances)
        return np.asarray(self.svm.predict_proba(scale(rows, self.scaling), kernel).mean(axis=0))


def _pieces(clips: Sequence[Clip], most: int) -> list[tuple[int, Points]]:
    """Each clip, and an even choice of the windows cut from them, with the clips' numbers."""
    whole = [(index, clip.positions) for index, clip in enumerate(clips)]
    cut = [(index, clip.positions[at]) for index, clip in enumerate(clips) for at in clip.windows]
    chosen = np.linspace(0, len(cut) - 1, min(most, len(cut))).astype(int)
    return whole + [cut[index] for index in chosen]


def _standing(clips: Sequence[Clip]) -> bool:
    """Whether most clips show a thigh that is nearer upright than level."""
    poses = np.array([clip.positions[len(clip.positions) // 2] for clip in clips])
    thighs = poses[:, JOINT["knee_left"]] - poses[:, JOINT["hip_left"]]
    return bool(np.mean(thighs[:, 1] > np.hypot(thighs[:, 0], thighs[:, 2])) > 0.5)
