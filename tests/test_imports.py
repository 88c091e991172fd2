"""Imports flow one way, and the light folders stay light."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

BASE = {"schemas", "storage", "compat"}
MAY_IMPORT = {
    "schemas": set(),
    "storage": {"schemas"},
    "compat": {"schemas", "storage"},
    "readers": BASE,
    "models": BASE,
    "serving": BASE | {"readers"},
    "components": BASE | {"readers", "models", "serving"},
    "pipeline": BASE | {"readers", "models", "serving", "components"},
    "kubeflow": BASE | {"readers", "models", "serving", "components", "pipeline"},
    "cli": BASE | {"readers", "models", "serving", "components", "pipeline", "kubeflow"},
}
MAY_NOT_USE = {
    "storage": {"tensorflow", "keras", "tfx", "apache_beam"},
    "schemas": {"tensorflow", "keras", "tfx", "apache_beam"},
    "readers": {"tensorflow", "keras", "tfx", "apache_beam"},
    "models": {"tfx", "apache_beam"},
    "serving": {"keras", "tfx"},
}


def imports_of(folder):
    """The project's folders, and the libraries, that a folder imports."""
    folders, libraries = set(), set()
    for path in (ROOT / folder).rglob("*.py"):
        package = path.relative_to(ROOT).parts[:-1]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                libraries |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                libraries.add(node.module.split(".")[0])
            elif isinstance(node, ast.ImportFrom) and node.level > len(package):
                names = [node.module] if node.module else [alias.name for alias in node.names]
                folders |= {name.split(".")[0] for name in names}
    return folders - {folder}, libraries


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it(folder):
    folders, libraries = imports_of(folder)
    assert folders <= MAY_IMPORT[folder]
    assert not libraries & {"diabolo", *MAY_NOT_USE.get(folder, ())}


def test_the_check_sees_imports():
    folders, libraries = imports_of("components")
    assert {"models", "readers"} <= folders
    assert "tfx" in libraries


def modules_imported_by(path):
    """The project's files that a file imports, even inside a function or for types alone."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                files = source / f"{alias.name}.py", source / alias.name / "__init__.py"
                files += source.with_suffix(".py"), source / "__init__.py"
                yield next(file for file in files if file.exists())


def test_no_modules_import_each_other_in_a_circle():
    paths = [path for folder in MAY_IMPORT for path in (ROOT / folder).rglob("*.py")]
    imports = {path: set(modules_imported_by(path)) for path in paths}
    assert ROOT / "schemas/errors.py" in imports[ROOT / "schemas/config.py"]
    TopologicalSorter(imports).prepare()  # It raises CycleError, which lists the circle.


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_no_folder_is_a_heap_of_files(folder):
    modules = [path for path in (ROOT / folder).rglob("*.py") if path.name != "__init__.py"]
    sizes = Counter(path.parent for path in modules)
    assert max(sizes.values()) <= 16, sizes.most_common(1)
