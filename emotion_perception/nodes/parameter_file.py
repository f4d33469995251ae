"""Print config/emotion.yaml from the nodes' settings. `make config` writes it."""

from __future__ import annotations

import json

from emotion_perception.nodes.presets import NODE_SETTINGS, parameters_of
from emotion_perception.nodes.settings import as_parameter

_HEADING = """\
# Every parameter, at its default. Copy this file, keep the lines that you change, and pass it
# as params_file:=FILE. The /** lets it work in any namespace. `make config` writes this original.
"""


def parameter_file() -> str:
    """Each node's parameters, with their descriptions and defaults."""
    lines = [_HEADING]
    for node in NODE_SETTINGS:
        lines += [f"/**/{node}:", "  ros__parameters:"]
        for field in parameters_of(node):
            lines.append(f"    # {field.metadata['description'].removesuffix('.')}.")
            lines.append(f"    {field.name}: {json.dumps(as_parameter(field.default))}")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(parameter_file(), end="")
