import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo.serving.search.progress import silent
from diabolo.serving.search.store.rows import Rows
from diabolo.serving.search.store.segment import NewRows, Segment, write_segment

ROW = st.tuples(st.integers(0, 15), st.integers(1, 300), st.booleans())
"""Its hash, how far its number is from the last row's, and whether it is removed."""


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    parts=st.lists(st.lists(ROW, min_size=1, max_size=30), min_size=1, max_size=4),
    k=st.none() | st.integers(1, 8),
    radius=st.integers(0, 4),
)
def test_segments_answer_as_one_table_would(tmp_path_factory, parts, k, radius):
    folder, segments, removed, table, last = tmp_path_factory.mktemp("rows"), [], [], [], 0
    for part in parts:
        hashes, gaps, is_removed = map(np.array, zip(*part, strict=True))
        numbers = last + gaps.cumsum()
        new = NewRows(numbers, np.uint8(hashes)[:, None], np.uint64(numbers), {})
        record = write_segment(folder, [new], 0, silent)
        segments.append(Segment(folder / record.name, record))
        assert segments[-1].places(np.arange(40_000)).tolist() == list(range(len(part)))
        removed.append(np.flatnonzero(is_removed))
        table += zip(hashes[~is_removed].tolist(), numbers[~is_removed].tolist(), strict=True)
        last = numbers[-1]

    rows = Rows(segments, removed, bits=4)
    found = rows.search(np.arange(16, dtype=np.uint8)[:, None], k, radius, exact=False)
    assert list(zip(found.query, found.distance, rows.numbers(found.match), strict=True)) == [
        (query, bits, number)
        for query in range(16)
        for bits, number in sorted(((own ^ query).bit_count(), at) for own, at in table)[:k]
        if bits <= radius
    ]
