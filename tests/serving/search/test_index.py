import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from diabolo.schemas.errors import InputError
from diabolo.serving import EmptyQueryWarning, Index, load
from diabolo.serving.search import matches, reranking
from support.search import COLUMNS, bits_of, decoded, text_rows, vector_rows
from support.serving import push, save_toy, toy_codes, toy_rows

ROWS, QUERIES = toy_rows(90), toy_rows(11, seed=1)


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(matches, "PAIRS_PER_STEP", 200)


@pytest.mark.parametrize("bits", [1, 12, 65])
def test_matches_equal_a_brute_force_count_at_any_width(saved, tmp_path, bits):
    save_toy(tmp_path / "serving/model/1", saved.dataset, 1, bits)
    with load(tmp_path) as model:
        distances = np.unpackbits(model.hash(QUERIES)[:, None] ^ model.hash(ROWS), axis=2).sum(2)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :3]

    index = Index.build(ROWS, tmp_path)
    assert index.search(QUERIES, 3).to_dict("records") == [
        {
            "key": f"row {query}",
            "query": query,
            "rank": rank,
            "match": match,
            "distance": distances[query, match],
            "match_key": f"row {match}",
        }
        for query, matches in enumerate(nearest)
        for rank, match in enumerate(matches, start=1)
    ]
    within = index.search(QUERIES, radius=1)
    assert (
        sorted(within[["query", "match"]].values.tolist()) == np.argwhere(distances <= 1).tolist()
    )


def test_reranking_orders_by_the_real_valued_codes(workspace):
    gaps = np.linalg.norm(toy_codes(QUERIES, 1)[:, None] - toy_codes(ROWS, 1), axis=2)
    found = Index.build(ROWS, workspace).search(QUERIES, 4, rerank=True)
    assert found["match"].tolist() == gaps.argsort(axis=1)[:, :4].ravel().tolist()
    np.testing.assert_allclose(found["code_distance"], np.sort(gaps)[:, :4].ravel(), rtol=1e-6)


@pytest.mark.parametrize("held_bytes", [2**20, 0], ids=["every row", "a shortlist"])
def test_reranking_compares_the_query_with_the_decoded_rows(hashing, monkeypatch, held_bytes):
    monkeypatch.setattr(reranking, "MAX_DECODED_BYTES", held_bytes)
    monkeypatch.setattr(reranking, "MIN_SHORTLIST", 5)
    monkeypatch.setattr(reranking, "SHORTLIST_PER_MATCH", 1)
    rows, queries = vector_rows(300), vector_rows(20, seed=1)
    gaps = cdist(queries[COLUMNS], decoded(bits_of(rows)))
    bits = (bits_of(queries)[:, None] != bits_of(rows)).sum(axis=2)
    if not held_bytes:
        np.put_along_axis(gaps, bits.argsort(kind="stable")[:, 5:], np.inf, axis=1)

    found = Index.build(rows, hashing).search(queries, 3, rerank=True)
    assert found["match"].tolist() == gaps.argsort()[:, :3].ravel().tolist()
    np.testing.assert_allclose(found["code_distance"], np.sort(gaps)[:, :3].ravel(), rtol=1e-5)
    assert found["distance"].tolist() == bits[found["query"], found["match"]].tolist()


def test_a_binary_code_is_stored_as_a_hash_a_digest_and_an_id(hashing):
    rows = vector_rows(5000).assign(key=np.arange(5000))
    Index.build(rows, hashing)
    stored = sum(file.stat().st_size for file in hashing.glob("indexes/model/1/rows-*/*"))
    assert 0 < stored - len(rows) * (8 + 8 + 8) < 1000


@pytest.mark.parametrize("rerank", [False, True])
def test_a_query_with_nothing_to_search_by_gets_a_warning_and_no_match(hashing, rerank):
    queries = vector_rows(60)
    queries.loc[[1, 59], COLUMNS] = np.nan
    with pytest.warns(EmptyQueryWarning, match="2 of the queries") as caught:
        found = Index.build(vector_rows(60), hashing).search(queries, 4, rerank=rerank)
    assert caught.pop(EmptyQueryWarning).message.queries == [1, 59]
    assert set(found["query"]) == set(range(60)) - {1, 59}
    assert found["key"].tolist() == [f"k{query}" for query in found["query"]]


def test_words_are_searched_for_only_where_that_makes_sense(hashing):
    notes = Index.build(text_rows(), hashing, "notes")
    found = notes.search(text="snow and gold", k=1)
    assert found["match_key"].tolist() == ["gold+snow"]
    assert "code_distance" in found
    with pytest.raises(InputError, match="knows no word of 'xyzzy'"):
        notes.search(text="xyzzy")
    with pytest.raises(InputError, match="cannot search by words"):
        Index.build(vector_rows(5), hashing).search(text="gold")


def test_an_id_named_like_a_column_of_the_matches_is_kept(saved, tmp_path):
    save_toy(tmp_path / "serving/model/1", saved.dataset.updated(id="rank"), 1)
    rows = ROWS.rename(columns={"key": "rank"})
    found = Index.build(rows, tmp_path).search(rows.head(2), 1)
    assert (found["rank_2"].tolist(), found["rank"].tolist()) == (["row 0", "row 1"], [1, 1])


def test_an_index_keeps_its_model_through_pushes_cleaning_and_moving(workspace, saved, tmp_path):
    before = Index.build(ROWS, workspace).search(QUERIES)
    push(saved.toys[2], workspace / "serving/model", 2)
    shutil.rmtree(workspace / "serving/model/1")
    moved = workspace.rename(tmp_path / "moved")
    assert Index(moved).search(QUERIES).equals(before)

    rebuilt = Index.build(ROWS, moved)
    assert (rebuilt.record.version, rebuilt.record.digest) == (2, "scale 2")
    assert not rebuilt.search(QUERIES).equals(before)
    assert [path.name for path in (moved / "indexes/model").iterdir()] == ["2"]


def test_a_failed_build_leaves_the_old_index(workspace):
    Index.build(ROWS, workspace)
    with pytest.raises(InputError, match="no rows"):
        Index.build(ROWS.head(0), workspace)
    assert Index(workspace).record.rows == len(ROWS)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "newer diabolo"),
        ({"format_version": "one"}, "Cannot open"),
        ({"digest": "?"}, "not the one"),
        ({"rows": 1}, "rows"),
    ],
)
def test_an_index_that_cannot_be_trusted_is_refused(workspace, change, cause):
    record = Index.build(ROWS, workspace).record.model_dump()
    (workspace / "indexes/model/1/index.json").write_text(json.dumps(record | change))
    with pytest.raises(InputError, match=cause):
        Index(workspace)


@pytest.mark.parametrize("file", ["hashes.npy", "digests.npy", "codes.npy", "keys.arrow"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"")])
def test_an_index_that_lacks_a_file_is_refused(workspace, file, damage):
    Index.build(ROWS.head(3), workspace)
    damage(next(workspace.glob(f"indexes/model/1/*/{file}")))
    with pytest.raises(InputError, match=r"Cannot open.*`diabolo index`"):
        Index(workspace)


def test_an_index_of_format_1_is_still_reranked_by_its_codes(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "stored/0.2.0.tar.xz", tmp_path)
    codes = pd.read_csv(tmp_path / "codes.csv", index_col="id")
    index, gaps = Index(tmp_path / "workspace"), cdist(codes, codes)
    for found in (index.search(tmp_path / "table.csv", rerank=True), index.duplicates()):
        assert list(found) == [
            "id",
            "query",
            "rank",
            "match",
            "distance",
            "code_distance",
            "match_id",
        ]
        assert len(found) > 1000
        expected = gaps[found["query"], found["match"]]
        np.testing.assert_allclose(found["code_distance"], expected, atol=1e-4)
