import hashlib
import struct

import numpy as np

from diabolo.schemas.dataset import Dataset, Feature
from diabolo.serving.search.store.digests import row_digests


def digests(ignored=(), **columns):
    kinds = {
        name: "text" if isinstance(cells[0], str) else "number" for name, cells in columns.items()
    }
    features = [Feature(name=n, kind=k, tensor=n, ignored=n in ignored) for n, k in kinds.items()]
    dtypes = {"text": object, "number": np.float32}
    tensors = {name: np.array(cells, dtypes[kinds[name]]) for name, cells in columns.items()}
    return row_digests(tensors, Dataset(features=tuple(features))).tolist()


def test_the_digest_that_indexes_have_stored_does_not_change():
    expected = hashlib.blake2b(struct.pack("<f", 1.5) + b'["gr\\u00fcn"]', digest_size=8).digest()
    assert digests(a=[1.5], b=["grün"]) == [int.from_bytes(expected, "little")]


def test_equal_values_have_one_digest_however_they_are_spelt():
    found = digests(a=[0.0, -0.0, np.nan, -np.nan], b=[1, 2, 3, 4], ignored="b")
    assert found[0] == found[1] != found[2] == found[3]


def test_cells_do_not_run_together():
    assert len(set(digests(a=["ab", "a", "", "a"], b=["", "b", "ab", "b\0"]))) == 4


def test_a_sequences_padding_is_no_content():
    dataset = Dataset(features=(Feature(name="x", kind="sequence", tensor="x", shape=(3, 2)),))
    steps, length = np.arange(20, dtype=np.float32).reshape(2, 5, 2) % 10, np.array([2, 3])
    padded = row_digests({"x": steps, "length": length}, dataset)
    assert padded.tolist() == row_digests({"x": steps[:, :3], "length": length}, dataset).tolist()
    steps[0, 1, 1] = 99
    assert padded[1] != padded[0] != row_digests({"x": steps, "length": length}, dataset)[0]
