import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from diabolo.components.artifacts.overlaps import with_overlaps, without_overlaps

CELLS = np.where(np.arange(200) % 7, np.arange(200), np.nan).astype(np.float32)


@given(st.lists(st.integers(0, 40), min_size=1), st.integers(1, 3))
def test_any_windows_come_back(starts, shift):
    rows = CELLS[shift * np.array(starts)[:, None] + np.arange(6)]
    np.testing.assert_array_equal(with_overlaps(*without_overlaps(rows, shift), 6), rows)


def test_windows_that_follow_one_another_take_no_more_room_than_their_steps():
    cells, _ = without_overlaps(CELLS[np.arange(0, 101, 2)[:, None] + np.arange(100)], 2)
    np.testing.assert_array_equal(cells, CELLS)
