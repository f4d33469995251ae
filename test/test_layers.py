import ast
import graphlib
from pathlib import Path

import emotion_perception

PACKAGE = Path(emotion_perception.__file__).parent

LAYERS = [
    "errors",
    "limits",
    "labels",
    "kernel_cache",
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
    "drawing",
    "pages",
    "study",
    "collecting",
    "api",
    "msg",
    "nodes",
    "cli",
]


def module_of(file):
    return ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)


def imports():
    """Each (module of ours, name that it imports), also within functions."""
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom):
                names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
                yield from ((module_of(file), name) for name in names)
            elif isinstance(node, ast.Import):
                yield from ((module_of(file), alias.name) for alias in node.names)


def layer(module):
    return module.split(".")[1]


def test_each_folder_imports_only_those_before_it():
    ours = {(layer(a), layer(b)) for a, b in imports() if b.startswith(f"{PACKAGE.name}.")}
    assert ("pipeline", "models") in ours
    assert not [(a, b) for a, b in ours if b in LAYERS and LAYERS.index(b) > LAYERS.index(a)]


def test_no_modules_import_each_other_in_a_circle():
    sorter = graphlib.TopologicalSorter()
    for module, name in imports():
        sorter.add(module.removesuffix(".__init__"), name)

    order = list(sorter.static_order())

    assert order.index(f"{PACKAGE.name}.points.frames") < order.index(f"{PACKAGE.name}.api")


def test_only_nodes_import_rclpy():
    assert {layer(module) for module, name in imports() if name.startswith("rclpy")} == {"nodes"}
