"""`make bench`: measure us beside each peer, in the environment that the peer needs."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.tables import table

ROOT = Path(__file__).parents[1]
REQUIREMENTS = {
    "peers": "-r requirements/bench.txt",
    "images": "-r requirements/bench-images.txt "
    "--overrides requirements/bench-images-overrides.txt",
}
PARTS = {
    "kernels": ("peers", ["kernels", "methods"]),
    "commands": ("", ["commands"]),
    "images": ("images", ["tracker", "tracker_accuracy"]),
    "graph": ("", ["graph"]),
    "accuracy": ("peers", ["body_accuracy", "actions", "face_accuracy", "cues", "facial_actions"]),
}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def environment(name: str) -> tuple[str, dict[str, str]]:
    """The interpreter with these peers, and its variables. It is installed on first use."""
    if not name:
        return sys.executable, {}
    folder, uv = ROOT / ".local" / f"bench-{name}", [sys.executable, "-m", "uv", "--quiet"]
    python = str(folder / "bin/python")
    subprocess.run([*uv, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    install = ["pip", "install", "--compile-bytecode", "-p", python, "-e", ".[all]"]
    subprocess.run([*uv, *install, *REQUIREMENTS[name].split()], cwd=ROOT, check=True)
    return python, {"NUMBA_CACHE_DIR": str(folder / "numba")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of recordings; see the model cards")
    parser.add_argument("--only", choices=PARTS, help="default: all but accuracy")
    arguments = parser.parse_args()
    for part in [arguments.only] if arguments.only else [p for p in PARTS if p != "accuracy"]:
        peers, modules = PARTS[part]
        python, variables = environment(peers)
        print(f"\n## {part}", flush=True)
        if part in ("kernels", "commands", "images", "graph"):
            table("Work", "Ours", "Against", "Ratio", "Target")
        for module in modules:
            command = [python, "-m", f"benchmarks.{module}", arguments.data.resolve()]
            subprocess.run(command, cwd=ROOT, env=os.environ | ONE_THREAD | variables, check=True)


if __name__ == "__main__":
    main()
