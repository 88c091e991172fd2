"""A model's outputs as the columns of a table."""

import numpy as np

from ..schemas.manifest import Manifest
from .tensors import Tensors

REASONS = 3


def code_columns(outputs: Tensors, manifest: Manifest) -> Tensors:
    return {f"code_{unit}": values for unit, values in enumerate(outputs["code"].T)}


def hash_columns(outputs: Tensors, manifest: Manifest) -> Tensors:
    hashes = outputs["hash"]
    digits = np.frombuffer(hashes.tobytes().hex().encode(), f"S{2 * hashes.shape[1]}")
    return {"hash": digits.astype(str).astype(object)}


def score_columns(outputs: Tensors, manifest: Manifest) -> Tensors:
    """The reasons are the features with the largest errors. One with no error is no reason."""
    columns = {name: outputs[name] for name in ("score", "p_value", "is_anomaly")}
    names = np.array(manifest.error_names, object)
    errors = np.nan_to_num(outputs["feature_error"])
    rows = np.arange(len(errors))
    for rank in range(1, REASONS + 1):
        worst = errors.argmax(axis=1)
        columns[f"reason_{rank}"] = np.where(errors[rows, worst] > 0, names[worst], "")
        errors[rows, worst] = 0
    return columns
