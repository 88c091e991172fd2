"""The ExampleAnomalies artifact, which TFX's stock ExampleValidator writes."""

from ...schemas.dataset import Dataset
from ..protos import anomalies_pb2
from . import files
from .raw_examples import LABEL


def read_anomalies(uri: str, dataset: Dataset) -> dict[str, str]:
    """For each category and the label, the values of the test rows that training rows lack."""
    stored = files.read_bytes(f"{files.split_folder(uri, 'test')}/SchemaDiff.pb")
    found = anomalies_pb2.Anomalies.FromString(stored).anomaly_info
    names = {f.tensor: f.name for f in dataset.features if f.is_category and not f.ignored}
    names[LABEL] = dataset.label or "label"
    return {name: found[tensor].description for tensor, name in names.items() if tensor in found}
