"""What TFX's cache cannot see for itself: the content of the data, and the code."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import metadata, util
from pathlib import Path

from .. import readers
from ..components.backbones.repository import find_backbone
from ..schemas.config import RunConfig
from ..schemas.data_options import DataOptions
from ..schemas.errors import InputError
from ..schemas.model_options import ModelOptions

FOLDERS = ("schemas", "storage", "compat", "readers", "models", "serving", "components", "pipeline")
LIBRARIES = ("tfx", "tensorflow", "tensorflow-transform", "keras", "numpy", "pyarrow")


@dataclass(frozen=True)
class Digests:
    """SHA-256 digests. The components take them as parameters, which TFX's cache sees."""

    files: str
    """Of the data alone."""
    data: str
    """Of the files and all the code that reads them."""
    code: str
    """Of the code that trains, the user's own plugins and backbone included."""
    recipe: str
    """Of everything that decides the model, but for the version that it follows."""

    @classmethod
    def of(cls, config: RunConfig) -> "Digests":
        data_options = config.only(DataOptions)
        own_code = _source_digest([f"diabolo.{folder}" for folder in FOLDERS])
        libraries = [metadata.version(library) for library in LIBRARIES]
        files = readers.digest(data_options)
        data = _digest([files, own_code, *libraries])
        backbone = [find_backbone(config.backbone).revision] if config.backbone else []
        code = _digest([own_code, _source_digest(config.plugins), *backbone])
        roles = data_options.model_dump_json(exclude={"data", "test"})
        model_options = config.only(ModelOptions).model_dump_json()
        recipe = _digest([data, code, roles, model_options, str(config.fresh)])
        return cls(files, data, code, recipe)


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _source_digest(modules: Sequence[str]) -> str:
    return _digest(hashlib.sha256(f.read_bytes()).hexdigest() for m in modules for f in _files(m))


def _files(module: str) -> list[Path]:
    """The source files of a package, a module or a .py path."""
    try:
        spec = None if module.endswith(".py") else util.find_spec(module)
    except (ImportError, ValueError):
        spec = None
    if spec and spec.submodule_search_locations:
        found = (p for folder in spec.submodule_search_locations for p in Path(folder).rglob("*"))
        return sorted(path for path in found if path.is_file() and "__pycache__" not in path.parts)
    file = Path(spec.origin if spec and spec.origin else module)
    if not file.is_file():
        raise InputError(f"There is no plugin {module}. Name a .py file or an installed module.")
    return [file]
