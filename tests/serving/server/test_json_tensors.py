import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from diabolo.serving import limits
from diabolo.serving.errors import ServingError
from diabolo.serving.server.json_tensors import parse_body, read_inputs, write_outputs

NUMBERS = st.sampled_from(["float32", "float64", "int64", "uint8", "bool"])
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["x", "b64"]), inner)
    ),
    max_leaves=6,
)


@given(arrays(NUMBERS, array_shapes(min_dims=0)))
def test_what_is_written_reads_back_exactly(array):
    written = json.loads(write_outputs({"x": array}, as_rows=False))
    read = read_inputs({"inputs": written["outputs"]}, {"x": array.dtype})
    np.testing.assert_array_equal(read["x"], array, strict=True)


@settings(max_examples=200)
@given(st.integers(0, 60), st.integers(0, 5), st.binary(max_size=4))
def test_any_damage_to_a_body_is_read_or_refused(start, cut, inserted):
    body = b'{"instances": [{"x": [1, NaN], "s": {"b64": "aGk="}}], "signature_name": ""}'
    dtypes = {"x": np.dtype("float32"), "s": np.dtype(object)}
    try:
        inputs = read_inputs(parse_body(body[:start] + inserted + body[start + cut :]), dtypes)
        assert {name: array.dtype for name, array in inputs.items()} == dtypes
    except ServingError as error:
        assert error.code.name == "INVALID_ARGUMENT"


def test_lists_may_nest_as_deeply_as_a_tensor_has_axes():
    deepest = np.ones([1] * limits.MAX_RANK).tolist()
    assert read_inputs({"inputs": deepest}, {"x": np.dtype("float32")})["x"].ndim == limits.MAX_RANK
    with pytest.raises(ServingError, match="nested"):
        read_inputs({"inputs": [deepest]}, {"x": np.dtype("float32")})


@settings(max_examples=400)
@given(st.sampled_from(["instances", "inputs"]), ANY_JSON, NUMBERS | st.just(object))
def test_any_body_is_read_or_refused(form, value, dtype):
    request = parse_body(json.dumps({form: value}).encode())
    try:
        assert read_inputs(request, {"x": np.dtype(dtype)})["x"].dtype == dtype
    except ServingError as error:
        assert error.code.name == "INVALID_ARGUMENT"
