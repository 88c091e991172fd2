"""TensorFlow functions to a SavedModel that runs in a TF1 Session, as TF Serving's do."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf


def save(signatures: Mapping[str, Any], folder: Path) -> None:
    """Saves `tf.function`s that have input signatures. `ExportArchive` would trace each twice.

    Given the Keras model itself, TensorFlow saves one that loads and then fails when called.
    """
    functions = {name: function.get_concrete_function() for name, function in signatures.items()}
    variables = list({id(v): v for f in functions.values() for v in f.variables}.values())
    root = tf.train.Checkpoint(variables=variables, **functions)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(root, str(folder), functions, options)
