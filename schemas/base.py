"""The base class of the schemas, and the annotations that their fields share."""

import ast
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

Part = TypeVar("Part", bound=BaseModel)


class Schema(BaseModel):
    """Immutable, and strict about unknown keys so that a misspelt setting is an error."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )

    def model_copy(self: Part, *, update: Any = None, deep: bool = False) -> Part:
        """As Pydantic's, but without the cached properties, which `update` could make stale."""
        copy: Any = BaseModel.model_copy(self, update=update, deep=deep)
        for name in vars(copy).keys() - type(copy).model_fields.keys():
            del vars(copy)[name]
        return copy

    def only(self, part: type[Part]) -> Part:
        """The fields that `part` declares, so that a step is cached by just what it reads."""
        return part.model_validate(self.model_dump(include=set(part.model_fields)))


@dataclass(frozen=True)
class Flag:
    """In a field's annotation: what its command-line option needs beyond the field itself."""

    metavar: str | None = None
    """Stands for the value in `--help`."""
    names: str | None = None
    """The option's names with spaces between, if not the field's own."""
    panel: str | None = None
    """The heading under which `--help` lists it."""
    collect: Callable[[list[str]], Any] | None = None
    """Lets the option be repeated, and makes the field's value from all that were given."""
    min: float | None = None
    max: float | None = None
    envvar: str | None = None


@cache
def field_docstrings(owner: type) -> dict[str, str]:
    """The docstring of each field that a class itself declares, on one line.

    They exist only in the source. Pydantic can read them too, but not for a dataclass, and doing
    so for every schema would take a fifth of the command's time to start.
    """
    module: Any = ast.parse(inspect.getsource(sys.modules[owner.__module__]))
    (body,) = [node.body for node in module.body if getattr(node, "name", "") == owner.__name__]
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(text.value).split())
        for field, text in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def split_names(value: Any) -> Any:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return [value] if isinstance(value, int | float) else value


Names = Annotated[tuple[str, ...], BeforeValidator(split_names)]
"""A list of names, which may also be typed as one string with commas."""
