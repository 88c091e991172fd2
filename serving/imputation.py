"""Filling the holes of a table, with the `impute` signature."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..readers.cells.values import is_numeric
from ..readers.writing.filling import Filled, under_one_header
from ..schemas.errors import InputError
from ..schemas.signatures import IMPUTE
from .model_version import ModelVersion


def filled_batches(version: ModelVersion, batches: Iterable[Any]) -> Iterator[Filled]:
    """Takes the batches that `version.originals` gives."""
    for batch in batches:
        yield Filled(batch, version.predict(IMPUTE, batch.tensors), version.manifest.dataset)


def impute(version: ModelVersion, data: Any) -> Any:
    """What `Model.impute` returns."""
    parts = list(filled_batches(version, version.originals(data)))
    if hasattr(data, "columns") and hasattr(data, "iloc"):
        table, start = data.copy(), 0
        for part in parts:
            part.into(table, start)
            start += len(part)
        return table
    if not parts:
        raise InputError("The data has no rows.")
    if parts[0].batch.frame.array_shape or is_numeric(data):
        return np.concatenate([part.as_array() for part in parts])
    import pandas as pd
    import pyarrow as pa

    tables = under_one_header(part.as_typed() for part in parts)
    return pd.concat([pa.table(columns).to_pandas() for columns in tables], ignore_index=True)
