"""Lets TFX keep its artifacts in an object store. It goes through TensorFlow, which has no S3."""

import copy
from contextlib import suppress
from typing import Any, ClassVar

from tfx import components
from tfx.components.example_validator import executor as example_validator
from tfx.components.schema_gen import executor as schema_gen
from tfx.dsl.components.base.base_executor import BaseExecutor
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.dsl.io.filesystem import Filesystem
from tfx.dsl.io.filesystem_registry import DEFAULT_FILESYSTEM_REGISTRY

from ..schemas.places import STORES
from ..storage.locations import downloaded, location, store_of


class _Stores(Filesystem):
    """The calls that TFX's launcher and stock components make."""

    SUPPORTED_SCHEMES: ClassVar[Any] = list(STORES)

    @staticmethod
    def open(name: Any, mode: str = "r") -> Any:
        return location(name).open(mode)

    @staticmethod
    def exists(path: Any) -> bool:
        return location(path).exists()

    @staticmethod
    def isdir(path: Any) -> bool:
        return location(path).is_dir()

    @staticmethod
    def listdir(path: Any) -> list[Any]:
        return [child.name for child in location(path).iterdir()]

    @staticmethod
    def makedirs(path: Any) -> None:
        """A store has no folders."""

    @staticmethod
    def rmtree(path: Any) -> None:
        with suppress(FileNotFoundError):
            store_of(path).rm(path, recursive=True)

    remove = rmtree


DEFAULT_FILESYSTEM_REGISTRY.register(_Stores, priority=0)


class _OnDownloadedStatistics(BaseExecutor):
    """TFDV opens its statistics with TensorFlow, not through TFX."""

    stock: ClassVar[Any]

    def Do(self, input_dict: Any, output_dict: Any, exec_properties: Any) -> Any:
        statistics = copy.deepcopy(input_dict["statistics"][0])
        with downloaded(location(statistics.uri)) as folder:
            statistics.uri = str(folder)
            inputs = {**input_dict, "statistics": [statistics]}
            return self.stock(self._context).Do(inputs, output_dict, exec_properties)


class SchemaExecutor(_OnDownloadedStatistics):
    stock = schema_gen.Executor


class ValidatorExecutor(_OnDownloadedStatistics):
    stock = example_validator.Executor


class SchemaGen(components.SchemaGen):
    EXECUTOR_SPEC = ExecutorClassSpec(SchemaExecutor)


class ExampleValidator(components.ExampleValidator):
    EXECUTOR_SPEC = ExecutorClassSpec(ValidatorExecutor)
