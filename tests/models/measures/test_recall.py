import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors

from diabolo.models.measures.recall import SearchTask
from support.models import normal


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 300), st.integers(11, 60), st.integers(0, 100))
def test_recall_is_the_overlap_of_scikit_learns_neighbours(queries, base, seed):
    rows = normal(queries + base, 5, seed=seed)
    search = SearchTask.of(rows[:queries], rows[queries:])
    true, found = (NearestNeighbors().fit(x).kneighbors(None, 10)[1] for x in (rows, rows[:, :3]))
    overlaps = [len({*one} & {*other}) / 10 for one, other in zip(true, found, strict=True)]
    np.testing.assert_allclose(search.recalls(rows[:, :3]), overlaps[:queries], atol=0.1)
    assert search.recalls(rows[:, :3]).mean() == pytest.approx(
        np.mean(overlaps[:queries]), abs=0.01
    )


def test_any_of_the_rows_that_tie_will_do():
    rows = np.repeat(normal(3, 4), 30, axis=0)
    assert (SearchTask.of(rows).recalls(rows + normal(90, 4) / 100) == 1).all()


def test_one_hash_for_all_rows_finds_no_more_than_chance():
    search = SearchTask.of(normal(100, 4), normal(900, 4, seed=1))
    assert search.hash_recalls(np.zeros((1000, 2), np.uint8)).mean() < 0.03


@pytest.mark.parametrize("count", [1, 2, 5])
def test_fewer_rows_than_neighbours_are_all_found(count):
    rows = normal(count, 3)
    assert (SearchTask.of(rows).recalls(rows[::-1]) == 1).all()
