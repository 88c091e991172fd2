"""Against TensorFlow's own reading and writing of the same bytes."""

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from tensorflow.core.framework.tensor_pb2 import TensorProto

from diabolo.serving.errors import ServingError
from diabolo.serving.messages import PredictRequest
from diabolo.serving.tensors import (
    TYPE_BY_NUMBER,
    concatenate,
    read_tensor,
    read_tensors,
    split_rows,
    write_tensor,
)

SHAPES = array_shapes(min_dims=0, min_side=0, max_side=3)
NUMBERS = st.sampled_from([kind.dtype for kind in TYPE_BY_NUMBER.values() if kind.dtype != object])
ARRAYS = arrays(NUMBERS, SHAPES) | arrays(object, SHAPES, elements=st.binary())


def blank_tensor():
    return PredictRequest().inputs.add().value


@settings(max_examples=200)
@given(ARRAYS, st.booleans())
def test_tensorflow_reads_what_is_written(array, as_content):
    tensor = blank_tensor()
    write_tensor(tensor, array, as_content=as_content)
    parsed = tf.io.parse_tensor(tensor.SerializeToString(), tf.as_dtype(array.dtype)).numpy()
    np.testing.assert_array_equal(np.array(parsed, array.dtype), array, strict=True)
    np.testing.assert_array_equal(read_tensor(tensor, "x"), array, strict=True)


def test_values_that_are_not_packed_are_read():
    tensor = blank_tensor()
    shape = TensorProto(dtype="DT_FLOAT", tensor_shape={"dim": [{"size": 2}]}).SerializeToString()
    tensor.ParseFromString(shape + b"".join(b"\x2d" + np.float32(x).tobytes() for x in (1, 2)))
    assert read_tensor(tensor, "x").tolist() == [1, 2]


@pytest.mark.filterwarnings("ignore:Unexpected end-group")
@settings(max_examples=200)
@given(ARRAYS, st.booleans(), st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3))
def test_any_damage_on_the_wire_is_read_or_refused(array, as_content, where, cut, inserted):
    tensor = blank_tensor()
    write_tensor(tensor, array, as_content=as_content)
    message = tensor.SerializeToString()
    start = int(where * len(message))
    try:
        tensor.ParseFromString(message[:start] + inserted + message[start + cut :])
        assert list(read_tensor(tensor, "x").shape) == [d.size for d in tensor.tensor_shape.dim]
    except (DecodeError, ServingError) as error:
        assert isinstance(error, DecodeError) or error.code.name == "INVALID_ARGUMENT"


@pytest.mark.parametrize(
    ("count", "size", "text"), [(100, 2**20, b""), (1, 100, b"a" * 2**20)], ids=["many", "long"]
)
def test_a_small_message_cannot_imply_large_tensors(count, size, text):
    tensor = blank_tensor()
    write_tensor(tensor, np.array([text], object), as_content=False)
    tensor.tensor_shape.dim[0].size = size
    with pytest.raises(ServingError, match="only 1 were sent"):
        read_tensors(dict.fromkeys(map(str, range(count)), tensor))


def test_parts_are_bounded_by_rows_and_by_values_and_join_again():
    for shape, sizes in [((7, 2), [3, 3, 1]), ((5, 2**20), [2, 2, 1]), ((0, 2), [0])]:
        whole = np.random.default_rng(0).integers(9, size=shape, dtype=np.uint8)
        cut = split_rows({"x": whole}, 3)
        assert [len(part["x"]) for part in cut] == sizes
        assert np.array_equal(concatenate(cut)["x"], whole)


def test_sequences_of_different_lengths_join_with_padding():
    both = concatenate([{"x": np.ones((1, steps, 1))} for steps in (1, 2)])
    np.testing.assert_array_equal(both["x"][..., 0], [[1, np.nan], [1, 1]])


@settings(max_examples=300)
@given(
    st.sampled_from([0, 1, 2, 4, 7, 9, 10, 14, 19, 999]),
    st.lists(st.sampled_from([-1, 0, 1, 2, 2**31, 2**62]), max_size=4),
    st.binary(max_size=8),
    st.lists(st.integers(-(2**31), 2**31 - 1), max_size=3),
)
def test_any_tensor_is_read_or_refused(dtype, shape, content, integers):
    tensor = blank_tensor()
    tensor.dtype, tensor.tensor_content = dtype, content
    tensor.int_val.extend(integers)
    tensor.half_val.extend(integers)
    for size in shape:
        tensor.tensor_shape.dim.add(size=size)
    try:
        assert list(read_tensor(tensor, "x").shape) == shape
    except ServingError as error:
        assert error.code.name == "INVALID_ARGUMENT"
