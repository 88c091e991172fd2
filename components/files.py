"""Artifact files, on any file system that Beam knows."""

from typing import TypeVar

from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems
from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)


def read_bytes(path: str) -> bytes:
    with FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED) as file:
        return file.read()


def write_bytes(content: bytes | memoryview, path: str) -> None:
    with FileSystems.create(path, compression_type=CompressionTypes.UNCOMPRESSED) as file:
        file.write(content)


def read_json(schema: type[Model], path: str) -> Model:
    return schema.model_validate_json(read_bytes(path))


def write_json(value: BaseModel, path: str) -> None:
    write_bytes(value.model_dump_json().encode(), path)


def split_folder(examples_uri: str, split: str) -> str:
    """TFX's layout, which its stock components read."""
    return f"{examples_uri}/Split-{split}"


def shards(examples_uri: str, split: str) -> list[str]:
    [match] = FileSystems.match([f"{split_folder(examples_uri, split)}/*"])
    return sorted(file.path for file in match.metadata_list)
