"""Baseline alone, on shards that are written by hand."""

import numpy as np
from sklearn.decomposition import PCA
from tfx.v1.types.standard_artifacts import Examples, TransformGraph

from diabolo.components.artifacts import files, transformed_examples
from diabolo.components.artifacts.pca import read_pca
from diabolo.components.artifacts.transform_graph import write_transform_graph
from diabolo.components.baseline import Baseline
from diabolo.models.rows import Chunk
from diabolo.schemas.dataset import Feature
from support.components import run_component
from support.features import fit_layout


def test_pca_of_several_shards_is_scikit_learns_pca_of_all_their_rows(tmp_path):
    x = (np.random.default_rng(0).normal(size=(300, 6)) * np.arange(6, 0, -1) + 3).astype("f4")
    transformed, graph = Examples(), TransformGraph()
    transformed.uri, graph.uri = str(tmp_path / "rows"), str(tmp_path / "graph")
    vector = Feature(name="x", kind="vector", tensor="x", shape=(6,))
    write_transform_graph(fit_layout([vector], {"x": x}), graph.uri)
    for number, rows in enumerate(np.split(x, [40, 250])):
        prefix = f"{files.split_folder(transformed.uri, 'train')}/{number}"
        transformed_examples.write_shard(Chunk(rows, np.zeros(len(rows), np.int32)), prefix)

    given = {"transformed": transformed, "transform_graph": graph, "components": 3}
    pca = read_pca(run_component(Baseline, tmp_path, **given)["pca"].uri)
    reference = PCA(3).fit(x)
    np.testing.assert_allclose(pca.mean, reference.mean_, atol=1e-4)
    np.testing.assert_allclose(
        abs(pca.components[:3] @ reference.components_.T), np.eye(3), atol=1e-3
    )
