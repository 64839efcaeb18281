"""Imports run one way, as docs/architecture.md lists the folders."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "featurestore"
LAYERS = [
    {"cli"},
    {"demo"},
    {"store"},
    {"reports", "learn"},
    {"training"},
    {"features"},
    {"sources"},
    {"readers", "syntax"},
    {"db", "models"},
]
DEPTH = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}


def imported_folders(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("featurestore"):
            yield from {f"{node.module}.{name.name}".split(".")[1] for name in node.names}


def test_no_folder_imports_one_above_it():
    upward = [
        (str(file.relative_to(PACKAGE)), target)
        for folder, depth in DEPTH.items()
        for file in (PACKAGE / folder).rglob("*.py")
        for target in imported_folders(file)
        if DEPTH.get(target, depth) < depth
        or (folder in ("readers", "syntax") and target in ("db", "models"))
    ]
    assert upward == []
