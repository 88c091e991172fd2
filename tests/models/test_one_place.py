"""A body answers for itself: no other file asks which body it has."""

import ast
from pathlib import Path

import pytest

from diabolo.schemas.slots.registry import BODIES

ROOT = Path(__file__).parents[2]
FOLDERS = ["models", "schemas", "readers", "serving", "components", "pipeline", "kubeflow", "cli"]
SOURCES = [path.relative_to(ROOT) for name in FOLDERS for path in (ROOT / name).rglob("*.py")]
CLASSES = {place.split(":")[1] for place, _ in BODIES.built_in.values()} | {
    settings.__name__ for _, settings in BODIES.built_in.values() if settings is not BODIES.base
}
REGISTRATION = {Path("schemas/slots/registry.py"), Path("schemas/slots/presets.py")}


def branches_on_a_body(source):
    """The lines that compare with a body's name, key a table by it, or test for its class."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Compare():
                parts = [node.left, *node.comparators]
            case ast.Dict():
                parts = list(filter(None, node.keys))
            case ast.Set() | ast.Tuple() | ast.List():
                parts = node.elts
            case ast.MatchValue():
                parts = [node.value]
            case ast.Call(func=ast.Name(id="isinstance" | "issubclass"), args=[_, classes]):
                parts = [classes]
            case _:
                continue
        for part in parts:
            is_name = isinstance(part, ast.Constant) and part.value in BODIES.built_in
            if is_name or getattr(part, "id", getattr(part, "attr", None)) in CLASSES:
                yield node.lineno


def test_no_file_branches_on_a_body():
    found = [
        f"{path}:{line}"
        for path in sorted(set(SOURCES) - REGISTRATION)
        for line in branches_on_a_body((ROOT / path).read_text())
    ]
    assert not found


@pytest.mark.parametrize(
    "source",
    [
        "recipe.body.kind == 'dual'",
        "kind not in ('tree', 'gated')",
        "{'recursive': measure}",
        "isinstance(body, Stack)",
        "isinstance(body, (Conv, api.Stack))",
        "isinstance(recipe.body, RandNetSettings)",
        "match kind:\n case 'pixel': pass",
    ],
)
def test_the_check_sees_a_branch(source):
    assert list(branches_on_a_body(source))


def imports_of(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from (f"{module} {alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("path", [path for path in SOURCES if "contrib" in path.parts], ids=str)
def test_a_rare_architecture_uses_only_the_plugin_interface(path):
    outside = [name for name in imports_of(path) if name.startswith(("..", "diabolo"))]
    assert [name for name in outside if name != ".. api" and not name.startswith("..api ")] == []


def test_nothing_imports_a_rare_architecture():
    others = [path for path in SOURCES if "contrib" not in path.parts]
    assert [path for path in others if "contrib" in " ".join(imports_of(path))] == []
