"""The Trainer alone, on what the data steps wrote."""

import ast
import json
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

from diabolo import components
from diabolo.components.artifacts.exported_model import KERAS_FILE, serving_folder
from diabolo.components.artifacts.training_notes import read_notes
from diabolo.schemas import signatures
from diabolo.serving.saved_model import SavedModel
from support.components import run_data_steps, run_trainer

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)).round(3), columns=list("abcd"))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trainer")
    TABLE.to_csv(folder / "table.csv", index=False)
    artifacts = run_data_steps(folder / "table.csv", folder)
    return run_trainer(artifacts, folder, code_size=2, epochs=2)


@pytest.fixture(scope="module")
def model(trained):
    with SavedModel(serving_folder(trained["model"].uri)) as loaded:
        yield loaded


def test_the_export_has_the_signatures_of_the_contract(model):
    public = {"encode", "hash", "score", "reconstruct", "decode", "serving_default", "describe"}
    assert set(model.signatures) >= public | {"impute"}
    assert signatures.SAMPLE not in model.signatures


def test_the_keras_file_and_the_export_give_the_same_codes(trained, model):
    raw = {name: cells.to_numpy("f4") for name, cells in TABLE.items()}
    autoencoder = keras.saving.load_model(Path(trained["model"].uri) / KERAS_FILE)
    expected = autoencoder.encode(model.predict("transform", raw)["x"])
    np.testing.assert_allclose(model.predict("encode", raw)["code"], expected, atol=1e-5)


def test_the_artifact_has_the_properties_that_the_history_shows(trained, model):
    artifact = trained["model"]
    assert artifact.get_string_custom_property("digest") == model.manifest.digest
    assert json.loads(artifact.get_string_custom_property("summary"))["code_size"] == 2


def test_the_history_is_in_the_notes_and_in_a_tensorboard_log(trained):
    notes = read_notes(trained["model_run"].uri)
    assert notes.filters.shape == (2, 4)
    [log] = Path(trained["model_run"].uri).glob("events.out.tfevents.*")
    _, *events = tf.compat.v1.train.summary_iterator(str(log))
    logged = [{value.tag: value.simple_value for value in event.summary.value} for event in events]
    assert logged == [pytest.approx(metrics) for metrics in notes.history] != []


@pytest.mark.parametrize("folder", ["trainer", "reporter", "artifacts"])
def test_it_imports_no_folder_of_another_component(folder):
    trees = (
        ast.parse(path.read_text()) for path in Path(components.__path__[0], folder).glob("*.py")
    )
    imports = (
        node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)
    )
    siblings = {node.module.split(".")[0] for node in imports if node.level == 2 and node.module}
    assert siblings
    assert siblings.isdisjoint({"trainer", "reporter", "evaluator"})
