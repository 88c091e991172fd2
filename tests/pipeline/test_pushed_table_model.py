"""The model that the command pushed, loaded as TF Serving loads it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from sklearn.decomposition import PCA

from diabolo import readers
from diabolo.schemas.data_options import DataOptions
from diabolo.schemas.manifest import Manifest
from diabolo.serving import load
from diabolo.serving.errors import ServingError
from diabolo.serving.saved_model import SavedModel
from support.examples import serialized
from support.runs import SENTINEL

COMPONENTS = (
    "ExampleGen StatisticsGen SchemaGen ExampleValidator Transform "
    "Baseline Trainer Evaluator Pusher Reporter"
)


@pytest.fixture(scope="module")
def model(table_run):
    with SavedModel(table_run.workspace / "serving" / "model" / "1") as loaded:
        yield loaded


@pytest.fixture
def raw(table_run, model):
    return next(iter(readers.read(str(table_run.data), model.manifest.dataset))).tensors


def test_the_command_reports_what_the_contract_names(table_run):
    result = table_run.result
    assert (result["blessed"], result["version"]) == (True, 1)
    assert result["squared_error"]["model"] < result["squared_error"]["pca"] / 3
    assert Path(result["report"]).is_file()
    assert list(result["seconds"]) == COMPONENTS.split()


def test_the_terminal_gets_a_line_a_step_and_no_chatter(table_run):
    steps = [line[:25].strip() for line in table_run.messages.splitlines() if "epoch" not in line]
    assert steps == ["Checking the data", "Loading TFX", *COMPONENTS.split()]
    assert "Component Trainer is running" in Path(table_run.result["log"]).read_text()


def test_the_reported_errors_are_those_of_scikit_learn_and_of_the_export(table_run, model):
    options = DataOptions(data=str(table_run.data), label="label", id="id", missing=SENTINEL)
    dataset = model.manifest.dataset
    [shard] = readers.training_shards(options, dataset)
    [batch] = readers.read_training_shard(shard, options, dataset)
    x = model.predict("transform", batch.tensors)["x"]
    train, test = x[batch.splits == 0], x[batch.splits == 2]

    def filled(rows):
        return np.where(np.isnan(rows), np.nanmean(train, axis=0), rows)

    pca = PCA(3).fit(filled(train))
    reconstructions = {
        "pca": pca.inverse_transform(pca.transform(filled(test))),
        "model": model.predict("answer_transformed", {"x": test})["reconstruction"],
    }
    errors = {k: np.nansum((test - r) ** 2, axis=1).mean() for k, r in reconstructions.items()}
    assert table_run.result["squared_error"] == pytest.approx(errors, rel=1e-3)


def test_inputs_are_named_and_typed_as_the_contract_says(model):
    inputs = model.signatures["encode"].inputs
    assert {name: tf.as_dtype(info.dtype).name for name, info in inputs.items()} == {
        **dict.fromkeys(["body_mass_g_", "length", "depth", "sensor"], "float32"),
        "size": "string",
        "island": "string",
        "seen": "float64",
    }


def test_a_reconstruction_is_in_the_users_units_and_is_the_decoded_code(model, raw):
    back = model.predict("reconstruct", raw)
    assert np.median(abs(back["body_mass_g_"] - raw["body_mass_g_"])) < 50
    assert np.median(abs(back["seen"] - raw["seen"])) < 15 * 86_400
    assert np.mean(back["size"].astype(str) == raw["size"]) > 0.95
    assert np.isfinite(back["length"]).all()
    assert back["sensor"].min() > -150
    decoded = model.predict("decode", model.predict("encode", raw))
    np.testing.assert_allclose(decoded["depth"], back["depth"], atol=1e-4)


def test_a_sentinel_and_a_missing_token_are_missing_inside_the_model(model, raw):
    def codes(sensor, island):
        cells = {"sensor": np.full_like(raw["sensor"], sensor), "island": raw["island"].copy()}
        cells["island"][:] = island
        return model.predict("encode", raw | cells)["code"]

    np.testing.assert_array_equal(codes(SENTINEL, " N/A"), codes(np.nan, ""))
    assert not np.allclose(codes(0, "Dream"), codes(np.nan, ""))


def test_an_unseen_category_is_answered_and_its_column_shows_it(model, raw):
    raw["size"][::2] = "enormous"
    scored = model.predict("score", raw)
    blamed = np.array(model.manifest.error_names)[scored["feature_error"].argmax(axis=1)]
    assert np.isfinite(scored["score"]).all()
    assert np.mean(blamed[::2] == "size") > 0.9


@pytest.mark.parametrize("has_infinity", [False, True])
def test_serialized_examples_get_the_same_answers(model, raw, has_infinity):
    if has_infinity:
        next(cells for cells in raw.values() if cells.dtype == np.float32)[0] = np.inf
    rows = [row.dropna().to_dict() for _, row in pd.DataFrame(raw).iterrows()]
    examples = serialized(
        row | {"seen": int(row["seen"])} if "seen" in row else row for row in rows
    )
    answer = model.predict("serving_default", {"examples": examples})
    for signature, output in {"encode": "code", "hash": "hash", "score": "score"}.items():
        np.testing.assert_allclose(answer[output], model.predict(signature, raw)[output], atol=1e-5)


def test_examples_may_hold_the_files_own_names_and_text(model, table_run):
    cells = pd.read_csv(table_run.data, dtype=str, keep_default_na=False)[:50]
    cells["seen"] = [str(pd.Timestamp(day).timestamp()) if day else "" for day in cells["seen"]]
    answer = model.predict("serving_default", {"examples": serialized(cells.to_dict("records"))})
    with load(table_run.workspace) as pushed:
        np.testing.assert_allclose(answer["code"], pushed.encode(table_run.data)[:50], atol=1e-5)


def test_describe_gives_the_manifest_without_any_category_s_values(model):
    [text] = model.predict("describe", {"request": np.array([""], object)})["manifest"]
    public, whole = Manifest.parse(text), model.manifest
    assert (public.digest, public.model) == (whole.digest, whole.model)
    assert public.dataset == whole.dataset.model_copy(update={"skipped": ()})
    for value in ("Dream", "Biscoe", "medium"):
        assert value in whole.model_dump_json()
        assert value.encode() not in text


@pytest.mark.parametrize("wrong", [np.s_[:, None], np.s_[:1], np.s_[0, ...]])
@pytest.mark.parametrize("name", ["depth", "size"])
def test_a_wrong_shape_is_refused_by_name(model, raw, name, wrong):
    with pytest.raises(ServingError, match=f"`{name}` must have shape"):
        model.predict("encode", raw | {name: raw[name][wrong]})


def test_a_code_of_the_wrong_width_is_refused(model):
    with pytest.raises(ServingError, match=r"`code` must have shape \[rows, 3\]"):
        model.predict("decode", {"code": np.zeros((2, 1), np.float32)})


@pytest.mark.parametrize("signature", ["encode", "hash", "score", "reconstruct"])
def test_no_rows_give_no_rows(model, raw, signature):
    answer = model.predict(signature, {name: values[:0] for name, values in raw.items()})
    assert {len(values) for values in answer.values()} == {0}
