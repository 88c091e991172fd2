"""What every preset, and every pair of them that has a meaning, must be able to do."""

from itertools import combinations

import keras
import numpy as np
from pydantic import ValidationError

from benchmarks.support.made_up import as_cells, ratings
from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.slots.presets import DEFAULT, PRESETS
from support.models import MIXED, array, mixed_rows, run

X, LABELS = mixed_rows()
SEEDS = np.array([0, 1, 2**40, -5], np.int64)


def _combine(pair):
    try:
        return bool(ModelOptions(model=pair))
    except ValidationError:
        return False


LARGE_GRAPHS = {"tree", "gated", "recursive", "unfolding", "pixelgan"}
"""Each takes several times as long as the others to trace."""
VARIATIONS = {
    *("basic", "deep", "linear", "sparse-per-example", "sparse-l1", "contractive", "distance"),
    *("masking", "salt-and-pepper", "adversarial-mixture", "adversarial-uniform", "unfolding"),
}
"""Another preset uses the same parts, and stands in for these beside a large graph."""


def all_pairs():
    return list(filter(_combine, combinations([name for name in PRESETS if name != DEFAULT], 2)))


def distinct_pairs():
    return [
        (one, other)
        for one, other in all_pairs()
        if not (one in LARGE_GRAPHS and other in VARIATIONS)
        and not (other in LARGE_GRAPHS and one in VARIATIONS)
    ]


def data_for(presets):
    """Rows, labels and blocks: of every kind at once, unless the body takes only one."""
    kind = ModelOptions(model=presets).recipe().body.kind
    if kind == "recursive":
        return X[:, 18:26], LABELS, [block for block in MIXED if block.kind == "sequence"]
    if kind == "dual":
        x, blocks = as_cells(*ratings(6, 5, len(X)))
        x[0, 0] = np.nan
        return x, LABELS, blocks
    return X, LABELS, MIXED


def tiny(presets):
    """Options that keep a model small, and leave alone all that its presets set."""
    named = ModelOptions(model=presets).recipe().body
    body = {"image": named.image or "dense", "sequence": named.sequence or "dense"}
    if named.image == "conv":
        body["filters"] = [2]
    if named.sequence == "lstm" or named.kind == "gated":
        body["units"] = 2
    if named.kind == "randnet":
        body["members"] = 2
    if named.hidden is None:
        body |= {"hidden": [4] * (1 if named.depth is None else named.depth)}
    return {"model": presets, "body": body, "code_size": 4}


def answers(model, x):
    code = model.encode(x)
    given = {"code": code, "decoded": model.decode(code), "rebuilt": model.reconstruct(x)}
    return {name: array(value) for name, value in given.items()}


def assert_same(got, expected, atol=0.0):
    assert got.keys() == expected.keys()
    for name, value in got.items():
        assert np.isfinite(value).all(), name
        np.testing.assert_allclose(value, expected[name], rtol=0, atol=atol, err_msg=name)


def conform(presets, folder, **slots):
    (x, labels, blocks), options = data_for(presets), tiny(presets)
    options |= {slot: options.get(slot, {}) | settings for slot, settings in slots.items()}
    model, summary, history = run(x, labels, blocks, epochs=2, **options)
    assert set(summary.presets) == set(presets)
    assert all(np.isfinite(list(check.values())).all() for check in history)
    expected = answers(model, x)
    assert_same(answers(model, x), expected)

    model.save(folder / "model.keras")
    loaded = keras.saving.load_model(folder / "model.keras")
    assert_same(answers(loaded, x), expected)
    if model.can_sample:
        expected["sample"] = array(loaded.sample(SEEDS))
        np.testing.assert_allclose(
            array(model.sample(SEEDS[2:])), expected["sample"][2:], atol=1e-4
        )
    if keras.backend.backend() == "tensorflow":
        serves_in_a_session(model, x, expected, folder / "export")


def serves_in_a_session(model, rows, expected, folder):
    import tensorflow as tf

    from diabolo.components.trainer.saving import save

    def serve(x, seeds):
        code = model.encode(x)
        given = {"code": code, "decoded": model.decode(code), "rebuilt": model.reconstruct(x)}
        return given | ({"sample": model.sample(seeds)} if model.can_sample else {})

    specs = [tf.TensorSpec((None, model.width), name="x"), tf.TensorSpec([None], tf.int64, "seeds")]
    save({"serving_default": tf.function(serve, specs, autograph=False)}, folder)
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        signature = graph.signature_def["serving_default"]
        fetches = {name: output.name for name, output in signature.outputs.items()}

        def ask(x, seeds):
            feeds = {signature.inputs["x"].name: x, signature.inputs["seeds"].name: seeds}
            return session.run(fetches, feeds)

        assert_same(ask(rows, SEEDS), expected, atol=1e-3)
        assert_same(ask(rows, SEEDS), ask(rows, SEEDS))
        assert all(len(value) == 0 for value in ask(rows[:0], SEEDS[:0]).values())
