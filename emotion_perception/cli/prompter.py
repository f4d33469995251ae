"""Prompts on standard error, for someone who stands a few metres from the screen."""

from __future__ import annotations

import logging
import math
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emotion_perception.collecting.guiding import Prompt

_STYLES = {"wait": "1;97;41", "ready": "30;43", "act": "1;30;42"}
"""Red, amber and green."""
_WORDS = {"wait": "Waiting", "ready": "Get ready", "act": "NOW", "kept": "Kept"}
_BANNER_LINES = 5


class Prompter(logging.Filter):
    """A coloured banner on a terminal, and elsewhere a line for each second.

    As a filter on a log's handler, it takes the banner away before a warning is written.
    """

    def __init__(self) -> None:
        super().__init__()
        self._terminal = sys.stderr.isatty()
        self._last: tuple[str, ...] = ()
        self._phase = ""
        self._drawn = False

    def show(self, prompt: Prompt) -> None:
        count = f"  {math.ceil(prompt.left_s)}" if prompt.left_s else ""
        lines = (
            f"{prompt.take}/{prompt.takes}",
            f"{_WORDS[prompt.phase]}: {prompt.label}{count}",
            prompt.note,
        )
        if lines == self._last and (self._drawn or not self._terminal):
            return
        self.clear()
        if self._terminal and (prompt.phase == "act") != (self._phase == "act"):
            sys.stderr.write("\a")
        self._last, self._phase = lines, prompt.phase
        if self._terminal and prompt.phase in _STYLES:
            self._draw(lines, _STYLES[prompt.phase])
        else:
            print("  ".join(lines).rstrip(), file=sys.stderr)

    def clear(self) -> None:
        """Take the banner away."""
        if self._drawn:
            self._drawn = False
            print(f"\r\x1b[{_BANNER_LINES}A\x1b[J", end="", file=sys.stderr, flush=True)

    def filter(self, record: logging.LogRecord) -> bool:
        self.clear()
        return True

    def _draw(self, lines: tuple[str, ...], style: str) -> None:
        width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
        rows = (f"\x1b[{style}m{line[:width]:^{width}}\x1b[0m\n" for line in ("", *lines, ""))
        # Without wrapping, wide characters cannot add a line that `clear` would miss.
        print("\x1b[?7l", *rows, "\x1b[?7h", sep="", end="", file=sys.stderr, flush=True)
        self._drawn = True
