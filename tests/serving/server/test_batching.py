import grpc
import numpy as np
import pytest
import tensorflow as tf
from grpc import StatusCode

from support.serving import predict_request

ROW = np.ones((1, 4), np.float32)
SLOW = predict_request("assorted", "slow", seconds=np.full(8, 0.5))


def at_once(server, requests):
    return [server.prediction.Predict.future(request, timeout=60) for request in requests]


def test_concurrent_requests_share_batches_and_get_their_own_rows(server):
    codes = [np.full((1 + n % 3, 2), n, np.float32) for n in range(300)]
    before = server.metric("diabolo_batch_rows_count")
    calls = at_once(server, [predict_request("model", "decode", code=code) for code in codes])
    for call, code in zip(calls, codes, strict=True):
        assert list(call.result().outputs["wing"].float_val) == code[:, 1].tolist()
    assert server.metric("diabolo_batch_rows_count") - before < len(codes)


def test_a_bad_request_fails_only_itself(server):
    widths = [2, 2, 3] * 30
    requests = [predict_request("model", "decode", code=np.ones((1, n), "float32")) for n in widths]
    codes = [call.code() for call in at_once(server, requests)]
    assert codes == [StatusCode.OK if n == 2 else StatusCode.INVALID_ARGUMENT for n in widths]


def test_a_model_of_unknown_origin_is_not_batched_unasked(server):
    requests = [predict_request("assorted", "centred", x=n * ROW) for n in range(100)]
    for call in at_once(server, requests):
        assert not tf.make_ndarray(call.result().outputs["y"]).any()


def test_by_default_no_request_is_too_large(server):
    reply = server.predict("model", "decode", code=np.ones((5000, 2), np.float32))
    assert len(reply.outputs["wing"].float_val) == 5000


def test_an_abandoned_request_harms_no_other(server):
    with pytest.raises(grpc.RpcError):
        server.prediction.Predict(SLOW, timeout=0.05)
    assert server.predict("assorted", "slow", seconds=np.zeros(1)).outputs["seconds"].double_val


@pytest.mark.parametrize(
    ("signature", "inputs", "code"),
    [
        ("", {"x": np.ones((8, 4), np.float32)}, StatusCode.OK),
        ("", {"x": np.ones((9, 4), np.float32)}, StatusCode.INVALID_ARGUMENT),
        ("pair", {"a": ROW[0, :1], "b": ROW[0]}, StatusCode.INVALID_ARGUMENT),
        ("float32", {"x": np.float32(1)}, StatusCode.INVALID_ARGUMENT),
        ("with_constant", {"x": ROW}, StatusCode.FAILED_PRECONDITION),
    ],
)
def test_enable_batching_brings_tf_servings_rules(configured, signature, inputs, code):
    (call,) = at_once(configured, [predict_request("assorted", signature, **inputs)])
    assert call.code() == code


def test_a_full_queue_sheds_load_and_then_recovers(configured):
    full = predict_request("assorted", x=np.ones((8, 4), np.float32))
    codes = [call.code() for call in at_once(configured, [SLOW] + [full] * 40)]
    assert set(codes) == {StatusCode.OK, StatusCode.UNAVAILABLE}
    assert configured.prediction.Predict(full).outputs["y"].float_val
