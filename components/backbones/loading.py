"""Loads a backbone's network with KerasHub, and runs it in bounded memory."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from ...schemas.errors import InputError
from .repository import ADVICE, CONFIG, WEIGHTS, family_of, read_settings


def load_network(folder: Path, **settings: Any) -> Any:
    """The `keras_hub` backbone in `folder`. `settings` go to its constructor."""
    import keras_hub  # It takes seconds, which a run without a backbone is spared.

    try:
        with tempfile.TemporaryDirectory() as scratch:
            is_bert = family_of(read_settings(folder, CONFIG)) == "bert"
            preset = _with_first_bert_names(folder, Path(scratch)) if is_bert else folder
            return keras_hub.models.Backbone.from_preset(str(preset), dtype="float32", **settings)
    except Exception as error:  # Files that do not fit can fail in any of three libraries.
        raise InputError(f"Cannot load the backbone in {folder}: {error}\n{ADVICE}") from error


def _with_first_bert_names(folder: Path, scratch: Path) -> Path:
    """KerasHub knows the tensors only by their names in Google's own checkpoints."""
    from safetensors.numpy import load_file, save_file

    tensors = {}
    for name, values in load_file(folder / WEIGHTS).items():
        name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        tensors["bert." + name.removeprefix("bert.")] = values
    size = len(tensors["bert.embeddings.LayerNorm.beta"])
    # No embedding comes from the pooler, so some publishers leave it out.
    tensors.setdefault("bert.pooler.dense.weight", np.zeros((size, size), np.float32))
    tensors.setdefault("bert.pooler.dense.bias", np.zeros(size, np.float32))
    save_file(tensors, scratch / WEIGHTS)
    shutil.copy(folder / CONFIG, scratch)
    return scratch


def in_chunks(function: Callable[[Any], Any], rows: Any, size: int, shape: tuple[int, ...]) -> Any:
    """Gives float32 [n, *shape], from calls on `size` rows at a time, in a graph."""
    count = (tf.shape(rows)[0] + size - 1) // size
    _, results = tf.while_loop(
        lambda at, _: at < count,
        lambda at, done: (at + 1, done.write(at, function(rows[at * size : (at + 1) * size]))),
        (0, tf.TensorArray(tf.float32, count, infer_shape=False, element_shape=(None, *shape))),
        parallel_iterations=1,
    )
    return tf.ensure_shape(results.concat(), (None, *shape))
