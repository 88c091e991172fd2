"""Columns that lie in the names of folders, as in `sales/year=2024/part-0.parquet`."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from ..frame import Frame, Hints

NULL = "__HIVE_DEFAULT_PARTITION__"


def added_to(frame: Frame, root: Path, hints: Hints) -> Frame:
    """Those below `root` count. So do those above it that the training data had."""
    if frame.array_shape is not None:
        return frame
    by_file = [_partitions(origin.path, root, hints) for origin in frame.origins]
    names = dict.fromkeys(name for own in by_file for name in own if name not in frame.columns)
    if not names:
        return frame
    files = np.searchsorted([own.row for own in frame.origins], np.arange(len(frame)), "right") - 1
    added = {
        name: pa.array([own.get(name) for own in by_file], pa.string()).take(files)
        for name in names
    }
    return replace(frame, columns=frame.columns | added)


def _partitions(path: Path, root: Path, hints: Hints) -> dict[str, str | None]:
    found = {}
    for depth, folder in enumerate(path.parts[:-1]):
        if "=" in folder[1:]:
            name, value = map(unquote, folder.split("=", 1))
            if depth >= len(root.parts) or name in hints.names:
                found[name] = None if value == NULL else value
    return found
