"""The TransformGraph artifact: a tf.Transform graph, and the layout of the rows that it gives."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
import tensorflow_transform as tft

from ...compat.transform import save_graph
from ...schemas.dataset import Dataset
from ...schemas.results.units import Units
from ...storage.locations import downloaded, location, uploaded
from ..features.base import Tensors
from ..features.layout import Layout
from . import files
from .raw_examples import stored_tensors

TransformFn = Callable[[Tensors], Any]
"""Takes conformed raw tensors, and gives flat rows: float32 [n, width]."""


def write_transform_graph(layout: Layout, uri: str) -> None:
    """Saves `layout.transform` as a graph whose one output is `x`."""
    files.write_json(layout.dataset, f"{uri}/dataset.json")
    files.write_json(layout.units, f"{uri}/units.json")

    @tf.autograph.experimental.do_not_convert
    def preprocessing_fn(raw: Tensors) -> Tensors:
        return {"x": layout.transform(raw)}

    with uploaded(location(uri)) as folder:
        save_graph(preprocessing_fn, stored_specs(layout.dataset), folder)


def read_layout(uri: str) -> Layout:
    """The layout of the rows that the graph at `uri` gives."""
    dataset = files.read_json(Dataset, f"{uri}/dataset.json")
    return Layout(dataset, files.read_json(Units, f"{uri}/units.json"))


def load_transform_fn(uri: str, layout: Layout) -> TransformFn:
    """Loads the saved graph, which training and the exported model both use."""
    with downloaded(location(uri)) as folder:
        graph = tft.TFTransformOutput(str(folder)).transform_features_layer()

    def transform_fn(raw: Tensors) -> Any:
        return tf.ensure_shape(graph.call(raw)["x"], (None, layout.width))

    return tf.function(transform_fn, [stored_specs(layout.dataset)], autograph=False)


def stored_specs(dataset: Dataset) -> dict[str, tf.TensorSpec]:
    """What the graph takes."""
    tensors = stored_tensors(dataset).items()
    return {name: tf.TensorSpec((None, *t.shape), t.dtype, name) for name, t in tensors}
