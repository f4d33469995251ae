"""Rules for the names in the package's source."""

import ast
from collections import defaultdict
from pathlib import Path

import pytest

import emotion_perception

PACKAGE = Path(emotion_perception.__file__).parent

DOCUMENTED = {"_asdict", "_exit", "_field_defaults", "_fields", "_make", "_replace"}
"""Public in Python's own library, despite the underscore."""

INTERNAL_MODULES = ("rclpy.impl", "numba.core.caching", "numba.core.dispatcher")


@pytest.fixture(scope="module")
def sources():
    return {
        str(file.relative_to(PACKAGE)): ast.parse(file.read_text())
        for file in PACKAGE.rglob("*.py")
    }


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in DOCUMENTED


def defined(tree):
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                yield name
            case ast.Name(name, ast.Store()) | ast.Attribute(ast.Name("self"), name, ast.Store()):
                yield name


def foreign_private_names(tree, ours):
    """Private names that are imported from other libraries, or used but not among `ours`."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                paths = [alias.name for alias in names]
            case ast.ImportFrom(module, names):
                paths = [f"{module}.{alias.name}" for alias in names]
            case ast.Attribute(attr=name) | ast.Call(
                ast.Name("getattr" | "setattr" | "hasattr"), [_, ast.Constant(name), *_]
            ):
                paths = [] if name in ours else [name]
            case _:
                continue
        for path in paths:
            hidden = any(map(is_private, path.split("."))) or path.startswith(INTERNAL_MODULES)
            if hidden and not path.startswith(PACKAGE.name):
                yield path


@pytest.mark.parametrize(
    "code",
    [
        "import rosbags._typestore",
        "from rclpy.impl import implementation_singleton",
        "from sklearn.svm import _base",
        "self._executor_event",
        "reader._cache = {}",
        "getattr(node, '_clock', None)",
    ],
)
def test_each_way_to_a_private_name_is_found(code):
    tree = ast.parse(code)

    assert list(foreign_private_names(tree, set(defined(tree))))


def test_only_other_libraries_public_names_are_used(sources):
    ours = {name for tree in sources.values() for name in defined(tree)}

    used = {file: list(foreign_private_names(tree, ours)) for file, tree in sources.items()}

    assert "nodes/base/managed.py" in used
    assert {file: names for file, names in used.items() if names} == {}


def test_no_two_classes_share_a_name(sources):
    homes = defaultdict(list)
    for file, tree in sources.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(file)

    assert homes["Frame"] == ["points/frames.py"]
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
