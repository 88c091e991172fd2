"""`Units` as the arrays that the Transform graph holds."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ...schemas.dataset import Dataset
from ...schemas.results.units import Units
from . import tokens


class Learned(NamedTuple):
    """Each token is listed with its column and its slot there."""

    number_center: Any
    number_spread: Any
    channel_center: Any
    channel_spread: Any
    values: Any
    value_columns: Any
    value_slots: Any
    words: Any
    word_columns: Any
    word_weights: Any


DTYPES = ("float64",) * 4 + ("string", "int64", "int64", "string", "int64", "float32")


def arrays(units: Units, dataset: Dataset) -> Learned:
    def listed(names: Iterable[str], spellings: Callable[[str], list[bytes]]) -> list[list[Any]]:
        """Each spelling of each token, its column, and its slot."""
        entries = [
            (spelling, column, slot)
            for column, name in enumerate(names)
            for slot, token in enumerate(units.vocabularies[name])
            for spelling in spellings(token)
        ]
        return [[entry[part] for entry in entries] for part in range(3)]

    texts = [feature.tensor for feature in dataset.of_kind("text")]
    learned = Learned(
        units.numbers.center,
        units.numbers.spread,
        units.sequence.center,
        units.sequence.spread,
        *listed(tokens.most_values(dataset), tokens.unicode_forms),
        *listed(texts, lambda word: [word.encode()])[:2],
        word_weights=[weight for name in texts for weight in units.word_weights[name]],
    )
    pairs = zip(learned, DTYPES, strict=True)
    return Learned(*(np.array(v, object if dtype == "string" else dtype) for v, dtype in pairs))
