"""The keys and values of serialized `tf.Example`s, whichever kind of list each value is.

`tf.io.parse_example` must be told each key's kind, and passes over the keys that it was not told.
"""

from typing import Any, NamedTuple

import tensorflow as tf
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet

KINDS = {"none": "", "bytes": "\x0a", "floats": "\x12", "integers": "\x1a"}
"""The first byte of a serialized `tf.train.Feature`, by the list that it holds."""

SEPARATOR = b"\x0a\x02\x0a\x00"
"""An example whose one entry is empty, as none that `parse_example` accepts can be."""

PAIR = ["first", "second"]


class Entries(NamedTuple):
    """Each is [entries], in the order of the examples."""

    rows: Any
    keys: Any
    features: Any
    """Serialized `tf.train.Feature`s."""


def entries_of(examples: Any) -> Entries:
    """All examples are decoded as one message, since a batch would be padded to its largest."""
    # Parsing refuses a malformed example, which could swallow the ones after it. Its result is
    # used, if only as empty text, or it would be pruned from the graph.
    parsed: Any = tf.io.parse_example(examples, {"\0": tf.io.FixedLenFeature((), tf.string, "")})
    nothing = tf.strings.substr(tf.strings.reduce_join(parsed["\0"]), 0, 0)
    # The extra separators leave at least one entry, without which `decode_proto` fails.
    joined = tf.strings.reduce_join(tf.concat([examples, [nothing] * 2], 0), separator=SEPARATOR)
    entries = _parts(tf.strings.reduce_join(_parts(joined)))
    is_real = tf.not_equal(entries, "")
    rows = tf.cumsum(1 - tf.cast(is_real, tf.int32))
    # Parsing lets one through that was cut off between two entries.
    is_whole = tf.equal(rows[-1], tf.size(examples) + 1)
    with requiring(is_whole, "Could not parse example input: one is cut off."):
        real = tf.where(is_real)[:, 0]
    return Entries(*(tf.gather(part, real) for part in (rows, *_pairs(entries))))


def kinds_of(features: Any) -> Any:
    """Each one's place in `KINDS`, or a higher number for what is no feature."""
    return numbered(tf.strings.substr(features, 0, 1), list(KINDS.values()))


def numbered(strings: Any, known: list[str]) -> Any:
    """Each one's place in `known`, or else its length. A lookup table would need an initialiser."""
    return tf.minimum(tf.unique(tf.concat([known, strings], 0)).idx[len(known) :], len(known))


def requiring(fits: Any, complaint: Any) -> Any:
    """A block that runs only if all fit."""
    check = tf.raw_ops.Assert(condition=tf.reduce_all(fits), data=[complaint])
    return tf.control_dependencies([check])


def lists_of(features: Any, groups: Any, dtypes: dict[str, Any]) -> list[tuple[Any, Any]]:
    """For each group in `dtypes`: its features' values end to end, and each feature's count.

    `groups` names the group of each feature, which counts no values in any other.
    """
    examples = _encoded(_encoded(_encoded(groups, features)))
    wanted = {
        group: tf.io.RaggedFeature(dtype, row_splits_dtype=tf.int32)
        for group, dtype in dtypes.items()
    }
    lists: Any = tf.io.parse_example(examples, wanted)
    return [(lists[group].values, lists[group].row_lengths()) for group in dtypes]


def _descriptors() -> bytes:
    """`Example`, `Features` and its map's entries all fit these two, which leave parts unparsed."""
    files, field = FileDescriptorSet(), FieldDescriptorProto
    messages = files.file.add(name="entries.proto").message_type
    repeated = {"type": field.TYPE_BYTES, "label": field.LABEL_REPEATED}
    single = {"type": field.TYPE_BYTES, "label": field.LABEL_OPTIONAL}
    messages.add(name="Parts").field.add(name="parts", number=1, **repeated)
    pair = messages.add(name="Pair")
    for number, name in enumerate(PAIR, 1):
        pair.field.add(name=name, number=number, **single)
    return b"bytes://" + files.SerializeToString()


def _pairs(messages: Any) -> list[Any]:
    decoded: Any = tf.io.decode_proto(messages, "Pair", PAIR, [tf.string] * 2, _descriptors())
    return [tf.reshape(field, [-1]) for field in decoded.values]


def _parts(message: Any) -> Any:
    decoded: Any = tf.io.decode_proto(message, "Parts", ["parts"], [tf.string], _descriptors())
    return decoded.values[0]


def _encoded(*fields: Any) -> Any:
    sizes = tf.ones((tf.size(fields[0]), len(fields)), tf.int32)
    names = PAIR[: len(fields)]
    return tf.io.encode_proto(sizes, [f[:, None] for f in fields], names, "Pair", _descriptors())
