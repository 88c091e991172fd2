"""A kind of feature is one class and one registration."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

from diabolo.components.artifacts.exported_model import read_exported_layout, serving_folder
from diabolo.components.features.base import FeatureKind
from diabolo.components.features.layout import Layout
from diabolo.components.features.registry import KINDS
from diabolo.components.reporter.drawing import draw
from diabolo.schemas.blocks import Block
from diabolo.schemas.dataset import Feature
from diabolo.schemas.errors import InputError
from diabolo.schemas.results.units import Units
from diabolo.serving.saved_model import SavedModel
from examples.feature_kind import Angle
from support.components import run_data_steps, run_trainer
from support.features import fit_layout, transform

FEATURES = [Feature(name=name, kind="number", tensor=name) for name in ("wind_degrees", "rain")]
RAW = {"wind_degrees": np.array([0, 90, 180], "f4"), "rain": np.array([1, 2, 3], "f4")}


def test_the_example_is_trained_exported_and_drawn(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "angle", Angle)
    random = np.random.default_rng(0)
    table = {"wind_degrees": random.uniform(0, 360, 200), "speed": random.normal(size=200)}
    pd.DataFrame(table).round(2).to_csv(tmp_path / "wind.csv", index=False)
    artifacts = run_data_steps(tmp_path / "wind.csv", tmp_path)
    trained = run_trainer(artifacts, tmp_path, code_size=2, epochs=1, model="linear")

    folder = serving_folder(trained["model"].uri)
    raw = {"wind_degrees": np.array([359.5, 0.5, 180], "f4"), "speed": np.zeros(3, "f4")}
    with SavedModel(folder) as model:
        code = model.predict("encode", raw)["code"]
        assert model.predict("reconstruct", raw)["wind_degrees"].shape == (3,)
        x = model.predict("transform", raw)["x"]
    assert np.linalg.norm(code[0] - code[1]) < 0.1 * np.linalg.norm(code[0] - code[2])
    assert draw(x, read_exported_layout(folder))[0]["wind_degrees"].content == "359.5"


class ShareOfMean(FeatureKind):
    """Unlike the example, it learns from the training rows."""

    @classmethod
    def claims(cls, feature):
        return feature.name == "rain"

    @property
    def blocks(self):
        return [Block(name="rain", kind="numbers", shape=(1,))]

    def analyze(self, raw):
        return [float(tf.reduce_sum(raw["rain"])), len(raw["rain"])]

    def fit(self, statistics):
        total, count = statistics
        return Units(parameters={"rain": (total / count,)})

    def transform(self, raw):
        return raw["rain"][:, None] / self.units.parameters["rain"][0]


def test_what_a_kind_learns_is_stored_in_the_units(monkeypatch):
    monkeypatch.setitem(KINDS, "share", ShareOfMean)
    fitted = fit_layout(FEATURES, RAW)
    stored = Layout(fitted.dataset, Units.model_validate_json(fitted.units.model_dump_json()))
    assert transform(stored, **RAW)[:, stored.spans["rain"]].ravel().tolist() == [0.5, 1, 1.5]


def test_a_model_keeps_the_kinds_that_it_was_trained_with(monkeypatch):
    before = fit_layout(FEATURES, RAW)
    monkeypatch.setitem(KINDS, "angle", Angle)
    after = fit_layout(FEATURES, RAW)
    assert (Layout(before.dataset, before.units).width, after.width) == (2, 3)

    expected = transform(after, **RAW)
    expected[:, after.spans["wind_degrees"]] = np.nan
    np.testing.assert_allclose(after.convert(transform(before, **RAW), before), expected)

    monkeypatch.delitem(KINDS, "angle")
    with pytest.raises(InputError, match="'wind_degrees' as the kind 'angle'"):
        transform(Layout(after.dataset, after.units), **RAW)
