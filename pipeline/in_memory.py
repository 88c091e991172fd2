"""Data that a Python caller holds in memory, as a file that Beam's workers can read."""

import hashlib
import io
import os
from pathlib import Path
from typing import Any

import numpy as np


def as_file(data: Any, folder: Path) -> Any:
    """A path stays as it is. A file is named by its content, so a rerun finds the cache."""
    if data is None or isinstance(data, str | os.PathLike):
        return data
    content = io.BytesIO()
    if isinstance(data, np.ndarray):
        np.save(content, data, allow_pickle=False)
    else:
        import pandas as pd

        pd.DataFrame(data).rename(columns=str).to_parquet(content, index=False)
    suffix = ".npy" if isinstance(data, np.ndarray) else ".parquet"
    path = folder / f"{hashlib.sha256(content.getbuffer()).hexdigest()[:16]}{suffix}"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.getbuffer())
    return path
