"""The package as pip installs it: outside the checkout, in a clean environment, with no ROS."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from emotion_perception.cli.main import main

ROOT = Path(__file__).resolve().parents[1]
_LEAKS = ("PYTHON", "VIRTUAL_ENV", "AMENT_", "COLCON_", "ROS_", "_ROS_", "LD_LIBRARY_PATH", "GIT_")


def run(folder, *command, status=0, **variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_LEAKS)}
    done = subprocess.run(command, cwd=folder, env=kept | variables, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture(scope="module")
def uv():
    return pytest.importorskip("uv").find_uv_bin()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the tracked files, as they are now."""
    if not (ROOT / ".git").exists():
        pytest.skip("the sources are not a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    listed = run(ROOT, "git", "-c", f"safe.directory={ROOT}", "ls-files", "-z").stdout
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in ("init", "add .", "-c user.name=test -c user.email= commit -m test"):
        run(folder, "git", *command.split(), GIT_CONFIG_GLOBAL=os.devnull)
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """All installs have this one place in turn, so the later ones find the kernels compiled."""
    folder = tmp_path_factory.mktemp("home")
    for name in ("demo.mcap", "demo.csv"):
        assert main(["convert", "demo", str(folder / name)]) == 0
    return folder


def install(uv, repository, home, source, extras=""):
    """Return the command, and the variables that keep its caches in `home`."""
    url = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(home, uv, "build", "--python", sys.executable, "--wheel", repository, "-o", "dist")
        (wheel,) = home.glob("dist/*.whl")
        url = wheel.as_uri()
    shutil.rmtree(home / "venv", ignore_errors=True)
    run(home, uv, "venv", "--python", sys.executable, "venv")
    run(home, uv, "pip", "install", "--python", "venv", f"emotion-perception{extras} @ {url}")
    for file in home.glob("venv/lib/*/site-packages/emotion_perception/**/*.py"):
        os.utime(file, (0, 0))  # The caches know a file by its place, size and time.
    caches = {"NUMBA_CACHE_DIR": str(home / "kernels"), "PYTHONPYCACHEPREFIX": str(home / "pyc")}
    return home / "venv/bin/emotion-perception", caches


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_with_the_camera_extra_a_video_needs_nothing_that_prepare_has_not_cached(
    uv, repository, home, data, source
):
    command, caches = install(uv, repository, home, source, "[camera]")
    video = data / "video-ordinary/talk/bbaf2n.mpg"

    folders = json.loads(run(home, command, "prepare", **caches).stdout)
    offline = {"PIP_NO_INDEX": "1", "NUMBA_DEBUG_CACHE": "1"}
    printed = run(home, command, "annotate", video, "--cache-mb=0", **caches, **offline).stdout

    assert list(Path(folders["weights"]).glob("*.tflite"))
    assert "data loaded" in printed
    assert "data saved" not in printed
    assert '"source": "face"' in printed
    assert not list(home.glob("venv/lib/*/site-packages/dask"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_annotate_runs_with_the_default_models_and_no_ros(uv, repository, home, capsys, source):
    command, caches = install(uv, repository, home, source)

    assert "not needed" in json.loads(run(home, command, "prepare", **caches).stdout)["weights"]
    assert main(["annotate", str(home / "demo.mcap")]) == 0
    expected = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert {"face", "fused"} <= {record["source"] for record in expected}
    for name in ("demo.mcap", "demo.csv"):
        page = f"{source}-{name}.html"
        printed = run(home, command, "annotate", name, "--report", page, **caches).stdout
        for line, record in zip(printed.splitlines(), expected, strict=True):
            probabilities = json.loads(line)["probabilities"]
            assert probabilities == pytest.approx(record["probabilities"], abs=1e-3)

    refused = run(home, command, "record", "study", "--person=p", "--labels=a", status=1, **caches)
    (line,) = refused.stderr.splitlines()
    assert "rclpy cannot be imported: source ROS 2" in line
    assert not (home / "study").exists()
