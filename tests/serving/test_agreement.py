"""Every way of asking a model that the real pipeline pushed gives the same numbers."""

import json
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from diabolo.serving import Client, load
from support.runs import SENTINEL, diabolo

EXAMPLES = Path(__file__).parents[2] / "examples" / "clients"


def agree(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-5)


def output_of(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    command = [program, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def rows(table_run):
    rows = pd.read_csv(table_run.data).head(100)
    assert (rows["sensor"] == SENTINEL).any()
    return rows


@pytest.fixture(scope="module")
def instances(rows):
    """The rows as the raw tensors that a client without this package sends, in JSON."""
    raw = rows.drop(columns=["id", "label"]).rename(columns={"Body Mass (g)": "body_mass_g_"})
    raw["island"] = raw["island"].fillna("")
    raw["seen"] = (pd.to_datetime(raw["seen"]) - pd.Timestamp(0)).dt.total_seconds()
    return json.dumps(raw.to_dict("records"))


@pytest.fixture(scope="module")
def model(table_run):
    with load(table_run.workspace) as model:
        yield model


def test_the_command(table_run, model, rows, tmp_path):
    done = diabolo("encode", table_run.data, "-o", tmp_path / "a.npy", "-w", table_run.workspace)
    assert (done.returncode, done.stderr) == (0, "")
    agree(np.load(tmp_path / "a.npy")[:100], model.encode(rows))


def test_the_client(table_server, model, rows):
    with Client(table_server.address) as client:
        agree(client.encode(rows), model.encode(rows))
        np.testing.assert_array_equal(client.hash(rows), model.hash(rows))
        codes = model.encode(rows)
        for method, data in [("score", rows), ("reconstruct", rows), ("decode", codes)]:
            got, expected = getattr(client, method)(data), getattr(model, method)(data)
            pd.testing.assert_frame_equal(got, expected, rtol=1e-5, atol=1e-5)


def test_the_stock_stubs(table_server, model, rows, instances, capsys):
    example = runpy.run_path(str(EXAMPLES / "stock_client.py"))
    example["main"](table_server.address, json.loads(instances))
    answer = json.loads(capsys.readouterr().out)
    agree(answer["code"], model.encode(rows))
    assert answer["hash"] == model.hash(rows).tolist()


def test_curl(table_server, model, rows, instances):
    output_of("curl", "--version")
    answer = output_of("sh", EXAMPLES / "curl.sh", table_server.ready["rest"], instances)
    agree(json.loads(answer)["predictions"], model.encode(rows))


def test_go(table_server, model, rows, instances):
    lines = output_of("go", "run", EXAMPLES / "client.go", table_server.ready["rest"], instances)
    agree([float(line.split()[0]) for line in lines.splitlines()], model.score(rows)["score"])


def test_grpcurl(table_server, model):
    code = {"dtype": "DT_FLOAT", "tensor_shape": {"dim": [{"size": 1}, {"size": 3}]}}
    request = {
        "model_spec": {"name": "model", "signature_name": "decode"},
        "inputs": {"code": {**code, "float_val": [0.5, 0, -1]}},
    }
    method = "tensorflow.serving.PredictionService/Predict"
    text = output_of(
        "grpcurl", "-plaintext", "-d", json.dumps(request), table_server.address, method
    )
    agree(json.loads(text)["outputs"]["depth"]["float_val"], model.decode([[0.5, 0, -1]])["depth"])


def test_a_hash_of_12_bits_leaves_the_other_4_zero(table_run, model):
    bits = np.unpackbits(model.hash(table_run.data), axis=1, bitorder="little")
    assert bits.any(axis=0).tolist() == [True] * 12 + [False] * 4


def test_the_export_refuses_a_shape_that_would_broadcast(table_server, instances):
    columns = pd.DataFrame(json.loads(instances)).to_dict("list") | {"depth": [0.5]}
    body = {"signature_name": "encode", "inputs": columns}
    status, answer = table_server.http("/v1/models/model:predict", body)
    assert status == 400
    assert "depth" in answer
