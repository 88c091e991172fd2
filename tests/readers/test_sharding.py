"""A large file is cut into shards for workers, and read in blocks, without changing a row."""

import gzip
import io
import json
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diabolo import readers
from diabolo.readers import formats, limits
from diabolo.readers.formats.ranges import even_spans
from diabolo.readers.formats.tables import delimited
from diabolo.readers.frame import ReadHints
from diabolo.readers.sharding import prefetch
from diabolo.schemas.errors import InputError
from support.tables import describe, options, tfrecord, training_rows

NUMBERS = np.random.default_rng(0).random((400, 3)).astype(np.float32)
TABLE = pd.DataFrame(NUMBERS, columns=["a", "b", "c"])
RECORDS = TABLE.to_dict("records")

WRITERS = {
    "t.csv": lambda path: TABLE.to_csv(path, index=False),
    "t.jsonl": lambda path: path.write_text("\n".join(map(json.dumps, RECORDS))),
    "t.parquet": lambda path: TABLE.to_parquet(path, index=False, row_group_size=50),
    "t.tfrecord": lambda path: path.write_bytes(tfrecord(RECORDS)),
    "rows.npy": lambda path: np.save(path, NUMBERS),
    "columns.npy": lambda path: np.save(path, np.asfortranarray(NUMBERS)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_shards_hold_every_row_once_and_in_order(tmp_path, monkeypatch, name):
    WRITERS[name](path := tmp_path / name)
    monkeypatch.setattr(formats, "SHARD_BYTES", path.stat().st_size // 4)
    monkeypatch.setattr(delimited, "SCANNED_BYTES", 1000)
    monkeypatch.setattr(limits, "BATCH_ROWS", 30)
    assert len(readers.training_shards(options(path), describe(path))) == 4
    found = np.column_stack(list(training_rows(path).tensors.values()))
    np.testing.assert_array_equal(found, NUMBERS)


@given(st.integers(0, 50), st.integers(1, 1000), st.integers(1, 100))
def test_spans_are_even(start, length, most):
    spans = even_spans(start, start + length, most)
    sizes = [stop - first for first, stop in spans]
    assert [row for span in spans for row in range(*span)] == list(range(start, start + length))
    assert max(sizes) <= min(most, min(sizes) + 1)


@pytest.mark.parametrize("block", [7, 40, 100, 1000])
@pytest.mark.parametrize(
    "written", [['"a\nb"', '"c,""d""\n"'], ['5" disk', "plain"], ['5" disk', '"a\nb"', '"\nc"']]
)
def test_blocks_may_end_among_quotes(tmp_path, monkeypatch, block, written):
    text = "size,note\n" + "".join(f"{n},{written[n % len(written)]}\n" for n in range(60))
    (tmp_path / "t.csv").write_text(text)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block)
    monkeypatch.setattr(delimited, "BLOCK_BYTES_PER_COLUMN", 0)
    frames = formats.frames(tmp_path / "t.csv", ReadHints(), None)
    notes = [note for frame in frames for note in frame.columns["note"].to_pylist()]
    assert notes == pd.read_csv(io.StringIO(text))["note"].tolist()


def test_an_array_that_shrinks_while_it_is_read_is_refused(tmp_path, monkeypatch):
    np.save(path := tmp_path / "t.npy", np.tile(NUMBERS, (40, 1)))
    monkeypatch.setattr(limits, "BATCH_ROWS", 2000)
    [shard] = readers.training_shards(options(path), describe(path))
    batches = readers.read_training_shard(shard, options(path), describe(path))
    next(batches)
    np.save(path, NUMBERS)
    with pytest.raises(InputError, match=r"Cannot read .*t\.npy"):
        list(batches)


def test_a_gzipped_array_without_its_checksum_is_refused(tmp_path):
    np.save(file := io.BytesIO(), NUMBERS)
    (tmp_path / "t.npy.gz").write_bytes(gzip.compress(file.getvalue())[:-4])
    with pytest.raises(InputError, match=r"Cannot read .*t\.npy\.gz"):
        describe(tmp_path / "t.npy.gz")


def test_only_the_next_item_is_made_while_one_is_in_use():
    made, second = [], threading.Event()

    def items():
        for number in range(4):
            made.append(number)
            if number == 1:
                second.set()
            yield number

    reading = prefetch(items())
    assert (next(reading), second.wait(60), made) == (0, True, [0, 1])
    assert list(reading) == [1, 2, 3]


def test_an_error_comes_after_the_items_before_it():
    reading = prefetch(1 // number for number in (1, 1, 0))
    assert [next(reading), next(reading)] == [1, 1]
    with pytest.raises(ZeroDivisionError):
        next(reading)


def test_a_format_that_cannot_be_cut_is_one_shard(tmp_path, monkeypatch):
    TABLE.to_feather(tmp_path / "t.feather")
    np.savez(tmp_path / "t.npz", X=NUMBERS)
    monkeypatch.setattr(formats, "SHARD_BYTES", 1000)
    for path in tmp_path.iterdir():
        assert len(readers.training_shards(options(path), describe(path))) == 1
        assert len(training_rows(path)) == len(NUMBERS)
