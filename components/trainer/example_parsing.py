"""Serialized `tf.Example`s as raw tensors, for `serving_default`.

All columns are read by the same few ops, since the time to trace, save and load grows with the ops.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from ...readers.names import listing
from ...schemas.dataset import LENGTH, Dataset
from ..features.vocabulary import Strings
from .example_entries import KINDS, Entries, entries_of, kinds_of, lists_of, numbered, requiring
from .example_keys import Key, is_bytes, keys_of

DECIMAL = r"|[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))"
LONGEST_DECIMAL = 31
"""TensorFlow reads no longer one. A float64 needs at most 24 characters."""

GROUPS = {"floats": tf.float32, "integers": tf.int64, "decimals": tf.string, "bytes": tf.string}


def parse_examples(examples: Any, dataset: Dataset) -> dict[str, Any]:
    """A column is under its tensor's name or its own, and is missing if it is under neither.

    Numbers are floats, integers or decimal text, which alone can hold every float64. A sequence
    is its steps one after another, or each of its channels under that column's name.
    """
    given = _Given(examples, dataset)
    return _strings(given, dataset) | _numbers(given, dataset)


class _Given:
    """The entries that are read, with their values. Each attribute is about those entries."""

    def __init__(self, examples: Any, dataset: Dataset) -> None:
        self.size, self._keys = tf.size(examples), keys_of(dataset)
        self.rows, self._places, features = _chosen(entries_of(examples), self._keys, self.size)
        takes_bytes = self.by_key(lambda key: is_bytes(dataset.tensors[key.tensor]))
        kinds = kinds_of(features)
        fits = kinds < tf.where(takes_bytes, list(KINDS).index("floats"), len(KINDS))
        with self.checking(fits, "has the wrong kind of list. Text and files are a bytes_list."):
            as_numbers = ["decimals" if kind == "bytes" else kind for kind in KINDS]
            groups = tf.gather([*as_numbers, *KINDS], tf.where(takes_bytes, len(KINDS), 0) + kinds)
        lists = lists_of(features, groups, GROUPS)
        counts, wanted = tf.add_n([counts for _, counts in lists]), self.by_key(lambda k: k.size)
        self.has_steps = self.by_key(lambda key: key.has_steps)
        fits = tf.equal(counts % wanted, 0) & (self.has_steps | (counts <= wanted))
        with self.checking(fits, _wrong_count):
            self.counts = tf.identity(counts)
            self.lists = {
                group: (values, tf.identity(counts))
                for group, (values, counts) in zip(GROUPS, lists, strict=True)
            }

    def by_key(self, fact: Callable[[Key], Any]) -> Any:
        return tf.gather(_table(map(fact, self._keys)), self._places)

    def checking(self, fits: Any, complaint: str | Callable[[Key], str]) -> Any:
        """A block that runs only if all entries fit. The error names the first that does not."""
        first = tf.gather(self._places, tf.where(~fits)[:1, 0])
        if callable(complaint):
            complaint = tf.gather([complaint(key) for key in self._keys], first)
        name = tf.gather([key.name for key in self._keys], first)
        return requiring(fits, tf.strings.join(["The key `", name, "` ", complaint]))


def _wrong_count(key: Key) -> str:
    values = f"{key.size} values" if key.size > 1 else "1 value"
    return f"must hold {values} for each step." if key.has_steps else f"must hold {values}."


def _chosen(entries: Entries, keys: list[Key], size: Any) -> tuple[Any, Any, Any]:
    """Of the entries to read: the row, the place among `keys` and the feature."""
    names = list(dict.fromkeys(key.name for key in keys))
    numbers, rows = numbered(entries.keys, names), entries.rows

    def places_among(is_own: bool) -> Any:
        places = {key.name: place for place, key in enumerate(keys) if key.is_own == is_own}
        return tf.gather(_table([*(places.get(name, -1) for name in names), -1]), numbers)

    # A name that is one column's own and another's tensor's is read as the example's others are.
    by_tensor, by_column = places_among(False), places_among(True)
    uses_own = _any_like((by_tensor < 0) & (by_column >= 0), rows, size)
    places = tf.where(uses_own & (by_column >= 0), by_column, by_tensor)
    expected = _listed(key.name for key in keys if not key.is_own)
    complaint = f"An example has no key that the model knows. It takes {expected}."
    with requiring(_any_like(places >= 0, rows, size), complaint):
        known = tf.where(places >= 0)[:, 0]
    rows, places = tf.gather(rows, known), tf.gather(places, known)

    # A tensor's name wins over its columns' own. A key's last entry wins, as in any protobuf map.
    tensors = {key.tensor: place for place, key in enumerate(keys) if not key.is_own}
    tensor = tf.gather(_table(tensors[key.tensor] for key in keys), places)
    is_whole = tf.equal(places, tensor)
    is_outranked = ~is_whole & _any_like(
        is_whole, rows * len(tensors) + tensor, size * len(tensors)
    )
    cells, order = rows * len(keys) + places, tf.range(tf.size(rows))
    last = tf.gather(tf.math.unsorted_segment_max(order, cells, size * len(keys)), cells)
    read = tf.where(~is_outranked & tf.equal(order, last))[:, 0]
    features = tf.gather(entries.features, tf.gather(known, read))
    return tf.gather(rows, read), tf.gather(places, read), features


def _strings(given: _Given, dataset: Dataset) -> dict[str, Any]:
    names = [name for name, t in dataset.tensors.items() if t.features and is_bytes(t)]
    if not names:
        return {}
    columns = {name: column for column, name in enumerate(names)}
    values, counts = given.lists["bytes"]
    cells = given.by_key(lambda key: columns.get(key.tensor, 0)) * given.size + given.rows
    sources = tf.math.unsorted_segment_sum(
        tf.cumsum(counts) * counts, cells, len(names) * given.size
    )
    table = tf.reshape(tf.gather(tf.concat([[""], values], 0), sources), (len(names), given.size))
    return dict(zip(names, tf.unstack(table, len(names)), strict=True))


def _numbers(given: _Given, dataset: Dataset) -> dict[str, Any]:
    """They are gathered in one matrix: tensors of one form side by side, and a sequence last."""
    forms: dict[tuple[str, tuple[int, ...]], list[str]] = defaultdict(list)
    for name, tensor in dataset.tensors.items():
        if tensor.features and not is_bytes(tensor) and tensor.features[0].kind != "sequence":
            forms[tensor.dtype, tensor.shape].append(name)
    starts, width = {}, 0
    for (_, shape), names in forms.items():
        for name in names:
            starts[name], width = width, width + math.prod(shape)
    sequences = dataset.of_kind("sequence")
    if not (forms or sequences):
        return {}

    raw, steps, channels = {}, 0, sequences[0].shape[1] if sequences else 0
    if sequences:
        raw[LENGTH] = _lengths(given, dataset)
        steps = tf.cast(tf.maximum(tf.reduce_max(raw[LENGTH]), 0), tf.int32)
    firsts = given.by_key(lambda key: starts.get(key.tensor, width) + key.offset)
    matrix = _matrix(given, firsts, width + steps * channels, dataset)
    for (dtype, shape), names in forms.items():
        start = starts[names[0]]
        cells = matrix[:, start : start + len(names) * math.prod(shape)]
        cells = _pixels(cells, names) if dtype == "uint8" else tf.cast(cells, dtype)
        tensors = tf.unstack(tf.reshape(cells, (-1, len(names), *shape)), axis=1)
        raw |= zip(names, tensors, strict=True)
    for sequence in sequences:
        cells = tf.cast(matrix[:, width:], sequence.dtype)
        raw[sequence.tensor] = tf.reshape(cells, (given.size, steps, channels))
    return raw


def _lengths(given: _Given, dataset: Dataset) -> Any:
    """int64 [rows]. Columns that are packed into a sequence always make all of its steps."""
    [sequence] = dataset.of_kind("sequence")
    packed = given.by_key(lambda key: sequence.shape[0] * (key.tensor == sequence.tensor))
    steps = tf.where(given.has_steps, given.counts // given.by_key(lambda key: key.size), packed)
    lengths = tf.maximum(tf.math.unsorted_segment_max(steps, given.rows, given.size), 0)
    fits = tf.equal(steps, 0) | tf.equal(steps, tf.gather(lengths, given.rows))
    with given.checking(fits, "has fewer steps than another channel. Pad it with NaN."):
        return tf.cast(lengths, tf.int64)


def _matrix(given: _Given, firsts: Any, width: Any, dataset: Dataset) -> Any:
    """float64 [rows, width], with each entry's values from its column in `firsts` onwards."""
    matrix = tf.fill([given.size * width], np.float64(math.nan))
    firsts, strides = given.rows * width + firsts, given.by_key(lambda key: key.stride)
    for group in ("floats", "integers", "decimals"):
        values, counts = given.lists[group]
        values = _decimals(given, dataset) if group == "decimals" else tf.cast(values, tf.float64)
        places = tf.ragged.range(firsts, firsts + counts * strides, strides).values
        matrix = tf.tensor_scatter_nd_update(matrix, places[:, None], values)
    return tf.reshape(matrix, (given.size, width))


def _decimals(given: _Given, dataset: Dataset) -> Any:
    values, counts = given.lists["decimals"]
    cells = Strings.cleaned(values[:, None], dataset.missing)
    texts = cells.values
    is_decimal = tf.strings.regex_full_match(texts, DECIMAL)
    is_decimal &= tf.strings.length(texts) <= LONGEST_DECIMAL
    faults = tf.cumsum(tf.concat([[0], tf.cast(~cells.per_cell(is_decimal)[:, 0], tf.int32)], 0))
    ends = tf.cumsum(counts)
    fits = tf.equal(tf.gather(faults, ends), tf.gather(faults, ends - counts))
    complaint = f"must hold numbers, or decimal text of up to {LONGEST_DECIMAL} characters."
    with given.checking(fits, complaint + " A date is its seconds since 1970."):
        numbers = tf.strings.to_number(tf.where(tf.equal(texts, ""), "nan", texts), tf.float64)
    return cells.per_cell(numbers)[:, 0]


def _pixels(cells: Any, names: list[str]) -> Any:
    pixels = tf.saturate_cast(cells, tf.uint8)
    complaint = f"{_listed(names)} must have all its pixels, as whole numbers from 0 to 255."
    with requiring(tf.equal(tf.cast(pixels, cells.dtype), cells), complaint):
        return tf.identity(pixels)


def _any_like(flags: Any, groups: Any, count: Any) -> Any:
    """For each flag: whether any is set in its group."""
    by_group = tf.math.unsorted_segment_max(tf.cast(flags, tf.int32), groups, count)
    return tf.gather(by_group, groups) > 0


def _table(facts: Iterable[Any]) -> Any:
    table = np.array(list(facts))
    return table if table.dtype == bool else table.astype(np.int32)


def _listed(names: Iterable[str]) -> str:
    """TensorFlow would put a backslash before each quote."""
    return listing(names).replace("'", "`")
