"""Writes data from memory or from a database to a file that Beam's workers can read."""

import filecmp
import hashlib
import io
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...schemas.config import RunConfig
from ...schemas.errors import InputError
from ...schemas.queries import is_query
from ...storage.workspace import Workspace


def as_file(data: Any, folder: Path) -> Any:
    """Writes a DataFrame, an array or a dict of arrays into `folder`, and gives the path.

    The file is named by its content, so a rerun finds the cache. A path, or None, is given back.
    """
    if data is None or isinstance(data, str | os.PathLike):
        return data
    content = io.BytesIO()
    is_numeric = isinstance(data, np.ndarray) and data.dtype.kind in "biuf"
    try:
        if is_numeric:
            np.save(content, data)
        else:
            table = _table(data)
            # A named index is no input, but an option may give it a role.
            is_named = all(name and name not in table for name in table.index.names)
            table.to_parquet(content, index=is_named)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise InputError(f"This {type(data).__name__} cannot be read as a table: {error}") from None
    name = hashlib.sha256(content.getbuffer()).hexdigest()[:16]
    path = folder / f"{name}{'.npy' if is_numeric else '.parquet'}"
    folder.mkdir(parents=True, exist_ok=True)
    # Another run may be reading a file of this name.
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        staged = Path(staging) / path.name
        staged.write_bytes(content.getbuffer())
        if not (path.exists() and filecmp.cmp(staged, path, shallow=False)):
            staged.replace(path)
    return path


def with_snapshots(config: RunConfig) -> RunConfig:
    """Replaces each query with a file of its result, so that every step sees the same rows."""
    workspace, given = Workspace(config.workspace), {"data": config.data, "test": config.test}
    queries = {key: data for key, data in given.items() if data and is_query(data)}
    if not queries:
        return config
    from ...readers.sources.databases import snapshot

    with workspace.writing():
        files = {key: str(snapshot(data, workspace.inputs)) for key, data in queries.items()}
    return config.model_copy(update=files)


def _table(data: Any) -> Any:
    import pandas as pd

    from ...readers.column_names import column_names, positional

    if isinstance(data, Mapping):
        data = {name: list(rows) if np.ndim(rows) == 2 else rows for name, rows in data.items()}
    table = pd.DataFrame(data).infer_objects()
    is_named = not isinstance(data, np.ndarray | list)
    names = column_names(table.columns) if is_named else map(positional, range(table.shape[1]))
    table = table.set_axis(list(names), axis=1)
    # Parquet has no column of numbers and words together. As text, it is read as a CSV's would be.
    for name in table:
        if pd.api.types.infer_dtype(table[name]).startswith("mixed") and _is_flat(table[name]):
            table[name] = table[name].astype("string")
    return table


def _is_flat(cells: Any) -> bool:
    return not isinstance(cells.dropna().iloc[0], list | tuple | dict | np.ndarray)
