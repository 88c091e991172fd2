"""Columns that lie in the names of folders, as in `sales/year=2024/part-0.parquet`."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from ..frame import Frame, Hints

NULL = "__HIVE_DEFAULT_PARTITION__"


def added_to(frame: Frame, path: Path, root: Path, hints: Hints) -> Frame:
    """Those below `root` count. So do those above it that the training data had."""
    if frame.array_shape is not None:
        return frame
    columns = {}
    for depth, folder in enumerate(path.parts[:-1]):
        name, is_partition, value = map(unquote, folder.partition("="))
        is_wanted = depth >= len(root.parts) or name in hints.names
        if is_partition and name and is_wanted and name not in frame.columns:
            columns[name] = pa.array([None if value == NULL else value] * len(frame), pa.string())
    return replace(frame, columns=frame.columns | columns) if columns else frame
