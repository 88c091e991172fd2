"""Raw tensors to flat rows, through the saved Transform graph, and flat rows back to raw."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_transform as tft

from ...schemas.blocks import ID_UNIT
from ...schemas.dataset import LENGTH, Feature
from ...storage.locations import downloaded, location
from ..artifacts.raw_examples import stored_tensors
from . import dates, numbers, tokens
from .conform import masked_after
from .layout import CATEGORIES, NUMBERS, Layout, number_groups


def row_function(graph_uri: str, layout: Layout) -> Callable[[Mapping[str, Any]], Any]:
    """The function from stored tensors to flat rows, for training and serving alike."""
    with downloaded(location(graph_uri)) as folder:
        graph = tft.TFTransformOutput(str(folder)).transform_features_layer()
    specs = {
        name: tf.TensorSpec((None, *tensor.shape), tensor.dtype)
        for name, tensor in stored_tensors(layout.dataset).items()
    }
    return tf.function(
        lambda stored: flattened(graph.call(stored), layout), [specs], autograph=False
    )


def flattened(parts: Mapping[str, Any], layout: Layout) -> Any:
    """Joins the graph's outputs. Their widths were not yet known when the graph was traced."""
    pieces = [parts[NUMBERS]] if NUMBERS in parts else []
    if widths := [block.width for block in layout.blocks if block.kind == "category"]:
        slots = tf.gather(parts[CATEGORIES], np.repeat(np.arange(len(widths)), widths), axis=1)
        meanings = np.concatenate([[*range(width - 1), tokens.OTHER] for width in widths])
        one_hot = tf.cast(tf.equal(slots, meanings), tf.float32)
        # A category with no known value has only the slot for the rare, which tells nothing.
        is_blank = tf.equal(slots, tokens.MISSING) | np.repeat(np.equal(widths, 1), widths)
        pieces.append(tf.where(is_blank, math.nan, one_hot))
    if layout.dataset.of_kind("id"):
        pieces.append(ID_UNIT * tf.cast(tf.maximum(parts[CATEGORIES] + 1, 0), tf.float32))
    others = [block for block in layout.blocks if block.kind in ("image", "sequence", "text")]
    pieces += [parts[block.name][:, : block.width] for block in others]
    return tf.ensure_shape(tf.concat(pieces, 1), (None, layout.width))


def restored(
    x: Any, layout: Layout, given: Mapping[str, Any] | None = None, share: Any = 0.5
) -> dict[str, Any]:
    """Flat rows in the user's own units: one tensor per feature, named as the inputs are.

    What a row does not hold comes from the raw tensors `given`: a sequence's length, an id, an
    ignored input and a first date. Without them, that date lies `share` through the training span.
    """
    dataset, given = layout.dataset, given or {}
    raw = _restored_numbers(x, layout) | _restored_categories(x, layout)
    for feature in dataset.of_kind("id", "image", "sequence", "text"):
        raw[feature.tensor] = _restored_block(x[:, layout.spans[feature.tensor]], feature, layout)
    for sequence in dataset.of_kind("sequence"):
        most = sequence.shape[0]
        raw[LENGTH] = given.get(LENGTH, tf.fill(tf.shape(x)[:1], np.int64(most)))
        raw[sequence.tensor] = masked_after(raw[sequence.tensor], raw[LENGTH], most)
    for name in raw.keys() & given.keys():
        echoed = [f.ignored or f.kind == "id" for f in dataset.tensors[name].features]
        if any(echoed):
            raw[name] = tf.where(np.squeeze(echoed), given[name], raw[name])
    return raw | _restored_dates(x, raw, layout, given, share)


def _restored_dates(
    x: Any, raw: Mapping[str, Any], layout: Layout, given: Mapping[str, Any], share: Any
) -> dict[str, Any]:
    """`raw` has the spans in the dates' places."""
    tensors = {feature.name: feature.tensor for feature in layout.dataset.features}
    found: dict[str, Any] = {}
    for name, units in layout.units.dates.items():
        tensor = tensors[name]
        if units.since:
            seconds = found[tensors[units.since]] + raw[tensor]
            found[tensor] = tf.where(tf.math.is_nan(seconds), given.get(tensor, seconds), seconds)
        elif tensor in given:
            found[tensor] = tf.identity(given[tensor])
        else:
            points = {p: tuple(x[:, c] for c in layout.cycle(name, p)) for p in units.periods}
            found[tensor] = dates.placed(share * tf.ones(tf.shape(x)[:1]), points, units)
    return found


def _restored_numbers(x: Any, layout: Layout) -> dict[str, Any]:
    groups = number_groups(layout.dataset)
    widths = [group.width for group in groups]
    if not groups:
        return {}
    kept = layout.scaled_columns
    values = numbers.unscaled(x[:, : len(kept)], layout.units.numbers)
    if len(kept) < sum(widths):
        sources = np.full(sum(widths), len(kept))
        sources[kept] = range(len(kept))
        values = tf.pad(values, [(0, 0), (0, 1)], constant_values=math.nan)
        values = tf.gather(values, sources, axis=1)
    raw = {}
    for group, columns in zip(groups, tf.split(values, widths, 1), strict=True):
        stacked = tf.reshape(tf.cast(columns, group.dtype), (-1, len(group.tensors), *group.shape))
        raw |= zip(group.tensors, tf.unstack(stacked, axis=1), strict=True)
    return raw


def _restored_categories(x: Any, layout: Layout) -> dict[str, Any]:
    """All columns at once. An argmax for each runs faster, but is slow to trace, save and load.

    The slot for the rare has no name to give, so the likeliest known value stands.
    """
    tensors = [feature.tensor for feature in layout.dataset.of_kind("category")]
    if not tensors:
        return {}
    known = [layout.units.vocabularies[tensor] or ("",) for tensor in tensors]
    owners = np.repeat(np.arange(len(known)), [len(values) for values in known])
    places = [
        layout.spans[t].start + np.arange(len(v)) for t, v in zip(tensors, known, strict=True)
    ]
    shares = tf.transpose(tf.gather(x, np.concatenate(places), axis=1))
    is_beaten = shares < tf.gather(tf.math.unsorted_segment_max(shares, owners, len(known)), owners)
    candidates = tf.where(is_beaten, len(owners), tf.range(len(owners))[:, None])
    firsts = tf.math.unsorted_segment_min(candidates, owners, len(known))
    names = tf.gather([value for values in known for value in values], firsts)
    return dict(zip(tensors, tf.unstack(names), strict=True))


def _restored_block(block: Any, feature: Feature, layout: Layout) -> Any:
    shape = (-1, *feature.shape)
    if feature.kind == "image":
        return tf.saturate_cast(tf.round(tf.reshape(block, shape) * 255), tf.uint8)
    if feature.kind == "sequence":
        steps = numbers.unscaled(tf.reshape(block, shape), layout.units.sequence)
        return tf.cast(steps, tf.float32)
    vocabulary = layout.units.vocabularies[feature.tensor]
    if feature.kind == "text":
        return tokens.likeliest_words(block, vocabulary)
    number = tf.clip_by_value(tf.round(block[:, 0] / ID_UNIT), 0, len(vocabulary))
    return tf.gather(["", *vocabulary], tf.cast(number, tf.int32))


def restored_future(steps: Any, layout: Layout) -> dict[str, Any]:
    """Predicted steps, [n, steps, channels], in the user's own units."""
    [sequence] = layout.dataset.of_kind("sequence")
    return {
        sequence.tensor: tf.cast(numbers.unscaled(steps, layout.units.sequence), tf.float32),
        LENGTH: tf.fill(tf.shape(steps)[:1], tf.shape(steps, tf.int64)[1]),
    }
