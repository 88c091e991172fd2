"""Keeps a local copy of a store's newest version, beside TF Serving, which cannot read S3."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from ...schemas.errors import DiaboloError
from ...storage.locations import downloaded, location, store_errors_explained
from ...storage.publishing import GRAPH_FILE
from ...storage.versions import list_versions

POLL_SECONDS = 10


def mirror(base: Path, folder: Path) -> None:
    """Copies the newest whole version into `folder`, and only then deletes the older copy."""
    with store_errors_explained(base):
        whole = (v for v in reversed(list_versions(base).values()) if (v / GRAPH_FILE).exists())
        newest = next(whole, None)
        if newest is None:
            return
        copy = folder / newest.name
        if not copy.exists():
            with downloaded(newest) as source, tempfile.TemporaryDirectory(dir=folder) as draft:
                Path(shutil.copytree(source, Path(draft, "version"))).rename(copy)
    for other in set(list_versions(folder).values()) - {copy}:
        shutil.rmtree(other)


def keep_mirroring(base: str, folder: str) -> None:
    """While the store cannot be reached, the last copy goes on serving."""
    while True:
        try:
            mirror(location(base), Path(folder))
        except DiaboloError as error:
            print(error, file=sys.stderr)
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    keep_mirroring(*sys.argv[1:])
