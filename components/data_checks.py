"""Checks the test rows against the schema of the training rows, with TFX's stock components."""

from typing import Any

from ..schemas.dataset import Dataset
from .artifacts import files
from .artifacts.raw_examples import LABEL
from .protos import anomalies_pb2
from .statistics_gen import StatisticsGen
from .tfx_stores import ExampleValidator, SchemaGen


def data_checks(examples: Any) -> tuple[Any, Any, Any]:
    statistics = StatisticsGen(examples=examples)
    schema = SchemaGen(statistics=statistics.outputs["statistics"], exclude_splits=["test"])
    validator = ExampleValidator(
        statistics=statistics.outputs["statistics"],
        schema=schema.outputs["schema"],
        exclude_splits=["train"],
    )
    return statistics, schema, validator


def surprises(anomalies_uri: str, dataset: Dataset) -> dict[str, str]:
    """By column, what the test rows hold that the training rows did not."""
    path = f"{files.split_folder(anomalies_uri, 'test')}/SchemaDiff.pb"
    found = anomalies_pb2.Anomalies.FromString(files.read_bytes(path)).anomaly_info
    names = {
        feature.tensor: feature.name
        for feature in dataset.of_kind("category")
        if not feature.ignored
    }
    names[LABEL] = dataset.label or "label"
    return {name: found[tensor].description for tensor, name in names.items() if tensor in found}
