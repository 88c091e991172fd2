"""The base class of the schemas, and the annotations that their fields share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

Part = TypeVar("Part", bound=BaseModel)


class Schema(BaseModel):
    """Immutable, and strict about unknown keys so that a misspelt setting is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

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


def _listed(value: Any) -> Any:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return [value] if isinstance(value, int | float) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
"""A list of names, which may also be typed as one string with commas."""
