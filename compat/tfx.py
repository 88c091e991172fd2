"""What `tfx.v1` lacks: a local run step by step, a task on Kubeflow, and object stores."""

import copy
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

from tfx.components.example_validator import executor as example_validator
from tfx.components.schema_gen import executor as schema_gen
from tfx.dsl.compiler.compiler import Compiler
from tfx.dsl.compiler.constants import PIPELINE_ROOT_PARAMETER_NAME, PIPELINE_RUN_ID_PARAMETER_NAME
from tfx.dsl.components.base.base_executor import BaseExecutor
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.dsl.io.filesystem import Filesystem
from tfx.dsl.io.filesystem_registry import DEFAULT_FILESYSTEM_REGISTRY
from tfx.orchestration.portable.runtime_parameter_utils import substitute_runtime_parameter
from tfx.v1 import components
from tfx.v1.dsl import Pipeline
from tfx.v1.orchestration import LocalDagRunner

from ..schemas.addresses import STORES
from ..storage.locations import downloaded, filesystem_of, location


class CompiledPipeline:
    """A pipeline whose components run one at a time, as parts of the run named `run_id`.

    `LocalDagRunner.run` has no callbacks, names the run itself, and caches every component or none.
    """

    def __init__(self, pipeline: Pipeline, run_id: str, root: str) -> None:
        self._compiled: Any = Compiler().compile(pipeline)
        values: Any = {PIPELINE_RUN_ID_PARAMETER_NAME: run_id, PIPELINE_ROOT_PARAMETER_NAME: root}
        substitute_runtime_parameter(self._compiled, values)
        self.components = [node.pipeline_node.node_info.id for node in self._compiled.nodes]
        """Their names, each after those that it depends on."""

    def run(self, component: str, use_cache: bool = True) -> None:
        """Runs one component. It finds its inputs in ML Metadata."""
        alone = copy.deepcopy(self._compiled)
        del alone.nodes[:]
        alone.nodes.append(self._compiled.nodes[self.components.index(component)])
        alone.nodes[0].pipeline_node.execution_options.caching_options.enable_cache = use_cache
        with _without_program_arguments(), _with_object_stores():
            LocalDagRunner().run_with_ir(alone)


def run_kubeflow_task(flags: Any, beam_arguments: list[str]) -> None:
    """Calls the entry point that TFX compiles into each task, with its flags already parsed."""
    from tfx.orchestration.kubeflow.v2.container import kubeflow_v2_run_executor

    kubeflow_v2_run_executor.main((flags, beam_arguments))


@contextmanager
def _without_program_arguments() -> Iterator[None]:
    """TFX parses the calling program's arguments as its own flags, and fails on a plain `-v`."""
    arguments, sys.argv = sys.argv, sys.argv[:1]
    try:
        yield
    finally:
        sys.argv = arguments


@contextmanager
def _with_object_stores() -> Iterator[None]:
    """TFX reaches files through TensorFlow, which has no S3. Its `register` cannot be undone."""
    registry = DEFAULT_FILESYSTEM_REGISTRY
    before = registry._preferred_filesystem_by_scheme
    registry._preferred_filesystem_by_scheme = before | dict.fromkeys(STORES, _ObjectStore)
    try:
        yield
    finally:
        registry._preferred_filesystem_by_scheme = before


class _ObjectStore(Filesystem):
    """The calls that TFX's launcher and stock components make."""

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
            filesystem_of(path).rm(path, recursive=True)

    remove = rmtree


class _OnDownloadedStatistics(BaseExecutor):
    """TFDV opens its statistics with TensorFlow, not through TFX."""

    stock: ClassVar[Any]

    def Do(self, input_dict: Any, output_dict: Any, exec_properties: Any) -> Any:
        statistics = copy.deepcopy(input_dict["statistics"][0])
        with downloaded(location(statistics.uri)) as folder:
            statistics.uri = str(folder)
            inputs = {**input_dict, "statistics": [statistics]}
            return self.stock(self._context).Do(inputs, output_dict, exec_properties)


class _SchemaExecutor(_OnDownloadedStatistics):
    stock = schema_gen.Executor


class _ValidatorExecutor(_OnDownloadedStatistics):
    stock = example_validator.Executor


class SchemaGen(components.SchemaGen):
    """TFX's own, which also reads statistics in an object store."""

    EXECUTOR_SPEC = ExecutorClassSpec(_SchemaExecutor)


class ExampleValidator(components.ExampleValidator):
    """TFX's own, which also reads statistics in an object store."""

    EXECUTOR_SPEC = ExecutorClassSpec(_ValidatorExecutor)
