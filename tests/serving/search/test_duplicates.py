import time

import numpy as np
import pandas as pd
import pytest

from diabolo.serving import Index
from diabolo.serving.search import matches, near_pairs
from diabolo.serving.search.progress import silent
from support.search import COLUMNS, bits_of, vector_rows
from support.serving import toy_rows


def pairs(found):
    return set(zip(found["query"], found["match"], strict=True))


def test_every_copy_is_found_in_crowded_buckets_and_nothing_else(workspace):
    rows = toy_rows(30_000)  # They share under a hundred hashes.
    found = Index.build(pd.concat([rows, rows[:300]]), workspace).duplicates()
    originals = {(row, 30_000 + row) for row in range(300)}
    assert pairs(found) == originals | {pair[::-1] for pair in originals}
    assert found["exact"].all()
    assert found["group"].tolist() == [*range(300)] * 2


def test_near_copies_follow_exact_ones_in_one_group(hashing, monkeypatch):
    monkeypatch.setattr(matches, "PAIRS_PER_STEP", 50)
    rows = vector_rows(40)
    rows.loc[[7, 20], COLUMNS] = rows.loc[30, COLUMNS].tolist()
    rows.loc[7, "v0"] += 1e-4
    index = Index.build(rows, hashing)
    index.remove(["k0"])
    assert index.duplicates().values.tolist() == [
        [f"k{query}", query, rank, match, 0, exact, 7, f"k{match}"]
        for query, rank, match, exact in [
            (7, 1, 20, False),
            (7, 2, 30, False),
            (20, 1, 30, True),
            (20, 2, 7, False),
            (30, 1, 20, True),
            (30, 2, 7, False),
        ]
    ]
    index.remove(["k7", "k30"])
    assert index.duplicates().empty


def test_a_radius_gives_every_pair_within_it(hashing):
    rows = vector_rows(200)
    bits = (bits_of(rows)[:, None] != bits_of(rows)).sum(axis=2) + 99 * np.eye(200)
    found = Index.build(rows, hashing).duplicates(100, radius=12)
    assert pairs(found) == set(map(tuple, np.argwhere(bits <= 12)))
    assert not found["exact"].any()


def test_many_copies_of_one_row_take_no_quadratic_time(hashing):
    index = Index.build(vector_rows(1).iloc[[0] * 200_000], hashing)
    began = time.process_time()
    found = index.duplicates(k=2)
    assert time.process_time() - began < 10  # All their pairs would take minutes.
    assert (len(found), set(found["group"]), set(found["match"])) == (400_000, {0}, {0, 1, 2})


@pytest.mark.parametrize("bits", [40, 128, 1024])
def test_sorting_finds_the_near_pairs_that_a_scan_would(monkeypatch, bits):
    monkeypatch.setattr(near_pairs, "MAX_EXACT_ROWS", 0)
    generator = np.random.default_rng(0)
    rows = generator.random((2000, bits)) < 0.5
    flips = generator.random((2000, bits)).argsort() < bits // 32
    hashes = np.packbits(np.vstack([rows, rows ^ flips]), axis=1)
    found = near_pairs.near_pairs(hashes, 3, bits // 32, silent)
    assert found.query.tolist() == list(range(4000))
    assert found.match.tolist() == [*range(2000, 4000), *range(2000)]
    assert set(found.distance) == {bits // 32}
