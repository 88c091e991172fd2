import json
import shutil

import numpy as np
import pandas as pd
import pytest

from diabolo.schemas.errors import InputError
from diabolo.serving import Index, load
from diabolo.serving.search import hamming
from support.serving import push, save_toy, toy_codes, toy_rows

ROWS, QUERIES = toy_rows(90), toy_rows(11, seed=1)


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(hamming, "PAIRS_PER_STEP", 20)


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


def test_a_copy_is_its_originals_nearest_duplicate(workspace):
    found = Index.build(pd.concat([ROWS, ROWS.iloc[[5]]]), workspace).duplicates(k=1)
    exact = found[found["code_distance"] == 0]
    assert exact[["query", "match"]].values.tolist() == [[5, 90], [90, 5]]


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
        ({"format_version": 2}, "newer diabolo"),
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
