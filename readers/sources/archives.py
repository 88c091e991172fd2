"""Zip files as folders. A member's path goes through its archive, as in `set.zip/a/1.png`."""

import os
import zipfile
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...schemas.addresses import in_store
from ...storage.locations import is_file, open_for_reading
from .. import limits


class Member(NamedTuple):
    """One file in an open zip."""

    archive: zipfile.ZipFile
    info: zipfile.ZipInfo


class Contents(NamedTuple):
    """The files and folders of a zip, by the parts of their paths."""

    members: dict[tuple[str, ...], Member]
    folders: set[tuple[str, ...]]


def enclosing(path: Path) -> Path | None:
    """The archive that this path leads through."""
    if in_store(path):
        return next((p for p in path.parents if p.suffix.lower() == ".zip" and is_file(p)), None)
    if os.path.lexists(path):
        return None
    nearest = next(filter(os.path.lexists, path.parents), None)
    return nearest if nearest and is_file(nearest) and _is_zip(nearest) else None


def member(path: Path) -> Member | None:
    """The file in an archive that this path names."""
    archive = enclosing(path)
    return _contents(archive).members.get(path.parts[len(archive.parts) :]) if archive else None


def paths_in(archive: Path) -> list[Path]:
    """The path of every file in the archive."""
    return [archive.joinpath(*parts) for parts in _contents(archive).members]


def folders_in(folder: Path) -> list[Path] | None:
    """The subfolders of a folder in a zip, or None if the folder is not in one."""
    archive = enclosing(folder / "-")
    if archive is None:
        return None
    inner = folder.parts[len(archive.parts) :]
    return sorted(folder / own[-1] for own in _contents(archive).folders if own[:-1] == inner)


def _is_zip(path: Path) -> bool:
    with open_for_reading(path) as file:
        return file.read(2) == b"PK"


def _contents(archive: Path) -> Contents:
    status = archive.stat()
    return _listed(archive, (status.st_size, status.st_mtime, os.getpid()))


@lru_cache(maxsize=4)
def _listed(path: Path, version: object) -> Contents:
    """The list is read once for each `version`. A forked process must not share the open file."""
    archive = zipfile.ZipFile(open_for_reading(path) if in_store(path) else path)
    files = [info for info in archive.infolist() if not info.is_dir()]
    limits.check(f"The count of files in {path}", len(files), limits.ZIP_FILES, "Unpack it.")
    depth = max((info.filename.count("/") for info in files), default=0)
    limits.check(f"The nesting of folders in {path}", depth, limits.NESTING, "Unpack it.")
    size = sum(info.file_size for info in files)
    limits.check(f"The unpacked size of {path}", size, limits.WHOLE_BYTES, "Unpack it.")
    members = {
        PurePosixPath(info.filename.replace("\\", "/").lstrip("/")).parts: Member(archive, info)
        for info in files
    }
    return Contents(members, {parts[:depth] for parts in members for depth in range(1, len(parts))})
