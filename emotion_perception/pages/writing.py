"""Put a page's markup, style, scripts and data into one file."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, Literal

from emotion_perception.errors import InputError
from emotion_perception.limits import MAX_PAGE_BYTES
from emotion_perception.outputs import check_writable, whole_file

Page = Literal["labeller", "evaluation", "timeline", "summary"]

_SCRIPTS: dict[Page, tuple[str, ...]] = {
    "labeller": ("player", "labeller"),
    "evaluation": ("figures", "evaluation"),
    "timeline": ("figures", "player", "lanes", "timeline"),
    "summary": ("figures", "plots", "summary"),
}


def check_page(path: str | Path, overwrite: bool = False) -> None:
    """Refuse a path that `write_page` would refuse, before the work that fills the page."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {path}: end a page's name with .html")
    check_writable(path, overwrite)


def write_page(
    path: str | Path, page: Page, data: Mapping[str, Any], overwrite: bool = False
) -> None:
    """Write a page. Users' text reaches it only as JSON, which the scripts show only as text."""
    check_page(path, overwrite)
    # With no "<" in it, nothing in the data can end its element.
    encoded = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    if len(encoded) > MAX_PAGE_BYTES:
        raise InputError(
            f"cannot write {path}: a page may hold {MAX_PAGE_BYTES >> 20} MB, "
            f"and this needs {len(encoded) >> 20}: share the recordings among several pages"
        )
    html = Template(_asset("page.html")).substitute(
        style=_asset("style.css"),
        body=_asset(f"{page}.html"),
        data=encoded,
        script="\n".join(_asset(f"{name}.js") for name in ("page", *_SCRIPTS[page])),
    )
    with whole_file(path, overwrite) as scratch:
        scratch.write_text(html, encoding="utf-8")


def short_names(paths: Iterable[str | Path]) -> list[str]:
    """Files' names for a page that will be shared, with only the folders that tell them apart."""
    parts = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100 (keeps links)
    endings = Counter(own[start:] for own in set(parts) for start in range(len(own)))
    starts = (max(i for i in range(len(own)) if endings[own[i:]] == 1) for own in parts)
    return [Path(*own[start:]).as_posix() for own, start in zip(parts, starts, strict=True)]


def _asset(name: str) -> str:
    return (files("emotion_perception.pages") / "assets" / name).read_text(encoding="utf-8")
