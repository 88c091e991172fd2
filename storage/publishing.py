"""Adds a version to a model's folder so that it appears whole or not at all.

On a disk, a finished copy is renamed. An object store has no rename, so there the push is decided
by creating one object, an archive of the whole version. Whoever next finds that archive unpacks it,
with the graph last, since nothing loads a version that lacks its graph.
"""

import io
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ..schemas.addresses import in_store
from ..schemas.errors import DiaboloError
from .locations import filesystem_of, store_errors_explained
from .versions import list_versions

GRAPH_FILE = "saved_model.pb"
DRAFT = ".push-"
"""Starts the name of a push in progress. TF Serving ignores a name that is not a number."""

Prepare = Callable[[Path], None]


def publish(source: Path, base: Path, prepare: Prepare) -> Path:
    """Copies the SavedModel `source` into `base` as the next version, and gives its folder.

    `prepare` is called with the copy before it appears. It may add files, or raise to stop.
    """
    version = base / str(newest_version(base) + 1)
    if not (_upload if in_store(base) else _rename)(source, version, prepare):
        raise DiaboloError(f"Another run pushed {version} first. Run again, to be held against it.")
    recover_versions(base)
    return version


def newest_version(base: Path) -> int:
    """The highest version's number, or 0 if there is none."""
    return max(recover_versions(base), default=0)


def recover_versions(base: Path) -> dict[int, Path]:
    """The versions, lowest first, once interrupted pushes have been finished or removed."""
    with store_errors_explained(base):
        found = list_versions(base)
        for number, leftover in _drafts(base):
            if in_store(base):
                _unpack(leftover, base / str(number))
                found[number] = base / str(number)
            elif number <= max(found, default=0):  # A higher one may be a push in progress.
                shutil.rmtree(leftover, ignore_errors=True)
    return dict(sorted(found.items()))


def _drafts(base: Path) -> Iterator[tuple[int, Path]]:
    for path in base.glob(f"{DRAFT}*"):
        if named := re.fullmatch(rf"{DRAFT}([0-9]+)\..+", path.name):
            yield int(named[1]), path


def _rename(source: Path, version: Path, prepare: Prepare) -> bool:
    """Publishes on a disk. False if another run took the version's number."""
    version.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f"{DRAFT}{version.name}.", dir=version.parent) as draft:
        staged = _staged(source, Path(draft), prepare)
        flush(*staged.rglob("*"), staged)
        if version.exists():
            return False
        staged.rename(version)
    flush(version.parent)
    return True


def _upload(source: Path, version: Path, prepare: Prepare) -> bool:
    """Publishes in an object store. False if another run took the version's number."""
    archive = version.with_name(f"{DRAFT}{version.name}.zip")
    with tempfile.TemporaryDirectory() as draft:
        staged = _staged(source, Path(draft), prepare)
        packed = Path(shutil.make_archive(str(staged), "zip", staged)).read_bytes()
    with store_errors_explained(version):
        try:
            filesystem_of(archive).pipe_file(str(archive), packed, mode="create")
        except OSError:  # Servers differ in how they say that it exists.
            if not archive.exists():
                raise
        _unpack(archive, version)
        # The archive, or the finished version, may have been another run's.
        members = ((version / name, content) for name, content in _members(packed))
        return all(path.exists() and path.read_bytes() == content for path, content in members)


def _unpack(archive: Path, version: Path) -> None:
    """Several runs may do this at once: they write the same bytes."""
    with suppress(FileNotFoundError):  # Another has just finished.
        packed = archive.read_bytes()
        if not (version / GRAPH_FILE).exists():
            for name, content in _members(packed):
                filesystem_of(version).pipe_file(f"{version}/{name}", content)
        archive.unlink()


def _members(packed: bytes) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        for name in sorted(archive.namelist(), key=lambda name: name == GRAPH_FILE):
            if not name.endswith("/"):
                yield name, archive.read(name)


def _staged(source: Path, draft: Path, prepare: Prepare) -> Path:
    staged = Path(shutil.copytree(source, draft / "version"))
    prepare(staged)
    return staged


def flush(*paths: Path) -> None:
    """Call it before a rename, or a power cut could leave the new name on files that are empty."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
