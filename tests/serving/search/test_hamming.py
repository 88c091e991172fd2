import numpy as np
import pytest

from diabolo.serving.search.hamming import HammingIndex


@pytest.mark.parametrize("bits", [1, 12, 64, 65, 256, 1024])
@pytest.mark.parametrize(
    ("k", "near"), [(1, False), (7, False), (999, False), (7, True), (None, True)]
)
def test_search_equals_a_brute_force_count(bits, k, near):
    generator = np.random.default_rng(bits)
    rows, queries = generator.random((500, bits)) < 0.5, generator.random((20, bits)) < 0.5
    distances = (queries[:, None] != rows).sum(axis=2)
    radius = int(np.quantile(distances, 0.01)) if near else None
    expected = [
        (query, match, counts[match])
        for query, counts in enumerate(distances)
        for match in np.argsort(counts, kind="stable")[:k]
        if radius is None or counts[match] <= radius
    ]

    index = HammingIndex(np.packbits(rows, axis=1, bitorder="little"))
    found = index.search(np.packbits(queries, axis=1, bitorder="little"), k, radius)
    assert list(zip(*found, strict=True)) == expected
