"""TFX's stock StatisticsGen, SchemaGen and ExampleValidator, and what their findings mean."""

from typing import Any

from tensorflow_data_validation import StatsOptions
from tensorflow_metadata.proto.v0.anomalies_pb2 import Anomalies
from tfx.components import ExampleValidator, SchemaGen, StatisticsGen

from ..schemas.dataset import Dataset
from . import files
from .raw_examples import LABEL


def data_checks(examples: Any) -> tuple[Any, Any, Any]:
    """Infers a schema from the training rows, and checks the test rows against it."""
    statistics = StatisticsGen(
        examples=examples, stats_options=StatsOptions(), exclude_splits=["validation"]
    )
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
    found = Anomalies.FromString(files.read_bytes(path)).anomaly_info
    names = {feature.tensor: feature.name for feature in dataset.of_kind("category")}
    names[LABEL] = dataset.label or "label"
    return {name: found[tensor].description for tensor, name in names.items() if tensor in found}
