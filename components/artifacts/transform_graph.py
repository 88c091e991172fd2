"""The TransformGraph artifact: a tf.Transform graph, and the layout of the rows that it gives."""

from ...schemas.dataset import Dataset
from ...schemas.results.units import Units
from ..transform.layout import Layout
from ..transform.rows import row_function
from . import files

load_transform_fn = row_function


def read_layout(uri: str) -> Layout:
    """The layout of the rows that the graph at `uri` gives."""
    dataset = files.read_json(Dataset, f"{uri}/dataset.json")
    return Layout(dataset, files.read_json(Units, f"{uri}/units.json"))
