"""The files that DATA names, without those that programs leave beside their data."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from ...schemas.addresses import in_store
from ...schemas.errors import InputError
from ...schemas.queries import without_password
from ...storage.locations import filesystem_of, glob_paths, location, store_errors_explained
from . import archives
from .files import head, read_errors

_NOT_DATA = re.compile(
    r"\.|~\$|__MACOSX|Thumbs\.db$|desktop\.ini$|.*\.crc$|.*_\$folder\$$"
    r"|_(SUCCESS|metadata|common_metadata|started_|committed|temporary|delta_log|spark_metadata)"
)


def input_files(data: str) -> list[Path]:
    """Every file that DATA names, in natural order. Raises an `InputError` if there is none."""
    if "://" in data and not in_store(data):
        raise InputError(
            f"Cannot read {without_password(data)}. Download it, or give an s3:// or gs:// address."
        )
    with store_errors_explained(data):
        named = glob_paths(data)
        walk = _objects_under if in_store(data) else _files_under
        files = {file for path in named for file in walk(path)} if named else _members(data)
    if not files:
        cause = "holds no files" if named else "does not exist"
        raise InputError(f"{data} {cause}. Give a file, a folder or a glob in quotes.")
    return sorted(files, key=_natural_order)


def files_in(archive: Path) -> list[Path]:
    """The files of a zip that are not hidden, in natural order."""
    with read_errors(archive):
        paths = archives.paths_in(archive)
    shown = [path for path in paths if not any(map(_is_hidden, path.parts[len(archive.parts) :]))]
    return sorted(shown, key=_natural_order)


def check_no_old_versions(root: Path) -> None:
    """Refuses a lakehouse table, which keeps files of deleted rows beside the current ones."""
    log = root / "_delta_log"
    commits = log.iterdir() if log.is_dir() else ()
    if any("checkpoint" in f.name or (f.suffix == ".json" and _removes(f)) for f in commits):
        name = "a Delta Lake table"
    elif (root / ".hoodie").is_dir():
        name = "a Hudi table"
    elif (root / "metadata").is_dir() and any((root / "metadata").glob("*.metadata.json")):
        name = "an Iceberg table"
    else:
        return
    raise InputError(
        f"{root} is {name}, whose files may hold old versions of rows. Export it as Parquet."
    )


def _removes(commit: Path) -> bool:
    return b'{"remove":' in head(commit, -1)


def _members(data: str) -> list[Path]:
    """The files that a path or a glob names inside a zip."""
    archive, pattern = archives.enclosing(location(data)), str(location(data))
    if archive is None:
        return []
    inside = files_in(archive)
    exact = [file for file in inside if f"{file}/".startswith(f"{pattern}/")]
    return exact or [file for file in inside if fnmatchcase(str(file), pattern)]


def _files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif not path.is_dir():
        raise InputError(f"{path} is not a regular file or folder. Save the data to a file.")
    seen = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        is_loop = os.path.realpath(folder) in seen
        seen.add(os.path.realpath(folder))
        subfolders[:] = [] if is_loop else [name for name in subfolders if not _is_hidden(name)]
        if not is_loop:
            yield from (Path(folder, name) for name in names if not _is_hidden(name))


def _objects_under(path: Path) -> Iterator[Path]:
    """A name that ends in a slash only marks a folder."""
    prefix = str(path).partition("://")[2].rstrip("/")
    for name in filesystem_of(path).find(str(path)):
        inner = name.removeprefix(prefix).split("/")[1:]
        if all(part and not _is_hidden(part) for part in inner):
            yield path.joinpath(*inner)


def _is_hidden(name: str) -> bool:
    return _NOT_DATA.match(name) is not None


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], str(path)
