"""What the formats with typed, nested fields have in common."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from ...frame import Declared, Frame
from ...names import column_names


def record_frame(
    fields: Iterable[tuple[str, pa.Array]],
    format_name: str,
    declared: Declared,
    sparse: bool = False,
) -> Frame:
    flat = list(_flattened(fields))
    names = column_names(name for name, _ in flat)
    columns = {name: column for name, (_, column) in zip(names, flat, strict=True)}
    return Frame(columns, sparse=sparse, declared=declared, read_as={"format": format_name})


def _flattened(fields: Iterable[tuple[str, pa.Array]]) -> Iterator[tuple[str, pa.Array]]:
    for name, column in fields:
        if isinstance(column, pa.StructArray):
            inner = (f"{name}.{field.name}" for field in column.type)
            yield from _flattened(zip(inner, column.flatten(), strict=True))
        else:
            yield name, column
