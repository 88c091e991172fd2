import numpy as np
import pytest

from diabolo.serving import Index
from diabolo.serving.search.hamming import HammingIndex
from diabolo.serving.search.inverted_lists import InvertedLists, write_lists
from diabolo.serving.search.progress import silent
from diabolo.serving.search.store import segment
from support.search import vector_rows


def hashes_of(count, dimensions, bits=72):
    generator = np.random.default_rng(0)
    points = generator.normal(size=(count, dimensions))
    return np.packbits(points @ generator.normal(size=(dimensions, bits)) > 0, axis=1)


def lists_of(hashes, folder):
    folder.mkdir(exist_ok=True)
    probes = write_lists(folder, hashes, silent)
    return InvertedLists(folder, probes), probes


def test_the_probes_follow_how_hard_the_rows_are(tmp_path):
    needed = []
    for dimensions in (8, 24):
        queries, hashes = np.split(hashes_of(10_300, dimensions), [300])
        lists, probes = lists_of(hashes, tmp_path / str(dimensions))
        tenth = HammingIndex(hashes).search(queries, 10).distance[9::10]
        found = lists.search(queries, 10, None, exact=False)
        assert 0.95 < np.mean(found.distance <= tenth[found.query]) < 1
        needed.append(probes)
    assert 2 * needed[0] < needed[1] < 100


def test_copies_do_not_make_the_search_look_easy(tmp_path):
    hashes = hashes_of(2000, 24)
    assert lists_of(np.repeat(hashes, 12, axis=0), tmp_path)[1] > 10


@pytest.mark.parametrize(("k", "radius"), [(7, None), (7, 12), (None, 12), (9999, None)])
def test_an_exact_search_gives_the_distances_of_a_scan(tmp_path, k, radius):
    hashes = hashes_of(3000, 16)
    lists, _ = lists_of(hashes, tmp_path)
    found = lists.search(hashes[:20], k, radius, exact=True)
    expected = HammingIndex(hashes).search(hashes[:20], k, radius)
    np.testing.assert_array_equal(found.distance, expected.distance)
    np.testing.assert_array_equal(lists[found.match], hashes[found.match])


def test_rows_that_all_have_one_hash_can_be_listed(tmp_path):
    hashes = np.ones((500, 3), np.uint8)
    assert len(lists_of(hashes, tmp_path)[0].search(hashes[:2], 5, None, False).match) == 10


def test_only_a_large_index_gets_lists_and_it_can_be_changed(hashing, monkeypatch):
    monkeypatch.setattr(segment, "MAX_EXACT_ROWS", 2000)
    monkeypatch.setattr(segment, "MIN_LISTED_ROWS", 500)
    rows = vector_rows(3100)
    index = Index.build(rows[:2000], hashing)
    assert [own.probes for own in index.record.segments] == [None]
    index.add(rows[2000:3000])
    index.add(rows[3000:])
    assert [own.probes is None for own in index.record.segments] == [False, True]

    for gone in (rows[:50], rows[50:1000]):  # They are first marked, and then left out.
        index.remove(gone["key"])
        found = index.search(rows[::10], radius=0, rerank=True).query("key == match_key")
        assert found["match"].tolist() == list(range(gone.index[-1] + 1, 3100, 10))
    assert index.record.segments[0].stored == 2000
