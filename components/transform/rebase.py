"""Rows from one model's units to another's, for two models of the same features."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...schemas.blocks import ID_UNIT
from ...schemas.results.units import Scaling
from . import numbers
from .layout import NUMBERS, Layout


def rebased(x: np.ndarray, source: Layout, target: Layout) -> np.ndarray:
    """A value or word that only one side knows goes to the slot for the rare, or is dropped.

    A number that only `target` has, such as a cycle that it alone covers, is missing.
    """
    if source == target:
        return x
    values = x.astype(np.float64)
    for span, scaling in _scaled_spans(source):
        values[:, span] = _by_channel(numbers.unscaled, values[:, span], scaling)
    index = {column: i for i, column in enumerate(source.columns)}
    places = np.array([index.get(column, -1) for column in target.columns])
    unknown = np.zeros(target.width)
    unknown[target.spans.get(NUMBERS, slice(0))] = np.nan
    moved = np.where(places >= 0, values[:, places], unknown)
    for span, scaling in _scaled_spans(target):
        moved[:, span] = _by_channel(_scaled, moved[:, span], scaling)
    for category in target.dataset.of_kind("category"):
        slots = moved[:, target.spans[category.tensor]]
        whole = values[:, source.spans[category.tensor]].sum(1)
        slots[:, -1] = whole - slots[:, :-1].sum(1)
        slots[np.isnan(whole)] = np.nan
    for name in (feature.tensor for feature in target.dataset.of_kind("id")):
        known = pd.Index(target.units.vocabularies[name])
        renumbered = np.append(0, known.get_indexer(source.units.vocabularies[name]) + 1)
        own = np.round(x[:, source.spans[name]] / ID_UNIT).astype(int)
        moved[:, target.spans[name]] = ID_UNIT * renumbered.take(own, mode="clip")
    return moved.astype(np.float32)


def _scaled_spans(layout: Layout) -> list[tuple[slice, Scaling]]:
    spans = [
        (layout.spans[f.tensor], layout.units.sequence) for f in layout.dataset.of_kind("sequence")
    ]
    if count := len(layout.units.numbers.center):
        spans.append((slice(count), layout.units.numbers))
    return spans


def _scaled(values: np.ndarray, scaling: Scaling) -> np.ndarray:
    return numbers.scaled(values, np.array(scaling.center), np.array(scaling.spread))


def _by_channel(
    convert: Callable[[np.ndarray, Scaling], Any], values: np.ndarray, scaling: Scaling
) -> np.ndarray:
    return np.reshape(convert(values.reshape(-1, len(scaling.center)), scaling), values.shape)
