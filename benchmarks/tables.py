"""Print Markdown tables row by row, as the figures come."""

from __future__ import annotations


def table(*header: str) -> None:
    print()
    line(*header)
    print("|---" * len(header) + "|", flush=True)


def line(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
