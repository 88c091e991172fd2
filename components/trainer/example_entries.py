"""The keys and values of serialized `tf.Example`s, whichever kind of list each value is.

`tf.io.parse_example` must be told each key's kind, and passes over the keys that it was not told.
"""

from typing import Any, NamedTuple

import tensorflow as tf
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet

from ..features.base import requiring

EMPTY, BYTES, FLOATS, INTEGERS, MALFORMED = range(5)
"""What a `tf.train.Feature` holds."""

SEPARATOR = b"\x0a\x02\x0a\x00"
"""An example whose one entry is empty, which no example that `parse_example` accepts has."""


class Entries(NamedTuple):
    """The entries of all examples' maps, in order. Each field is [entries]."""

    rows: Any
    keys: Any
    features: Any
    """Serialized `tf.train.Feature`s."""


def decode_entries(examples: Any) -> Entries:
    """All examples are decoded as one message, since a batch would be padded to its largest."""
    # Parsing refuses a malformed example, which could swallow the ones after it. Its result is
    # used, if only as empty text, or it would be pruned from the graph.
    parsed: Any = tf.io.parse_example(examples, {"\0": tf.io.FixedLenFeature((), tf.string, "")})
    nothing = tf.strings.substr(tf.strings.reduce_join(parsed["\0"]), 0, 0)
    # The extra separators leave at least one entry, without which `decode_proto` fails.
    joined = tf.strings.reduce_join(tf.concat([examples, [nothing] * 2], 0), separator=SEPARATOR)
    [maps] = _decode(joined, "List", "items")
    [entries] = _decode(tf.strings.reduce_join(maps), "List", "items")
    is_real = tf.not_equal(entries, "")
    rows = tf.cumsum(1 - tf.cast(is_real, tf.int32))
    # Parsing lets one through that was cut off between two entries.
    is_whole = tf.equal(rows[-1], tf.size(examples) + 1)
    with requiring(is_whole, "Could not parse example input: one is cut off."):
        real = tf.where(is_real)[:, 0]
    keys, features = _decode(entries, "Pair", "first", "second")
    return Entries(*(tf.gather(field, real) for field in (rows, keys, features)))


def list_kinds(features: Any) -> Any:
    """For each serialized feature: EMPTY, BYTES and so on, which its first byte tells."""
    return index_in(tf.strings.substr(features, 0, 1), ["", "\x0a", "\x12", "\x1a"])


def index_in(strings: Any, known: list[str]) -> Any:
    """Each one's place in `known`, or else its length. A lookup table would need an initialiser."""
    return tf.minimum(tf.unique(tf.concat([known, strings], 0)).idx[len(known) :], len(known))


def parse_lists(features: Any, masks: dict[str, Any], dtypes: dict[str, Any]) -> dict[str, Any]:
    """For each named mask: its features' values end to end, and every feature's count of them.

    They are parsed as the steps of one `tf.train.SequenceExample`, which is six times as fast as
    wrapping each in an example of its own.
    """
    places = {name: tf.where(mask) for name, mask in masks.items()}
    lists = [
        _encode("Pair", first=[name], second=_encode("List", items=tf.gather_nd(features, own)))
        for name, own in places.items()
    ]
    example = _encode("Pair", second=_encode("List", items=tf.concat(lists, 0)))
    wanted = {name: tf.io.RaggedFeature(dtypes[name], row_splits_dtype=tf.int32) for name in masks}
    parsed: Any = tf.io.parse_single_sequence_example(example[0], {}, wanted)[1]
    shape = tf.shape(features, tf.int64)
    return {
        name: (parsed[name].values, tf.scatter_nd(own, parsed[name].row_lengths(), shape))
        for name, own in places.items()
    }


def _descriptors() -> bytes:
    """Two messages of bytes. Every level of an example fits one, with its parts left unparsed."""
    files, field = FileDescriptorSet(), FieldDescriptorProto
    messages = files.file.add(name="entries.proto").message_type
    items = messages.add(name="List").field
    items.add(name="items", number=1, type=field.TYPE_BYTES, label=field.LABEL_REPEATED)
    pair = messages.add(name="Pair").field
    for number, name in enumerate(["first", "second"], 1):
        pair.add(name=name, number=number, type=field.TYPE_BYTES, label=field.LABEL_OPTIONAL)
    return b"bytes://" + files.SerializeToString()


def _decode(messages: Any, kind: str, *names: str) -> list[Any]:
    """Gives each named field of all `messages` as one vector."""
    dtypes = [tf.string] * len(names)
    decoded: Any = tf.io.decode_proto(messages, kind, names, dtypes, _descriptors())
    return [tf.reshape(field, [-1]) for field in decoded.values]


def _encode(kind: str, **fields: Any) -> Any:
    """Gives one message, as a vector of one string, from a vector for each field."""
    sizes = [[tf.size(values) for values in fields.values()]]
    values = [tf.expand_dims(values, 0) for values in fields.values()]
    return tf.io.encode_proto(sizes, values, list(fields), kind, _descriptors())
