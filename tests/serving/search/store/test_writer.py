import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from diabolo.schemas.errors import InputError
from diabolo.serving import Index
from support.search import COLUMNS, bits_of, decoded, vector_rows
from support.serving import push, toy_rows

QUERIES = vector_rows(4, seed=99)


def everything(index):
    """The id of each row that can be found, by its number."""
    found = index.search(QUERIES[:1], radius=64)
    return dict(sorted(zip(found["match"], found.get("match_key", found["match"]), strict=True)))


@pytest.mark.parametrize("seed", range(2))
def test_any_changes_give_the_answers_of_a_plain_table(hashing, seed):
    generator = np.random.default_rng(seed)
    table, next_row = vector_rows(60), 60
    index = Index.build(table, hashing)
    for turn in range(1, 25):
        if generator.random() < 0.6 or not len(table):
            new = vector_rows(generator.integers(1, 20), turn, start=generator.integers(150))
            new.index += next_row
            is_replaced, next_row = table["key"].isin(new["key"]), next_row + len(new)
            assert index.add(new)[1:3] == (len(new), is_replaced.sum())
            table = pd.concat([table[~is_replaced], new])
        else:
            gone = table.sample(generator.integers(1, 12), replace=True, random_state=turn)
            assert index.remove(gone["key"]).removed == gone["key"].nunique()
            table = table.drop(gone.index)

        assert everything(index) == table["key"].to_dict()
        bits = (bits_of(QUERIES)[:, None] != bits_of(table)).sum(axis=2)
        gaps = np.linalg.norm(QUERIES[COLUMNS].values[:, None] - decoded(bits_of(table)), axis=2)
        for rerank, distances in [(False, bits), (True, gaps)]:
            expected = table.index.values[distances.argsort(kind="stable")[:, :3]].ravel()
            assert index.search(QUERIES, 3, rerank=rerank)["match"].tolist() == expected.tolist()
        assert len(index.record.segments) <= 1 + np.log2(len(table))
    assert len(list(hashing.glob("indexes/model/1/rows-*"))) == len(index.record.segments)


def test_real_valued_codes_come_through_merges(workspace):
    rows = toy_rows(90)
    whole = Index.build(rows, workspace).search(rows[:5], rerank=True)
    index = Index.build(rows[:30], workspace)
    index.add(rows[30:80])
    index.add(rows[80:])
    assert index.search(rows[:5], rerank=True).equals(whole)


def test_a_search_gets_past_any_number_of_removed_rows(hashing):
    copies = QUERIES.iloc[[0] * 100].assign(key="copy")
    index = Index.build(pd.concat([copies, vector_rows(500)]), hashing)
    assert index.remove("copy").removed == 100
    assert index.record.segments[0].removed == 100
    assert (index.search(QUERIES, 2)["match"] >= 100).sum() == 8


def test_a_small_change_rewrites_none_of_the_rest(hashing):
    def files():
        return {(path, path.stat().st_mtime_ns) for path in hashing.glob("indexes/*/*/rows-*/*")}

    index, before = Index.build(vector_rows(1000), hashing), files()
    index.add(vector_rows(5, start=998))
    index.remove(["k0"])
    assert before < files()


def test_numbers_are_not_given_again_even_by_an_empty_index(hashing):
    rows = vector_rows(5).drop(columns="key")
    index = Index.build(rows, hashing)
    assert index.remove([4, 2, 77, "x"])[1:4] == (0, 2, ("77", "x"))
    assert list(everything(index)) == [0, 1, 3]
    index.remove("0,1,3")
    assert index.search(rows, rerank=True).empty
    assert index.duplicates().empty
    index.add(rows[:2])
    assert list(everything(Index(hashing))) == [5, 6]


def test_ids_are_the_same_as_numbers_and_as_text(hashing):
    index = Index.build(vector_rows(30).assign(key=np.arange(30)), hashing)
    assert index.add(vector_rows(4).assign(key=["7", "007", "", ""])).removed == 1
    assert index.add(vector_rows(1).assign(key=[""])).removed == 0
    assert index.remove([7, "8", 2**70]).removed == 2
    assert set(everything(index).values()) == {*map(str, range(30)), "007", ""} - {"7", "8"}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("ids.txt", lambda path, rows: path.write_text("k1\r\n\nk3\n")),
        ("bare.csv", lambda path, rows: path.write_text("k1\nk3\n")),
        ("ids.csv", lambda path, rows: rows.to_csv(path)),
        ("ids.parquet", lambda path, rows: rows.to_parquet(path)),
        ("ids.npy", lambda path, rows: np.save(path, rows["key"].to_numpy(str))),
    ],
)
def test_ids_may_come_in_a_file(hashing, name, write):
    write(hashing / name, vector_rows(5).iloc[[1, 3]])
    index = Index.build(vector_rows(5), hashing)
    assert index.remove(str(hashing / name)).unknown == ()
    assert list(everything(index)) == [0, 2, 4]


def test_a_mistake_changes_nothing(hashing):
    index = Index.build(vector_rows(5), hashing)
    before = set(hashing.rglob("*"))
    with pytest.raises(InputError, match="named by 'key', and these by no column"):
        index.add(vector_rows(2).drop(columns="key"))
    with pytest.raises(InputError, match="no rows"):
        index.add(vector_rows(0))
    with pytest.raises(InputError, match=r"No row of the index has the key .typo\.csv"):
        index.remove("typo.csv")
    assert set(hashing.rglob("*")) == before


def test_added_rows_are_hashed_by_the_indexs_own_model(workspace, saved):
    index = Index.build(toy_rows(20)[:10], workspace)
    push(saved.toys[2], workspace / "serving/model", 2)
    index.add(toy_rows(20)[10:])
    assert set(index.search(toy_rows(20), 1, rerank=True)["code_distance"]) == {0}


def test_a_reader_outlives_the_index_that_it_opened(hashing):
    Index.build(vector_rows(5), hashing)
    reader = Index(hashing)  # It has not loaded its model yet.
    Index.build(vector_rows(3, start=50), hashing)
    assert list(everything(reader).values()) == ["k0", "k1", "k2", "k3", "k4"]
    reader.refresh()
    assert list(everything(reader).values()) == ["k50", "k51", "k52"]
    reader.add(vector_rows(1))
    assert os.listdir(hashing / "indexes/model") == ["2"]


def test_writers_take_turns_and_readers_see_whole_changes(hashing):
    def write(first):
        index = Index(hashing)
        for start in range(first, first + 50, 5):
            index.add(vector_rows(5, start=start))

    Index.build(vector_rows(5), hashing)
    with ThreadPoolExecutor() as threads:
        writers = [threads.submit(write, first) for first in (5, 55)]
        while not all(writer.done() for writer in writers):
            assert Index(hashing).record.rows % 5 == 0
        for writer in writers:
            writer.result()
    rows = everything(Index(hashing))
    assert (list(rows), len(set(rows.values()))) == (list(range(105)), 105)


KILLED_AT_EACH_STEP = """
import itertools, os, shutil, signal, sys
from diabolo.serving import Index

for step in itertools.count():
    shutil.copytree(sys.argv[1], copy := f"{sys.argv[1]}-{step}")
    if not (child := os.fork()):
        index, count = Index(copy), itertools.count()
        def die(event, arguments):
            writes = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
            if (writes or event == "open" and "w" in str(arguments[1])) and next(count) == step:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(die)
        index.remove(["k0", "k1", "k2", "k3"])
        os._exit(0)
    if (status := os.waitpid(child, 0)[1]) != signal.SIGKILL:
        sys.exit(status)
"""


def test_a_kill_at_any_step_leaves_the_old_index_or_the_new(hashing):
    shutil.rmtree(hashing / "serving/notes")
    index = Index.build(vector_rows(40), hashing)
    index.add(vector_rows(19, start=40))  # The removal makes the two segments merge.
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP, hashing], check=True, timeout=120)
    seen = []
    for copy in hashing.parent.glob("hashing-*"):
        survivor = Index(copy)
        seen.append(survivor.record.rows)
        assert survivor.remove([f"k{number}" for number in range(1, 59)]).record.rows in (0, 1)
        assert len(list(copy.glob("indexes/model/1/rows-*"))) == len(survivor.record.segments)
    assert set(seen) == {59, 55}
    assert min(map(seen.count, seen)) > 3


def test_an_index_of_format_1_says_why_it_cannot_be_changed(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[3] / "stored/0.3.0.tar.xz", tmp_path)
    index = Index(tmp_path / "workspace")
    with pytest.raises(InputError, match=r"format 1.*Make it again"):
        index.add(tmp_path / "table.csv")
    with pytest.raises(InputError, match=r"format 1.*Make it again"):
        index.remove(["r1"])
