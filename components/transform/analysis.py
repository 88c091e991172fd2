"""Learning the units of every feature in one pass, as a sum over shards.

tf.Transform's analyzers would add seconds of Beam stages to every run, whatever the data, and
they share their scratch files through TensorFlow, which cannot reach S3.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from ...schemas.dataset import MOST_WORDS, Dataset
from ...schemas.results.units import Units
from . import tokens
from .dates import date_units
from .layout import date_columns, scaled_columns
from .numbers import Spread
from .preprocessing import observe


@dataclass(frozen=True)
class Seen:
    rows: int
    numbers: Spread
    dates: Spread
    channels: Spread
    counts: list[Counter[bytes]]
    """For each category, then each text."""

    @classmethod
    def of(cls, raw: Mapping[str, np.ndarray], dataset: Dataset) -> "Seen":
        found = observe({name: tf.constant(values) for name, values in raw.items()}, dataset)
        counts = list(map(tokens.composed, found.categories.counted()))
        for texts in tf.unstack(found.texts, axis=1):
            words, rows = tokens.words(texts)
            counts.append(tokens.counted_once_a_row(words.numpy(), rows.numpy()))
        numbers, dates, steps = (Spread.of(part.numpy()) for part in found[:3])
        return cls(len(found.numbers), numbers, dates, steps, counts)

    def __add__(self, other: "Seen") -> "Seen":
        return Seen(
            self.rows + other.rows,
            self.numbers + other.numbers,
            self.dates + other.dates,
            self.channels + other.channels,
            list(map(tokens.merged, self.counts, other.counts)),
        )


def units_of(seen: Seen, dataset: Dataset) -> Units:
    categories = tokens.most_values(dataset)
    texts = [feature.tensor for feature in dataset.of_kind("text")]
    counts = dict(zip([*categories, *texts], seen.counts, strict=True))
    kept = {name: tokens.commonest(counts[name], most) for name, most in categories.items()}
    kept |= {name: tokens.commonest(counts[name], MOST_WORDS) for name in texts}

    def weight(documents: int) -> float:
        return 1 + math.log((1 + seen.rows) / (1 + documents))

    dates = date_units(seen.dates, list(date_columns(dataset)), dataset)
    return Units(
        numbers=seen.numbers.scaling(scaled_columns(dataset, dates)),
        dates=dates,
        sequence=seen.channels.scaling(),
        vocabularies={name: tuple(map(bytes.decode, kept[name])) for name in kept},
        word_weights={name: tuple(weight(counts[name][w]) for w in kept[name]) for name in texts},
    )
