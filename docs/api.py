"""Prints api.md from the package's docstrings: `python docs/api.py > docs/api.md`."""

import ast
import importlib
import inspect
import textwrap
from itertools import groupby, pairwise

import docstring_parser

INTRODUCTION = """\
# The Python API

`make docs` writes this page from the docstrings. [A first run](first-run.md) shows the API in
use, and [Extending](extending.md) shows how to subclass its base classes.
"""

MODULES = {
    "diabolo.pipeline": None,
    "diabolo.serving": None,
    "diabolo.models.estimator": ["AutoencoderTransformer"],
    "diabolo.models": [
        *("Autoencoder", "build_for", "train", "Trained", "work"),
        *("Body", "Code", "Corruption", "Loss", "Penalty"),
        *("Step", "Block", "Noise", "DataStats", "TrainingDefaults", "BodyBaseline"),
    ],
    "diabolo.schemas.goals": ["Goal"],
    "diabolo.components.features.base": ["FeatureKind"],
    "diabolo.schemas.errors": ["DiaboloError", "InputError", "DivergedError"],
}
"""The names to describe. None stands for the module's `__all__`."""

INTERNAL = {"answer", "with_version", "stream_matches", "stream_duplicates", "load_own_variables"}
"""Methods that only the commands or Keras call."""

SECTIONS = {"param": "Arguments", "attribute": "Attributes"}


def page():
    contents, sections = ["| module | names |\n| --- | --- |"], []
    for path, names in MODULES.items():
        module = importlib.import_module(path)
        members = {name: getattr(module, name) for name in names or module.__all__}
        links = ", ".join(f"[`{name}`](#{name.lower()})" for name in members)
        contents.append(f"| `{path}` | {links} |")
        sections += [f"## `{path}`", inspect.getdoc(module)]
        for name, member in members.items():
            sections += [f"### `{name}`", *describe(name, member)]
    return "\n\n".join(filter(None, [INTRODUCTION.strip(), "\n".join(contents), *sections])) + "\n"


def describe(name, member):
    # The source has the annotations as they were written, and the docstrings of attributes.
    [node] = ast.parse(inspect.getsource(member)).body
    if isinstance(node, ast.ClassDef):
        return describe_class(node)
    return [f"`{signature(name, node)}`", *paragraphs(node)]


def describe_class(node):
    methods = {child.name: child for child in node.body if isinstance(child, ast.FunctionDef)}
    parts = []
    if constructor := methods.get("__init__"):
        parts.append(f"`{signature(node.name, constructor).removesuffix(' -> None')}`")
    if node.bases:
        parts.append(f"Bases: {', '.join(f'`{ast.unparse(base)}`' for base in node.bases)}.")
    parts += paragraphs(node)
    if constructor:
        parts += paragraphs(constructor)
    if items := "\n".join(attributes(node)):
        parts += ["**Attributes:**", items]
    for name, method in methods.items():
        if ast.get_docstring(method) and not name.startswith("_") and name not in INTERNAL:
            parts += [f"#### `{node.name}.{name}`", f"`{signature(name, method)}`"]
            parts += paragraphs(method)
    return parts


def attributes(node):
    """A list item for each public attribute that is annotated or has a docstring."""
    for child, following in pairwise([*node.body, None]):
        if not isinstance(child, ast.AnnAssign | ast.Assign):
            continue
        text = following.value.value if isinstance(following, ast.Expr) else ""
        declaration = ast.unparse(child)
        if not declaration.startswith("_") and (text or isinstance(child, ast.AnnAssign)):
            yield item(f"`{declaration}`", text)


def signature(name, function):
    returned = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    if any("property" in ast.unparse(decorator) for decorator in function.decorator_list):
        return name + returned.replace(" ->", ":", 1)
    arguments = function.args
    arguments.args = [arg for arg in arguments.args if arg.arg not in ("self", "cls")]
    return f"{name}({ast.unparse(arguments).replace('=', ' = ')}){returned}"


def paragraphs(node):
    """A docstring in Google's style, as Markdown. An `Example:` section must be its last."""
    # docstring_parser would lose the indentation within an example.
    text, _, code = (ast.get_docstring(node) or "").partition("\nExample:\n")
    parsed = docstring_parser.parse(text, docstring_parser.Style.GOOGLE)
    parts = [(parsed.description or "").strip()]
    for section, entries in groupby(parsed.meta, lambda entry: entry.args[0]):
        title = f"**{SECTIONS.get(section, section.capitalize())}:**"
        if section in ("returns", "yields"):
            parts += [f"{title} {one_line(entry.description)}" for entry in entries]
        else:
            items = [item(f"`{entry.args[1]}`", entry.description) for entry in entries]
            parts += [title, "\n".join(items)]
    return [*parts, example(textwrap.dedent(code))] if code else parts


def example(code):
    """A Python fence, with the imports that a docstring leaves out."""
    imports = [f"import {path}\n" for path in MODULES if f"{path}." in code]
    return "```python\n" + "\n".join(filter(None, ["".join(imports), code])) + "\n```"


def item(title, text):
    return f"- {title}: {one_line(text)}" if text else f"- {title}"


def one_line(text):
    return " ".join(text.split())


if __name__ == "__main__":
    print(page(), end="")
