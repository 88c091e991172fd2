"""Search through `diabolo serve`, by each kind of client."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

from diabolo.schemas.errors import InputError
from diabolo.schemas.serving_options import SearchOptions
from diabolo.serving import Client, EmptyQueryWarning, Index, client
from diabolo.serving.messages import PREDICT_METHOD
from support.commands import invoke
from support.search import COLUMNS, text_rows, vector_rows
from support.serving import Server, push, toy_rows

ROWS, QUERIES = vector_rows(1100), vector_rows(7, seed=1)
TENSORS = {name: QUERIES[name].to_numpy() for name in COLUMNS}
INPUTS = {name: cells.tolist() for name, cells in TENSORS.items()}


@pytest.fixture(scope="module")
def serve(server):
    def indexed(name, version, rows):
        push(version, server.bases / name, 1)
        server.await_version(name, 1)
        return Index.build(rows, server.bases.parent, name)

    return indexed


@pytest.fixture(scope="module")
def vectors(serve, hashers):
    return serve("vectors", hashers.vectors, ROWS)


@pytest.fixture(scope="module")
def notes(serve, hashers):
    return serve("notes", hashers.texts, text_rows())


@pytest.mark.parametrize("options", [{}, {"k": 3, "rerank": True}, {"radius": 9}, {"radius": 0}])
def test_the_client_gives_what_the_index_gives(server, vectors, options, monkeypatch):
    monkeypatch.setattr(client, "QUERIES_PER_REQUEST", 3)
    with Client(server.address, "vectors", label="ignored") as remote:
        found = remote.search(QUERIES, **options)
    pd.testing.assert_frame_equal(found, vectors.search(QUERIES, **options))


def test_rest_and_the_stock_stubs_give_the_same(server, vectors):
    expected = vectors.search(QUERIES, 2, rerank=True).drop(columns="key")
    options = {"search.k": 2, "search.rerank": True}
    outputs = server.predict("vectors", "search", **TENSORS, **options).outputs
    assert tf.make_ndarray(outputs["match"]).tolist() == expected["match"].tolist()

    body = {"instances": QUERIES[COLUMNS].to_dict("records"), "k": 2, "rerank": True}
    matches = json.loads(server.http("/v1/models/vectors:search", body)[1])["matches"]
    assert matches == [
        own.drop(columns="query").to_dict("records") for _, own in expected.groupby("query")
    ]


def test_words_are_searched_for_by_every_client(server, notes):
    with Client(server.address, "notes") as remote:
        assert remote.search(text="tin, oil")["match_key"][0] == "oil+tin"
        with pytest.raises(InputError, match="knows no word"):
            remote.search(text="xyzzy")
        with pytest.warns(EmptyQueryWarning):
            assert set(remote.search({"note": ["xyzzy", "oil"]})["query"]) == {1}

    def rest(**body):
        return json.loads(server.http("/v1/models/notes:search", body)[1])

    assert rest(text="tin, oil")["matches"][0][0]["match_key"] == "oil+tin"
    assert "knows no word" in rest(text="xyzzy")["error"]
    assert rest(instances=["xyzzy"]) == {"matches": [None]}
    line = ["search", "--text", "tin, oil", "--name", "notes"]
    local = invoke(*line, "-w", server.bases.parent).stdout
    assert invoke(*line, "--server", server.address).stdout == local


def test_changes_are_seen_by_the_next_request(server, serve, saved):
    rows = toy_rows(30)
    index = serve("changing", saved.toys[1], rows[:20])
    with Client(server.address, "changing") as remote:

        def found():
            return set(remote.search(rows[:1], 99)["match_key"])

        assert found() == set(rows["key"][:20])
        index.add(rows[20:])
        index.remove(["row 3"])
        assert found() == set(rows["key"]) - {"row 3"}

        def job(searcher):
            if searcher.record.version == 1:
                push(saved.toys[2], server.bases / "changing", 2)
                Index.build(rows[:2], server.bases.parent, "changing")
            return searcher.record.version, len(searcher.table(rows[:1], None, SearchOptions()))

        assert remote.with_index(job) == (2, 2)
        shutil.rmtree(server.bases.parent / "indexes/changing")
        with pytest.raises(InputError, match=r"no index.*`diabolo index DATA`"):
            found()


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("vectors", {"inputs": INPUTS, "k": 0}, 400, "k must be from 1"),
        ("vectors", {"inputs": INPUTS, "k": "3"}, 400, "one integer"),
        ("vectors", {"inputs": INPUTS, "rerank": 1}, 400, "true or false"),
        ("vectors", {"inputs": INPUTS, "top": 3}, 400, "Unknown key 'top'"),
        ("vectors", {"inputs": INPUTS | {"v0": [1]}}, 400, "one entry for each query"),
        ("vectors", {"inputs": dict.fromkeys(COLUMNS, 1)}, 400, "one entry for each query"),
        ("vectors", {"inputs": {"v0": [1]}}, 400, "Missing named input"),
        ("vectors", {"text": "oil"}, 400, "cannot search by words"),
        ("vectors", {"k": 3}, 400, "exactly one of"),
        ("vectors", {"inputs": dict.fromkeys(COLUMNS, [1] * 999), "k": 1100}, 429, "fewer"),
        ("vectors/versions/9", {"inputs": INPUTS}, 404, "version 1, not 9"),
        ("vectors/labels/old", {"inputs": INPUTS}, 400, "no label"),
        ("assorted", {"inputs": INPUTS}, 404, "no index"),
        ("absent", {"inputs": INPUTS}, 404, "no model"),
    ],
)
def test_a_bad_request_is_told_its_cause(server, vectors, path, body, status, cause):
    answer = server.http(f"/v1/models/{path}:search", body)
    assert (answer[0], cause in answer[1]) == (status, True), answer


@pytest.mark.parametrize("wrong", [{"search.k": [1, 2]}, {"search.top": 1}, {"v0": np.ones(7)}])
def test_a_bad_grpc_request_is_an_invalid_argument(server, vectors, wrong):
    with pytest.raises(grpc.RpcError) as refused:
        server.predict("vectors", "search", **TENSORS | wrong)
    assert refused.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_the_client_splits_a_search_whose_answer_is_too_large(server, serve, hashers, monkeypatch):
    monkeypatch.setattr(client, "QUERIES_PER_REQUEST", 1000)
    serve("numbered", hashers.vectors, ROWS[COLUMNS])
    with Client(server.address, "numbered") as remote:
        found = remote.search(ROWS[COLUMNS][:1000], radius=64)
    assert np.bincount(found["query"]).tolist() == [1100] * 1000


def test_the_client_says_that_stock_tf_serving_cannot_search():
    def refuse(request, context):
        """As TF Serving answers for a signature that the model lacks."""
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, 'Serving signature key "x" not found.')

    _, service, method = PREDICT_METHOD.split("/")
    handlers = {method: grpc.unary_unary_rpc_method_handler(refuse)}
    stock = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(service, handlers)]
    )
    address = f"127.0.0.1:{stock.add_insecure_port('127.0.0.1:0')}"
    stock.start()
    with Client(address) as remote, pytest.raises(InputError, match="Stock TF Serving"):
        remote.search(QUERIES)
    stock.stop(0)


@pytest.mark.slow
def test_search_can_be_turned_off(hashing):
    Index.build(ROWS, hashing)
    with Server("-w", hashing, "--noenable_search") as closed, Client(closed.address) as remote:
        assert closed.http("/v1/models/model:search", {"inputs": INPUTS})[0] == 403
        with pytest.raises(InputError, match="turned off"):
            remote.search(QUERIES)
