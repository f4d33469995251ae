"""`make soak`: long runs of the real nodes. Status 1 if a check fails."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from benchmarks.soak import camera, points, swaps


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of recordings")
    parser.add_argument("--only", choices=("points", "camera", "swaps"))
    parser.add_argument("--hours", type=float, default=24, help="of points (default: 24)")
    parser.add_argument("--fps", type=int, default=5, choices=(5, 10, 15, 30), help="of points")
    parser.add_argument("--minutes", type=float, default=20, help="of images (default: 20)")
    parser.add_argument("--swaps", type=int, default=2400, help="of models, and of states")
    options = parser.parse_args()
    parts = {
        "points": lambda: points.soak(options.hours, options.fps),
        "camera": lambda: camera.soak(options.data, options.minutes),
        "swaps": lambda: swaps.soak(options.swaps),
    }
    results = [parts[name]() for name in ([options.only] if options.only else parts)]
    return 0 if all(results) else 1


sys.exit(main())
