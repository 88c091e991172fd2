"""Hand-made models with a binary code and a decoder, whose searches are easy to work out."""

import numpy as np
import pandas as pd
import tensorflow as tf

from diabolo import readers
from diabolo.schemas.data_options import DataOptions
from diabolo.schemas.manifest import MANIFEST_FILE, Manifest
from diabolo.schemas.results.model_summary import ModelSummary
from support.serving import _save

BITS = 64
WORDS = ["oil", "gas", "wheat", "corn", "gold", "tin", "rain", "snow"]
COLUMNS = [f"v{number}" for number in range(len(WORDS))]
PLANES = np.float32(np.random.default_rng(0).normal(size=(len(WORDS), BITS)))


def vector_rows(count, seed=0, start=0):
    values = np.float32(np.random.default_rng(seed).normal(size=(count, len(COLUMNS))))
    keys = [f"k{number}" for number in range(start, start + count)]
    return pd.DataFrame(values, columns=COLUMNS).assign(key=keys)


def text_rows():
    """A document for each pair of `WORDS`, named after them."""
    pairs = [(first, second) for first in WORDS for second in WORDS if first < second]
    notes = [f"there was some news of {first} and of {second} today" for first, second in pairs]
    return pd.DataFrame({"key": list(map("+".join, pairs)), "note": notes})


def bits_of(rows):
    return rows[COLUMNS].to_numpy() @ PLANES > 0


def decoded(bits):
    return (2 * bits - 1) @ PLANES.T / 50


def save_vector_hasher(path, folder):
    vector_rows(50).to_csv(folder / "vectors.csv", index=False)
    dataset = readers.describe(DataOptions(data=str(folder / "vectors.csv"), id="key"))
    return _save_hasher(path, dataset, lambda raw: tf.stack([raw[name] for name in COLUMNS], 1))


def save_text_hasher(path, folder):
    def point(raw):
        found = [tf.strings.regex_full_match(raw["note"], rf".*\b{word}\b.*") for word in WORDS]
        counts = tf.cast(tf.stack(found, 1), "float32")
        return counts / tf.norm(counts, axis=1, keepdims=True)

    text_rows().to_csv(folder / "notes.csv", index=False)
    options = DataOptions(data=str(folder / "notes.csv"), id="key", text="note")
    return _save_hasher(path, readers.describe(options), point)


def _save_hasher(path, dataset, point):
    sizes = {"code_size": BITS, "bits": BITS, "pca_components": 2, "parameters": 0, "epochs": 0}
    summary = ModelSummary(presets=(), measure="", form="stack binary", **sizes)
    manifest = Manifest(
        digest=path.name, goal="hash", dataset=dataset, model=summary, error_names=()
    ).model_dump_json()

    def hashed(**raw):
        bits = tf.reshape(tf.cast(point(raw) @ PLANES > 0, "int32"), [-1, BITS // 8, 8])
        return {"hash": tf.cast(tf.reduce_sum(bits * 2 ** np.arange(8), axis=2), "uint8")}

    raw = {name: (tensor.dtype, [None]) for name, tensor in dataset.tensors.items()}
    functions = {
        "hash": (hashed, raw),
        "search_query": (lambda **raw: hashed(**raw) | {"point": point(raw)}, raw),
        "search_decode": (
            lambda code: {"point": decoded(code)},
            {"code": ("float32", [None, BITS])},
        ),
        "describe": (
            lambda request: {"manifest": tf.fill(tf.shape(request), manifest)},
            {"request": ("string", [None])},
        ),
    }
    _save(path, functions)
    (path / MANIFEST_FILE).parent.mkdir()
    (path / MANIFEST_FILE).write_text(manifest)
    return path
