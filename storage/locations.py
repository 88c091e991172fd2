"""Paths on this machine or in an object store. Stores are reached through fsspec."""

import glob
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from ..schemas.addresses import in_store
from ..schemas.errors import DiaboloError, InputError

STORE_READ_AHEAD = 2 << 20


def location(where: str | Path) -> Path:
    """An absolute path. One in a store has a `Path`'s methods, but `os` and `shutil` refuse it."""
    if not in_store(where):
        return Path(os.path.abspath(os.path.expanduser(where)))
    from upath import UPath

    # Other machines write there too, so no listing may be remembered.
    return cast(Path, UPath(str(where).rstrip("/"), use_listings_cache=False))


def display_path(path: Path) -> str:
    """The path as a message shows it: relative, if that is shorter."""
    return str(path) if in_store(path) else min(str(path), os.path.relpath(path), key=len)


def filesystem_of(where: str | Path) -> Any:
    """The fsspec file system, whose methods take whole addresses."""
    return cast(Any, location(where)).fs


def is_file(path: Path) -> bool:
    """Like `Path.is_file`, but False, and no error, for a name that no file could have."""
    return path.is_file() if in_store(path) else os.path.isfile(path)


def open_for_reading(path: Path) -> IO[bytes]:
    """Opens a file to read, with buffering if it is in a store."""
    if not in_store(path):
        return path.open("rb")
    return io.BufferedReader(cast(Any, path).open("rb", block_size=STORE_READ_AHEAD))


def glob_paths(pattern: str) -> list[Path]:
    """The file or folder of that very name, or else those that it matches as a glob."""
    if not in_store(pattern):
        pattern = os.path.expanduser(pattern)
        names = [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)
        return list(map(location, names))
    store = filesystem_of(pattern)
    if store.exists(pattern):
        return [location(pattern)]
    # As on a disk, a wildcard stands for no leading dot.
    names = (name for name in store.glob(pattern) if name.count("/.") <= pattern.count("/."))
    return [location(f"{pattern.partition('://')[0]}://{name}") for name in names]


def open_for_writing(path: Path) -> IO[bytes]:
    """Opens a file to write, with any folders that it needs. A store has none to make."""
    if not in_store(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("wb")


@contextmanager
def downloaded(folder: Path) -> Iterator[Path]:
    """Gives a local copy of a folder in a store, which TensorFlow may not be able to read.

    A folder that is already local is given as it is.
    """
    if not in_store(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory() as scratch:
        filesystem_of(folder).get(f"{folder}/", f"{scratch}/{folder.name}", recursive=True)
        yield Path(scratch, folder.name)


@contextmanager
def uploaded(folder: Path) -> Iterator[Path]:
    """Gives a local folder to write to. Its files are in `folder` once the block has ended."""
    if not in_store(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)
        copy_files(Path(scratch), folder)


def copy_files(source: Path, folder: Path) -> None:
    """Copies every file under the local folder `source` to the same place under `folder`."""
    for path in filter(is_file, source.rglob("*")):
        with open_for_writing(folder / path.relative_to(source).as_posix()) as file:
            file.write(path.read_bytes())


@contextmanager
def store_errors_explained(where: str | Path) -> Iterator[None]:
    """Turns a store's errors into an `InputError` that names it. They have no common class."""
    try:
        yield
    except Exception as error:
        if isinstance(error, DiaboloError) or not in_store(where):
            raise
        raise InputError(
            f"Cannot use {where}: {str(error).rstrip('.') or type(error).__name__}. "
            "Check the bucket's name, the endpoint and the credentials."
        ) from error
