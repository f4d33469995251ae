import ast
from pathlib import Path

import emotion_perception

PACKAGE = Path(emotion_perception.__file__).parent

LAYERS = [
    "errors",
    "limits",
    "labels",
    "jit",
    "settings",
    "outputs",
    "points",
    "features",
    "models",
    "pipeline",
    "messages",
    "tracking",
    "recordings",
    "pages",
    "study",
    "collecting",
    "api",
    "msg",
    "nodes",
    "cli",
]


def imports():
    """Each (layer of a source file, module that it imports)."""
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        layer = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield from ((layer, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((layer, alias.name) for alias in node.names)


def test_each_folder_imports_only_those_before_it():
    ours = {(a, name.split(".")[1]) for a, name in imports() if name.startswith(f"{PACKAGE.name}.")}
    assert ("pipeline", "models") in ours
    assert not [(a, b) for a, b in ours if b in LAYERS and LAYERS.index(b) > LAYERS.index(a)]


def test_only_nodes_import_rclpy():
    assert {layer for layer, name in imports() if name.startswith("rclpy")} == {"nodes"}
