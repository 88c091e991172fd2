"""Artifact files, on this machine or in an object store."""

from typing import TypeVar

from pydantic import BaseModel

from ...storage.locations import created, location

Model = TypeVar("Model", bound=BaseModel)


def exists(path: str) -> bool:
    return location(path).exists()


def read_bytes(path: str) -> bytes:
    return location(path).read_bytes()


def write_bytes(content: bytes | memoryview, path: str) -> None:
    with created(location(path)) as file:
        file.write(content)


def read_json(schema: type[Model], path: str) -> Model:
    return schema.model_validate_json(read_bytes(path))


def write_json(value: BaseModel, path: str) -> None:
    write_bytes(value.model_dump_json().encode(), path)


def split_folder(examples_uri: str, split: str) -> str:
    """TFX's layout, which its stock components read."""
    return f"{examples_uri}/Split-{split}"


def shards(examples_uri: str, split: str) -> list[str]:
    folder = split_folder(examples_uri, split)
    return sorted(f"{folder}/{path.name}" for path in location(folder).glob("*"))
