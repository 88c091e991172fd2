"""The commands that use a model."""

import json

import numpy as np
import pandas as pd
import pytest

from diabolo.serving import Client
from support.commands import invoke, invoke_without_tensorflow
from support.serving import push, toy_codes, toy_rows

ROWS = toy_rows(2500)


@pytest.fixture
def run(workspace, monkeypatch):
    """Runs a command in the workspace's parent, where `rows.csv` lies."""
    monkeypatch.chdir(workspace.parent)
    ROWS.to_csv("rows.csv", index=False)

    def run(line):
        done = invoke(*line.split(), "-w", workspace)
        assert done.status == 0, done.stderr
        return done

    return run


def test_each_command_writes_its_columns(run, server, tmp_path):
    def table(line):
        done = run(f"{line} -o out.csv --server {server.address} --json")
        assert json.loads(done.stdout)["rows"] == len(ROWS)
        return pd.read_csv(tmp_path / "out.csv", dtype={"hash": str})

    codes = table("encode rows.csv")
    assert codes.pop("key").equals(ROWS["key"])
    assert list(codes) == ["code_0", "code_1"]
    np.testing.assert_allclose(codes, toy_codes(ROWS, 1), rtol=1e-6)
    with Client(server.address) as client:
        assert list(table("hash rows.csv")["hash"]) == [bytes(h).hex() for h in client.hash(ROWS)]
    verdict = ["score", "p_value", "is_anomaly", "reason_1", "reason_2", "reason_3"]
    evidence = [f"{side}_{rank}" for rank in (1, 2, 3) for side in ("actual", "expected")]
    assert list(table("score rows.csv")) == ["key", *verdict, *evidence, "note"]
    assert list(table("impute rows.csv")) == list(ROWS)
    assert list(table("reconstruct rows.csv")) == list(ROWS)
    assert list(table(f"sample -n {len(ROWS)}")) == list(ROWS)[1:]


@pytest.mark.parametrize("how", ["", "--beam=--direct_num_workers=1"])
def test_impute_changes_only_the_holes(run, tmp_path, how):
    lines = ["wing,extra,key,Body Mass,colour", "{},=1+1,007,1.50,red", '1e0,"a,b",008,{},{}', ""]
    (tmp_path / "holes.csv").write_text("\n".join(lines).format("NA", "", ""))
    run(f"impute holes.csv -o full.csv {how}")
    written = tmp_path / ("full.csv/part-000000.csv" if how else "full.csv")
    assert written.read_text("utf-8") == "\n".join(lines).format(3, 0.1, "grün")


def test_a_beam_job_writes_shards_in_order(run, tmp_path):
    (tmp_path / "parts").mkdir()
    for part in range(5):
        ROWS[part * 500 :][:500].to_csv(tmp_path / f"parts/{part}.csv", index=False)
    done = run("encode parts -o codes.parquet --beam=--direct_num_workers=2 --json")
    assert (json.loads(done.stdout)["rows"], done.stderr) == (len(ROWS), "")
    assert len(list((tmp_path / "codes.parquet").iterdir())) == 5
    codes = pd.read_parquet(tmp_path / "codes.parquet")
    assert codes.pop("key").tolist() == ROWS["key"].tolist()
    np.testing.assert_array_equal(codes, toy_codes(ROWS, 1))


def test_index_and_search(run, tmp_path):
    ROWS.head(40).to_csv(tmp_path / "few.csv", index=False)
    assert json.loads(run("index few.csv --json").stdout)["rows"] == 40
    run("search --duplicates -k 50 -o near.npy")
    near = np.load(tmp_path / "near.npy")
    assert (near.dtype, near.shape, set(near[:, -1])) == (np.int64, (40, 50), {-1})
    run("search few.csv -k 2 -o matches.parquet")
    matches = pd.read_parquet(tmp_path / "matches.parquet")
    assert list(matches) == ["key", "query", "rank", "match", "distance", "match_key"]
    assert (len(matches), set(matches["distance"][::2])) == (2 * 40, {0})


CAUSES = {
    "encode rows.csv -o out.csv --name other": "no model named 'other'",
    "encode rows.csv -o out.txt": ".parquet",
    "score narrow.csv -o out.csv": "wing",
    "score narrow.csv -o out.csv --beam=--direct_num_workers=1": "wing",
    "score rows.csv -o narrow.csv --beam=--direct_num_workers=1": "not a folder of shards",
    "reconstruct rows.csv -o link.csv": "would overwrite the input",
    "encode *.csv -o narrow.csv": "would overwrite the input",
    "search rows.csv -o diabolo-workspace/indexes/model/1/codes.npy": "workspace's own files",
    "sample -o diabolo-workspace/serving/model/1/assets.extra/rows.npy": "workspace's own files",
    "search rows.csv -o out.csv": "diabolo index",
    "search rows.csv -o out.npy --radius 1": "Give -k",
    "search rows.csv -o out.csv -k 0": "k must be from 1",
    "serve --batching_parameters_file rows.csv": "needs --enable_batching",
    "serve -w empty": "diabolo run",
}


@pytest.fixture(scope="module")
def refusals(saved, tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusals")
    push(saved.toys[1], folder / "diabolo-workspace/serving/model", 1)
    ROWS.to_csv(folder / "rows.csv", index=False)
    ROWS.drop(columns="wing").to_csv(folder / "narrow.csv", index=False)
    (folder / "link.csv").symlink_to("rows.csv")
    before = set(folder.iterdir())
    done = invoke_without_tensorflow(CAUSES, folder)
    assert set(folder.iterdir()) == before
    return done


@pytest.mark.parametrize("line", CAUSES)
def test_a_mistake_is_refused_before_tensorflow_loads(refusals, line):
    assert refusals[line].status == 2
    assert CAUSES[line] in refusals[line].stderr
