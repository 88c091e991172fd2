"""Transform alone, on what ExampleGen wrote."""

import numpy as np
import pandas as pd
import pytest
import tensorflow_transform as tft
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from diabolo.components.artifacts import files, raw_examples, transformed_examples
from diabolo.components.artifacts.transform_graph import read_layout
from diabolo.components.transform import Transform
from support.components import run_component, run_example_gen


def run_transform(table, folder, **options):
    pd.DataFrame(table).to_csv(folder / "table.csv", index=False)
    artifacts = run_example_gen(folder / "table.csv", folder, **options)
    return artifacts | run_component(Transform, folder, **artifacts)


@pytest.fixture(scope="module")
def artifacts(tmp_path_factory):
    random = np.random.default_rng(0)
    table = {
        "size": random.choice(["small", "large"], 200, p=[0.7, 0.3]),
        "mass": random.normal(50, 5, 200).round(3),
    }
    return run_transform(table, tmp_path_factory.mktemp("transform"))


def raw_and_transformed(artifacts, split):
    layout = read_layout(artifacts["transform_graph"].uri)
    [path] = files.shards(artifacts["examples"].uri, split)
    [(raw, _)] = raw_examples.read_slices(path, layout.dataset, width=1)
    [path] = files.shards(artifacts["transformed"].uri, split)
    return raw, transformed_examples.read_shard(path).x


def test_it_is_fitted_to_the_training_split_as_scikit_learn_would_be(artifacts):
    training, _ = raw_and_transformed(artifacts, "train")
    raw, x = raw_and_transformed(artifacts, "validation")
    mass = StandardScaler().fit(training["mass"][:, None]).transform(raw["mass"][:, None])
    encoder = OneHotEncoder(categories=[["small", "large", "rare"]], sparse_output=False)
    size = encoder.fit_transform(raw["size"].astype(str).astype(object)[:, None])
    np.testing.assert_allclose(x, np.hstack([mass, size]), atol=1e-5)


def test_the_test_split_stays_raw(artifacts):
    assert artifacts["transformed"].splits == ["train", "validation"]
    assert files.shards(artifacts["transformed"].uri, "test") == []


def test_tf_transform_loads_the_graph_and_gives_the_same_rows(artifacts):
    raw, x = raw_and_transformed(artifacts, "train")
    layer = tft.TFTransformOutput(artifacts["transform_graph"].uri).transform_features_layer()
    np.testing.assert_array_equal(layer(raw)["x"], x)


def test_data_in_which_nothing_repeats_is_refused(tmp_path):
    table = {"name": [f"name {number}" for number in range(100)]}
    # Beam may wrap the InputError in an error of its own.
    with pytest.raises(Exception, match="There is nothing to learn from 'name'"):
        run_transform(table, tmp_path, categories="name")
