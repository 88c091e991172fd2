"""Artifact files, on this machine or in an object store."""

import io
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from ...storage.locations import location, open_for_writing

Model = TypeVar("Model", bound=BaseModel)


def exists(path: str) -> bool:
    """Whether there is a file at `path`."""
    return location(path).exists()


def read_bytes(path: str) -> bytes:
    """Gives the whole file."""
    return location(path).read_bytes()


def write_bytes(content: bytes | memoryview, path: str) -> None:
    """Writes the file, with any folders that it needs."""
    with open_for_writing(location(path)) as file:
        file.write(content)


def read_json(schema: type[Model], path: str) -> Model:
    """Gives the file as an instance of `schema`."""
    return schema.model_validate_json(read_bytes(path))


def write_json(value: BaseModel, path: str) -> None:
    """Writes what `read_json` reads."""
    write_bytes(value.model_dump_json().encode(), path)


def read_arrays(path: str) -> dict[str, np.ndarray]:
    """Gives the arrays of an `.npz` file by name."""
    return dict(np.load(io.BytesIO(read_bytes(path))))


def write_arrays(path: str, **arrays: Any) -> None:
    """Writes an `.npz` file. It is made in memory, since a file in a store cannot seek."""
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    write_bytes(buffer.getbuffer(), path)


def split_folder(examples_uri: str, split: str) -> str:
    """TFX's layout, which its stock components read."""
    return f"{examples_uri}/Split-{split}"


def shards(examples_uri: str, split: str) -> list[str]:
    """The paths of a split's files, in order."""
    folder = split_folder(examples_uri, split)
    return sorted(f"{folder}/{path.name}" for path in location(folder).glob("*"))
