"""The methods by name. A new method is one line here."""

from __future__ import annotations

import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from emotion_perception.errors import SettingError

if TYPE_CHECKING:
    from emotion_perception.models.method import Method

# Named, not imported, so that `--help` does not wait for numba.
METHODS = {
    "dtw_svm": "emotion_perception.models.dtw_svm.method:DtwSvm",
    "sss_knn": "emotion_perception.models.sss_knn.method:SssKnn",
    "stats_ridge": "emotion_perception.models.stats_ridge.method:StatsRidge",
    "shape_net": "emotion_perception.models.shape_net.method:ShapeNet",
}


def find_method(name: str, settings: Mapping[str, Any] | None = None) -> Method:
    """Return the method of this name, with these settings in place of its defaults."""
    if name not in METHODS:
        raise SettingError(f"unknown method {name[:40]!r}: choose {', '.join(METHODS)}")
    method: Method = pkgutil.resolve_name(METHODS[name])()
    return method.updated(settings or {})


def stored_method(name: str, settings: Mapping[str, Any]) -> Method:
    """Return the method of a model file, which may be older than some of its settings."""
    method = find_method(name)
    return method.updated({**method.former_settings, **settings})
