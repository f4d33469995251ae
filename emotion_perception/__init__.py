"""Read people's emotions from body and face. The names here are the Python API."""

import pkgutil
from typing import Any

# A source folder or a pip copy would otherwise hide the generated `msg` subpackage.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"

_API = {
    "api": (
        *("annotate", "classify", "evaluate", "event_curves"),
        *("load_dataset", "open_recording", "summarize", "train"),
    ),
    "errors": ("EmotionPerceptionError",),
    "models.dtw_svm.transformer": ("AlignedFeatures",),
    "models.sss_knn.transformer": ("SssFeatures",),
    "models.file": ("load_model", "save_model"),
    "pipeline.pipeline": ("Pipeline",),
    "points.frames": ("Frame", "TrackedPoints"),
    "points.layouts": ("find_layout",),
}
_HOMES = {name: module for module, names in _API.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # On first use, so that nodes and `--help` do not wait for libraries that they do not need.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
