"""Whatever a table's cells are, it is read whole or refused with a message."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo.schemas.errors import InputError
from support.tables import describe, inspect, scoring_rows, write_columns

ROWS = 8
KINDS = [
    st.integers().map(str),
    st.floats().map(str),
    st.integers(44_000, 46_000).map(str),
    st.decimals(-(10**7), 10**7, places=3).map("{:,}".format),
    st.integers(0, 999).map("{} kg".format),
    st.integers(0, 99).map("{:03}".format),
    st.dates().map(str),
    st.dates().map("{:%d/%m/%Y}".format),
    st.datetimes().map(str),
    st.times().map(str),
    st.lists(st.floats(), min_size=2, max_size=2).map(str),
    st.sampled_from(["", "NA", "-", "#DIV/0!", "true", "train", "test", "a.png", "1e999", "[]"]),
    st.text("0123456789.,-+eE %$/:()[]TZ\u00a0jan", max_size=10),
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=20),
]
COLUMNS = st.sampled_from(KINDS).flatmap(lambda kind: st.lists(kind, min_size=ROWS, max_size=ROWS))
NAMES = st.sampled_from(["a", "date", "time", "user_id", "index", "split", "x", "length", "Größe"])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("any") / "t.csv"


@settings(max_examples=20)
@given(st.dictionaries(NAMES, COLUMNS, min_size=1, max_size=3), st.none() | st.one_of(KINDS))
def test_what_is_accepted_for_training_can_be_scored(path, columns, stray):
    if stray is not None:
        next(iter(columns.values()))[3] = stray
    write_columns(path, **columns, filler=np.arange(ROWS) ** 2 + 0.5)
    try:
        dataset = describe(path, header=True)
    except InputError as error:
        assert "t.csv" in str(error)
        return
    found = inspect(path, header=True)
    assert {part.name for part in (*found.features, *found.skipped)} == {*columns, "filler"}
    batch = scoring_rows(path, dataset)
    assert len(batch) == found.rows == ROWS
    for name, tensor in dataset.tensors.items():
        cells = batch.tensors[name]
        assert cells.shape == (ROWS, *tensor.shape)
        assert cells.dtype == (object if tensor.dtype == "string" else tensor.dtype)
        assert tensor.dtype == "string" or not np.isinf(cells).any()
