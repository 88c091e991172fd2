"""The base of every description."""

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
        """The fields that `part` declares: a step is cached by just the settings that it reads."""
        return part.model_validate(self.model_dump(include=set(part.model_fields)))


def _listed(value: Any) -> Any:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return [value] if isinstance(value, int | float) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
"""A list of names, which may also be typed as one string with commas."""
