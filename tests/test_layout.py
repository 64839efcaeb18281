"""Imports run downward and never in a circle, as docs/architecture.md describes."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"__main__"},
    {"cli"},
    {"web", "demo"},
    {"api"},
    {"project", "reports"},
    {"discovery"},
    {"teaching"},
    {"reviews"},
    {"classifier"},
    {"training"},
    {"features"},
    {"lineage"},
    {"sources"},
    {"readers"},
    {"syntax"},
    {"db"},
    {"parallel"},
    {"downloads", "models", "notebooks", "outputs"},
    {"errors", "installation", "relations", "text"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
MOST_FILES = 14


def module_files(*folders):
    return {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
        for folder in folders
        for file in (ROOT / folder).rglob("*.py")
    }


MODULES = module_files("featurestore", "tests", "benchmarks")


def import_statements(node):
    """Every import that runs, inside functions too. Those only for type checking do not."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from import_statements(child)


def imported_by(module):
    found = set()
    for node in import_statements(ast.parse(MODULES[module].read_text("utf-8"))):
        for alias in node.names:
            if isinstance(node, ast.Import):
                found.add(alias.name)
            else:
                inner = f"{node.module}.{alias.name}"
                found.add(inner if inner in MODULES else node.module)
    return found & MODULES.keys()


IMPORTS = {module: imported_by(module) for module in MODULES}
PACKAGE = [module for module in MODULES if module.startswith("featurestore.")]


def part(module):
    return module.split(".")[1]


def test_every_folder_and_top_level_module_has_a_layer():
    assert {part(module) for module in PACKAGE} <= DEPTH.keys()


def test_imports_run_downward():
    upward = [
        (module, target)
        for module in PACKAGE
        for target in IMPORTS[module]
        if target not in PACKAGE
        or (part(target) != part(module) and DEPTH[part(target)] <= DEPTH[part(module)])
    ]
    assert upward == []


def test_readers_and_syntax_do_not_know_the_database():
    assert not [
        (module, target)
        for module in PACKAGE
        for target in IMPORTS[module]
        if part(module) in ("readers", "syntax") and part(target) in ("db", "models")
    ]


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == MODULES.keys()


def test_tests_share_code_only_through_helper_modules():
    assert not [
        (module, target)
        for module, targets in IMPORTS.items()
        for target in targets
        if target.rpartition(".")[2].startswith(("test_", "conftest"))
        or (module.startswith("tests") and target.startswith("benchmarks"))
    ]


def test_a_folder_holds_about_a_dozen_modules_at_most():
    folders = {MODULES[module].parent for module in PACKAGE}
    assert [folder for folder in folders if len(list(folder.glob("*.py"))) > MOST_FILES] == []
