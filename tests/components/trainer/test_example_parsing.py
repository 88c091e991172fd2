"""`serving_default`'s parser, in a SavedModel that is run as TF Serving runs it."""

import numpy as np
import pytest
import tensorflow as tf

from diabolo.components.trainer.example_parsing import parse_examples
from diabolo.components.trainer.saving import save
from diabolo.schemas.dataset import Dataset, Feature
from diabolo.schemas.reading import Reading
from diabolo.serving.errors import ServingError
from diabolo.serving.saved_model import SavedModel
from support.examples import serialized

NAN = np.nan
TABLE = (
    Feature(name="Body Mass (g)", kind="number", tensor="body_mass_g_"),
    Feature(name="lat", kind="number", tensor="lat", precise=True),
    Feature(name="Island", kind="category", tensor="island"),
    Feature(name="Wing", kind="vector", tensor="wing", shape=(2,)),
    Feature(name="Photo", kind="image", tensor="photo", shape=(8, 8), from_files=True),
    Feature(name="A", kind="number", tensor="a"),
    Feature(name="a", kind="number", tensor="a_2"),
)
WIDE = [Feature(name=name, kind="number", tensor="x", position=i) for i, name in enumerate("xYz")]
DATASETS = {
    "table": Dataset(features=TABLE, missing=("gone",)),
    "wide": Dataset(features=tuple(WIDE)),
    "series": Dataset(
        features=(
            Feature(name="s", kind="sequence", tensor="x", shape=(9, 2), channels=("u", "v")),
        )
    ),
    "pixels": Dataset(
        features=(Feature(name="image", kind="image", tensor="x", shape=(1, 2)),),
        reading=Reading(packed=("left", "right")),
    ),
    "words": Dataset(features=(Feature(name="Note", kind="text", tensor="note"),)),
}


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    def signature(dataset):
        specs = [tf.TensorSpec([None], tf.string, "examples")]
        return tf.function(
            lambda examples: parse_examples(examples, dataset), specs, autograph=False
        )

    folder = tmp_path_factory.mktemp("parsers")
    save({name: signature(dataset) for name, dataset in DATASETS.items()}, folder)
    with SavedModel(folder) as model:
        yield lambda name, *rows: model.predict(name, {"examples": serialized(rows)})


def same(found, **expected):
    for name, values in expected.items():
        np.testing.assert_array_equal(found[name], np.array(values, found[name].dtype), name)


def test_a_column_is_read_under_either_name_and_is_missing_under_neither(parse):
    own = {"Body Mass (g)": 1.5, "Island": "Dream", "Wing": [1.0, 2.0], "Photo": b"\x89\xff"}
    tensors = {"body_mass_g_": 2.5, "island": "é", "wing": [3.0, 4.0], "id": "unused"}
    empty = {"body_mass_g_": None, "wing": [], "island": []}
    same(
        parse("table", own, {}, tensors, own | tensors, empty),
        body_mass_g_=[1.5, NAN, 2.5, 2.5, NAN],
        island=[b"Dream", b"", "é".encode(), "é".encode(), b""],
        wing=[[1, 2], [NAN, NAN], [3, 4], [3, 4], [NAN, NAN]],
        photo=[b"\x89\xff", b"", b"", b"\x89\xff", b""],
    )


def test_each_row_may_hold_its_numbers_in_any_kind_of_list(parse):
    cells = [0.5, 1_700_000_001, "48.8566123", " -1.2345678901234567e-300", "NA", "gone", ""]
    found = parse("table", *({"lat": cell, "Body Mass (g)": cell} for cell in cells))
    numbers = [0.5, 1_700_000_001, 48.8566123, -1.2345678901234567e-300, NAN, NAN, NAN]
    assert (found["lat"].dtype, found["body_mass_g_"].dtype) == (np.float64, np.float32)
    same(found, lat=numbers, body_mass_g_=numbers)


def test_a_name_that_two_columns_share_follows_the_examples_other_names(parse):
    same(parse("table", {"A": 1, "a": 2}, {"a": 1, "a_2": 2}), a=[1, 1], a_2=[2, 2])


def test_the_last_entry_of_a_key_wins_where_examples_are_merged(parse):
    merged = b"".join(serialized([{"lat": 1.0, "island": "a"}, {"lat": 2, "island": "b"}]))
    same(parse("table", merged, {"lat": 3}), lat=[2, 3], island=[b"b", b""])


def test_a_wide_tables_columns_come_together_or_one_by_one(parse):
    found = parse("wide", {"x": [1.0, 2.0, 3.0]}, {"z": 6, "x": 4.0, "Y": "5"}, {"Y": 8})
    same(found, x=[[1, 2, 3], [4, 5, 6], [NAN, 8, NAN]])


def test_a_sequence_comes_step_by_step_or_channel_by_channel(parse):
    found = parse("series", {"x": [1, 2]}, {"u": [1, 3], "v": [2.0, 4.0]}, {"v": [2]}, {})
    steps = [[1, 2, NAN, NAN], [1, 2, 3, 4], [NAN, 2, NAN, NAN], [NAN] * 4]
    same(found, x=np.reshape(steps, (4, 2, 2)), length=[1, 2, 1, 0])


def test_pixels_come_together_or_by_their_columns(parse):
    same(parse("pixels", {"x": [0, 255]}, {"left": 3.0, "right": 4}), x=[[[0, 255]], [[3, 4]]])


@pytest.mark.parametrize("name", DATASETS)
def test_no_examples_give_no_rows(parse, name):
    found = parse(name)
    assert {key: len(values) for key, values in found.items()} == dict.fromkeys(
        DATASETS[name].tensors, 0
    )


@pytest.mark.parametrize(
    ("name", "row", "cause"),
    [
        ("table", {"body mass": 1.0, "id": "7"}, "no key that the model knows.*`body_mass_g_`"),
        ("words", {"text": "hello"}, "no key that the model knows"),
        ("table", {"Body Mass (g)": "heavy"}, r"`Body Mass \(g\)` must hold numbers"),
        ("table", {"lat": "2024-01-01"}, "`lat` must hold numbers"),
        ("table", {"lat": [1.0, 2.0]}, "`lat` must hold 1 value"),
        ("table", {"Wing": 1.0}, "`Wing` must hold 2 value"),
        ("table", {"island": ["a", "b"]}, "`island` must hold 1 value"),
        ("table", {"island": 1.0}, "`island` has the wrong kind of list"),
        ("series", {"x": [1, 2, 3]}, "`x` must hold 2 value.* for each step"),
        ("series", {"u": [1], "v": [1, 2]}, "`u` has fewer steps"),
        ("pixels", {"left": 1}, "all its pixels"),
        ("pixels", {"x": [0.5, 1.0]}, "whole numbers"),
        ("table", b"\x0a\x04", "cut off"),
        ("table", b"\x0a\x0a\x0a\x08\x0a\x03lat\x12\x01\x12", "Error in .*floats"),
        ("table", b"\xff\xff", "Could not parse example"),
        ("table", b"\x0a\x02\x0a\x00", "Could not parse example"),
    ],
)
def test_what_cannot_be_read_is_an_error_that_names_the_cause(parse, name, row, cause):
    good = {"x": [1, 2]} if name in ("series", "pixels") else {}
    with pytest.raises(ServingError, match=cause) as raised:
        parse(name, good, row, good)
    assert raised.value.code.name == "INVALID_ARGUMENT"
