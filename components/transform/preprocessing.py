"""The function that tf.Transform saves as a graph."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from ...schemas.dataset import Dataset, Kind
from . import dates, numbers, tokens
from .layout import CATEGORIES, NUMBERS, Layout, date_columns, number_groups
from .learned import DTYPES, Learned, arrays


class Observed(NamedTuple):
    """A batch's cleaned values. A kind that the data lacks has no columns."""

    numbers: Any
    """With the time since the row's first date in each date's place."""
    dates: Any
    steps: Any
    """[rows * steps, channels]."""
    categories: tokens.Cells
    texts: Any


def preprocess(raw: Mapping[str, Any], layout: Layout) -> dict[str, Any]:
    """Raw tensors to the parts that `rows.flattened` joins into one row."""
    dataset = layout.dataset
    observed = observe(raw, dataset)
    learned = Learned(*map(tf.constant, arrays(layout.units, dataset), DTYPES))
    parts = {image.tensor: _pixels(raw[image.tensor]) for image in dataset.of_kind("image")}
    if NUMBERS in layout.spans:
        kept = _columns(observed.numbers, layout.scaled_columns)
        parts[NUMBERS] = numbers.scaled(kept, learned.number_center, learned.number_spread)
        if layout.cycle_columns:
            cycles = _columns(dates.cycles(observed.dates), layout.cycle_columns)
            parts[NUMBERS] = tf.concat([parts[NUMBERS], cycles], 1)
    if dataset.of_kind("category", "id"):
        slots = tokens.category_slots(
            observed.categories, learned.values, learned.value_columns, learned.value_slots
        )
        parts[CATEGORIES] = tf.ensure_shape(slots, observed.categories.places.shape)
    for sequence in dataset.of_kind("sequence"):
        steps = numbers.scaled(observed.steps, learned.channel_center, learned.channel_spread)
        parts[sequence.tensor] = tf.reshape(steps, (-1, math.prod(sequence.shape)))
    for column, text in enumerate(dataset.of_kind("text")):
        own = tf.equal(learned.word_columns, column)
        parts[text.tensor] = tokens.bag(
            observed.texts[:, column], learned.words[own], learned.word_weights[own]
        )
    return parts


def _pixels(images: Any) -> Any:
    return tf.reshape(tf.cast(images, tf.float32), (-1, math.prod(images.shape[1:]))) / 255


def observe(raw: Mapping[str, Any], dataset: Dataset) -> Observed:
    rows = tf.shape(next(iter(raw.values())))[0]
    no_numbers = tf.zeros((rows, 0), tf.float64)

    def strings(*kinds: Kind) -> tokens.Cells:
        columns = [
            tf.fill([rows], "") if feature.ignored else raw[feature.tensor]
            for feature in dataset.of_kind(*kinds)
        ]
        if not columns:
            return tokens.Cells(tf.constant([""]), tf.zeros((rows, 0), tf.int32))
        return tokens.cleaned(tf.stack(columns, 1), dataset.missing, dataset.missing_tokens)

    columns = [
        numbers.cleaned(
            tf.reshape(tf.stack([raw[name] for name in group.tensors], 1), (-1, group.width)),
            dataset.missing,
        )
        for group in number_groups(dataset)
    ]
    steps = no_numbers
    for sequence in dataset.of_kind("sequence"):
        steps = tf.reshape(raw[sequence.tensor], (-1, sequence.shape[1]))
        steps = numbers.cleaned(steps, dataset.missing)
    joined = tf.concat(columns, 1) if columns else no_numbers
    texts, of_dates = strings("text"), list(date_columns(dataset).values())
    return Observed(
        dates.with_spans(joined, of_dates),
        _columns(joined, of_dates),
        steps,
        strings("category", "id"),
        texts.each(texts.values),
    )


def _columns(values: Any, chosen: list[int]) -> Any:
    if chosen == list(range(values.shape[1])):
        return values
    return tf.gather(values, tf.constant(chosen, tf.int32), axis=1)
