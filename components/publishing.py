"""Adding a version to a model's folder so that it appears whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..schemas.workspace import versions


def publish(source: Path, base: Path, prepare: Callable[[Path], None]) -> Path:
    """Copies `source` in as the next version. `prepare` may add to the copy, or raise to stop."""
    base.mkdir(parents=True, exist_ok=True)
    # TF Serving passes over a folder whose name is not a number.
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=base) as staging:
        staged = Path(shutil.copytree(source, Path(staging) / "version"))
        prepare(staged)
        for path in [*staged.rglob("*"), staged]:
            _flush(path)
        version = staged.rename(base / str(max(versions(base), default=0) + 1))
    _flush(base)
    return version


def _flush(path: Path) -> None:
    """Without this, a power cut could leave the version's name on files that are empty."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
