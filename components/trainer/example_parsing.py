"""Serialized `tf.Example`s as raw tensors, for `serving_default`.

All columns are read by the same few ops, since the time to trace, save and load grows with the ops.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from ...readers.column_names import listing
from ...schemas.blocks import spans
from ...schemas.dataset import LENGTH, Dataset, Feature
from ..features.base import requiring
from ..features.numbers import TensorGroup
from ..features.vocabulary import Strings
from . import example_entries as entries
from .example_keys import Key, example_keys

DECIMAL = r"|[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))"
MAX_DECIMAL_LENGTH = 31
"""TensorFlow reads no longer one. A float64 needs at most 24 characters."""

DTYPES = {"strings": tf.string, "decimals": tf.string, "floats": tf.float32, "integers": tf.int64}


def parse_examples(examples: Any, dataset: Dataset) -> dict[str, Any]:
    """Gives the raw tensors of `dataset` for a vector of serialized examples.

    A column is under its tensor's name or its own, and is missing if it is under neither.
    Numbers are floats, integers or decimal text, which alone can hold every float64. A sequence
    is its steps one after another, or each of its channels under that column's name.
    """
    batch = _Batch(examples, dataset)
    return _strings(batch) | _numbers(batch, dataset)


class _Batch:
    """The entries that are read. `rows`, `counts` and `by_key` have one value for each."""

    def __init__(self, examples: Any, dataset: Dataset) -> None:
        self.size, self.keys = tf.size(examples), example_keys(dataset)
        self.rows, self._places, features = _select(examples, self.keys)
        kinds, wants_bytes = entries.list_kinds(features), self.by_key(lambda key: key.is_bytes)
        fits = kinds < tf.where(wants_bytes, entries.FLOATS, entries.MALFORMED)
        with self.requiring(fits, "has the wrong kind of list. Text and files are a bytes_list."):
            is_bytes, features = kinds == entries.BYTES, tf.identity(features)
        masks = {
            "strings": is_bytes & wants_bytes,
            "decimals": is_bytes & ~wants_bytes,
            "floats": kinds == entries.FLOATS,
            "integers": kinds == entries.INTEGERS,
        }
        lists = entries.parse_lists(features, masks, DTYPES)
        self.counts = tf.add_n([counts for _, counts in lists.values()])
        self.has_steps, size = self.by_key(lambda k: k.has_steps), self.by_key(lambda k: k.size)
        fits = tf.equal(self.counts % size, 0) & (self.has_steps | (self.counts <= size))
        with self.requiring(fits, _wrong_count):
            self.lists = {name: (v, tf.identity(counts)) for name, (v, counts) in lists.items()}

    def by_key(self, attribute: Callable[[Key], Any]) -> Any:
        return tf.gather(_table(map(attribute, self.keys)), self._places)

    def requiring(self, fits: Any, message: str | Callable[[Key], str]) -> Any:
        """A context that runs only if all entries fit. The error names the first that does not."""
        first = tf.gather(self._places, tf.where(~fits)[:1, 0])
        if callable(message):
            message = tf.gather([message(key) for key in self.keys], first)
        name = tf.gather([key.name for key in self.keys], first)
        return requiring(fits, tf.strings.join(["The key `", name, "` ", message]))


def _wrong_count(key: Key) -> str:
    values = f"{key.size} values" if key.size > 1 else "1 value"
    return f"must hold {values} for each step." if key.has_steps else f"must hold {values}."


def _select(examples: Any, keys: list[Key]) -> tuple[Any, Any, Any]:
    """For each entry that is to be read: its row, its place among `keys` and its feature."""
    size, names = tf.size(examples), list(dict.fromkeys(key.name for key in keys))
    rows, given_names, features = entries.decode_entries(examples)
    numbers = entries.index_in(given_names, names)

    def places_among(is_column: bool) -> Any:
        places = {key.name: place for place, key in enumerate(keys) if key.is_column == is_column}
        return tf.gather(_table([*(places.get(name, -1) for name in names), -1]), numbers)

    # A name that is one column's own and another's tensor's is read as the example's others are.
    by_tensor, by_column = places_among(False), places_among(True)
    uses_columns = _any_in_group((by_tensor < 0) & (by_column >= 0), rows, size)
    places = tf.where(uses_columns & (by_column >= 0), by_column, by_tensor)
    expected = _quoted(key.name for key in keys if not key.is_column)
    message = f"An example has no key that the model knows. It takes {expected}."
    with requiring(_any_in_group(places >= 0, rows, size), message):
        known = tf.where(places >= 0)[:, 0]
    rows, places = tf.gather(rows, known), tf.gather(places, known)

    # A tensor's name wins over its columns' own. A key's last entry wins, as in any protobuf map.
    tensors = {key.tensor: place for place, key in enumerate(keys) if not key.is_column}
    tensor = tf.gather(_table(tensors[key.tensor] for key in keys), places)
    is_whole = tf.equal(places, tensor)
    is_outranked = ~is_whole & _any_in_group(
        is_whole, rows * len(tensors) + tensor, size * len(tensors)
    )
    cells, order = rows * len(keys) + places, tf.range(tf.size(rows))
    last = tf.gather(tf.math.unsorted_segment_max(order, cells, size * len(keys)), cells)
    read = tf.where(~is_outranked & tf.equal(order, last))[:, 0]
    features = tf.gather(features, tf.gather(known, read))
    return tf.gather(rows, read), tf.gather(places, read), features


def _strings(batch: _Batch) -> dict[str, Any]:
    names = [key.name for key in batch.keys if key.is_bytes and not key.is_column]
    if not names:
        return {}
    columns = {name: column for column, name in enumerate(names)}
    values, counts = batch.lists["strings"]
    cells = batch.by_key(lambda key: columns.get(key.tensor, 0)) * batch.size + batch.rows
    sources = tf.math.unsorted_segment_sum(
        tf.cumsum(counts) * counts, cells, len(names) * batch.size
    )
    table = tf.reshape(tf.gather(tf.concat([[""], values], 0), sources), (len(names), batch.size))
    return dict(zip(names, tf.unstack(table, len(names)), strict=True))


def _numbers(batch: _Batch, dataset: Dataset) -> dict[str, Any]:
    """They are gathered in one matrix: the groups of tensors side by side, and a sequence last."""
    features = (f for f in dataset.features if not (f.is_string or f.from_files or f.is_sequence))
    groups, sequence = TensorGroup.all_of(features, dataset), dataset.sequence
    if not (groups or sequence):
        return {}
    starts, width = {}, 0
    for group in groups:
        for name in group.names:
            starts[name], width = width, width + math.prod(group.shape)

    raw, steps, channels = {}, 0, sequence.shape[1] if sequence else 0
    if sequence:
        raw[LENGTH] = _lengths(batch, sequence)
        steps = tf.cast(tf.maximum(tf.reduce_max(raw[LENGTH]), 0), tf.int32)
    firsts = batch.by_key(lambda key: starts.get(key.tensor, width) + key.offset)
    matrix = _matrix(batch, firsts, width + steps * channels, dataset)
    for group, span in zip(groups, spans(groups), strict=True):
        cells = matrix[:, span]
        raw |= group.split(_pixels(cells, group.names) if group.dtype == "uint8" else cells)
    if sequence:
        cells = tf.cast(matrix[:, width:], sequence.dtype)
        raw[sequence.tensor] = tf.reshape(cells, (batch.size, steps, channels))
    return raw


def _lengths(batch: _Batch, sequence: Feature) -> Any:
    """int64 [rows]. Columns that are packed into a sequence always make all of its steps."""
    packed = batch.by_key(lambda key: sequence.shape[0] * (key.tensor == sequence.tensor))
    steps = tf.where(batch.has_steps, batch.counts // batch.by_key(lambda key: key.size), packed)
    lengths = tf.maximum(tf.math.unsorted_segment_max(steps, batch.rows, batch.size), 0)
    fits = tf.equal(steps, 0) | tf.equal(steps, tf.gather(lengths, batch.rows))
    with batch.requiring(fits, "has fewer steps than another channel. Pad it with NaN."):
        return tf.cast(lengths, tf.int64)


def _matrix(batch: _Batch, firsts: Any, width: Any, dataset: Dataset) -> Any:
    """float64 [rows, width], with each entry's values from its column in `firsts` onwards."""
    matrix = tf.fill([batch.size * width], np.float64(math.nan))
    firsts, strides = batch.rows * width + firsts, batch.by_key(lambda key: key.stride)
    for values, counts in (
        batch.lists["floats"],
        batch.lists["integers"],
        _decimals(batch, dataset),
    ):
        places = tf.ragged.range(firsts, firsts + counts * strides, strides).values
        matrix = tf.tensor_scatter_nd_update(matrix, places[:, None], tf.cast(values, tf.float64))
    return tf.reshape(matrix, (batch.size, width))


def _decimals(batch: _Batch, dataset: Dataset) -> tuple[Any, Any]:
    values, counts = batch.lists["decimals"]
    cells = Strings.cleaned(values[:, None], dataset.missing)
    texts = cells.values
    is_decimal = tf.strings.regex_full_match(texts, DECIMAL)
    is_decimal &= tf.strings.length(texts) <= MAX_DECIMAL_LENGTH
    faults = tf.cumsum(tf.concat([[0], tf.cast(~cells.per_cell(is_decimal)[:, 0], tf.int32)], 0))
    ends = tf.cumsum(counts)
    fits = tf.equal(tf.gather(faults, ends), tf.gather(faults, ends - counts))
    message = f"must hold numbers, or decimal text of up to {MAX_DECIMAL_LENGTH} characters."
    with batch.requiring(fits, message + " A date is its seconds since 1970."):
        numbers = tf.strings.to_number(tf.where(tf.equal(texts, ""), "nan", texts), tf.float64)
    return cells.per_cell(numbers)[:, 0], counts


def _pixels(cells: Any, names: list[str]) -> Any:
    pixels = tf.saturate_cast(cells, tf.uint8)
    message = f"{_quoted(names)} must have all its pixels, as whole numbers from 0 to 255."
    with requiring(tf.equal(tf.cast(pixels, cells.dtype), cells), message):
        return tf.identity(pixels)


def _any_in_group(flags: Any, groups: Any, count: Any) -> Any:
    """For each flag: whether any is set in its group."""
    by_group = tf.math.unsorted_segment_max(tf.cast(flags, tf.int32), groups, count)
    return tf.gather(by_group, groups) > 0


def _table(values: Iterable[Any]) -> Any:
    table = np.array(list(values))
    return table if table.dtype == bool else table.astype(np.int32)


def _quoted(names: Iterable[str]) -> str:
    """With backticks, since TensorFlow would put a backslash before each quote."""
    return listing(names).replace("'", "`")
