"""The page that shows an evaluation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from emotion_perception.pages.writing import write_page
from emotion_perception.study.metrics import wilson_interval


def write_evaluation(
    path: str | Path,
    results: Sequence[Mapping[str, Any]],
    about: Sequence[str] = (),
    overwrite: bool = False,
) -> None:
    """Write what `evaluate_method` or `evaluate_models` gave. Several results are a sweep."""
    shown = [
        {
            **result,
            "per_class": _with_intervals(result["per_class"], "recall"),
            "per_person": _with_intervals(result["per_person"], "accuracy"),
        }
        for result in results
    ]
    write_page(path, "evaluation", {"about": list(about), "results": shown}, overwrite)


def _with_intervals(groups: Mapping[str, Mapping[str, Any]], share: str) -> list[dict[str, Any]]:
    def interval(group: Mapping[str, Any]) -> tuple[float, float] | None:
        return wilson_interval(group[share], group["count"]) if group["count"] else None

    return [{"name": name, **group, "interval": interval(group)} for name, group in groups.items()]
