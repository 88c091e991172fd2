"""The methods that `load` and `Client` share, over each transport."""

import numpy as np
import pandas as pd
import pytest

from diabolo.schemas.errors import InputError
from diabolo.serving import Client, load
from support.serving import push, toy_codes, toy_rows

ROWS = toy_rows(20)


@pytest.fixture(scope="module", params=["workspace", "server"])
def model(request, server):
    local = request.param == "workspace"
    with load(server.bases.parent) if local else Client(server.address) as model:
        yield model


@pytest.mark.parametrize("count", [0, 1, 9001])
def test_any_number_of_rows_comes_back_in_order(model, count):
    rows = toy_rows(count)
    codes = model.encode(rows)
    assert (codes.dtype, codes.flags.writeable) == (np.float32, True)
    np.testing.assert_array_equal(codes, toy_codes(rows, 1))
    assert model.hash(rows).shape == (count, 2)


def test_it_takes_a_dict_or_a_path(model, tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    for data in (ROWS.to_dict("list"), tmp_path / "rows.csv"):
        np.testing.assert_array_equal(model.encode(data), toy_codes(ROWS, 1))


def test_scores_line_up_with_their_rows_and_name_their_reasons(model):
    rows = ROWS.iloc[[7, 3]].assign(**{"Body Mass": [1, 1], "wing": [3, 0]})
    scores = model.score(rows).drop(columns="p_value")
    assert scores.index.tolist() == [7, 3]
    assert scores.to_numpy().tolist() == [
        ["row 7", 10, True, "wing", "Body Mass", "", "3", "2", "1", "0.1", "", "", ""],
        ["row 3", 1, False, "Body Mass", "", "", "1", "0.1", "", "", "", "", ""],
    ]


def test_impute_keeps_a_dataframe_as_it_was_but_for_its_holes(model):
    rows = ROWS.iloc[[7, 3]].assign(wing=[np.nan, np.pi], extra=[[1], None])
    rows["Body Mass"] = pd.array([4, 5], "Int8")
    before = rows.copy()
    pd.testing.assert_frame_equal(
        model.impute(rows), rows.assign(wing=[8, np.pi]), check_exact=True
    )
    pd.testing.assert_frame_equal(rows, before)


def test_rows_come_back_under_their_own_column_names(model):
    expected = ROWS.drop(columns="key").assign(colour="grün")
    assert model.reconstruct(ROWS).equals(expected)
    assert model.decode(model.encode(ROWS)).equals(expected)


def test_a_seed_fixes_the_samples(model):
    assert model.sample(5000, seed=1).head(3).equals(model.sample(3, seed=1))
    assert not model.sample(3, seed=2).equals(model.sample(3, seed=1))


@pytest.mark.parametrize(
    ("method", "argument", "text"),
    [
        ("encode", ROWS.drop(columns="Body Mass"), "Body Mass"),
        ("decode", np.ones((2, 3)), r"\[rows, 2\]"),
        ("decode", [["a", "b"]], "numbers"),
        ("sample", 0, "n >= 1"),
        ("future", ROWS, "has no `future`"),
    ],
)
def test_a_mistake_is_named(model, method, argument, text):
    with pytest.raises(InputError, match=text):
        getattr(model, method)(argument)


def test_load_takes_the_newest_version_or_the_one_asked_for(workspace, saved):
    push(saved.toys[2], workspace / "serving/model", 10)
    for asked, scale in [(None, 2), (1, 1)]:
        with load(workspace, version=asked) as model:
            np.testing.assert_array_equal(model.encode(ROWS), toy_codes(ROWS, scale))
    with pytest.raises(InputError, match="It has 1, 10"):
        load(workspace, version=2)
    with pytest.raises(InputError, match="Choose among model"):
        load(workspace, "other")


@pytest.mark.parametrize("file", ["saved_model.pb", "assets.extra/manifest.json"])
def test_a_damaged_version_is_named(workspace, file):
    (workspace / "serving/model/1" / file).write_bytes(b"\x08")
    with pytest.raises(InputError, match="serving/model/1"):
        load(workspace)
