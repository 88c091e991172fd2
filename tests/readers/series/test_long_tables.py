import numpy as np
import pandas as pd
import pytest

from diabolo.readers import convert, restore
from diabolo.schemas.errors import InputError
from support.tables import assert_same_tensors, describe, inspect, scoring_rows, training_rows

LENGTHS = [3, 8, 5, 4, 6, 7, 3, 5]
LONG = pd.DataFrame(
    [
        {"who": f"p{index}", "step": step, "a": index + step / 8, "b": 0.0, "kind": index % 2}
        for index, length in enumerate(LENGTHS)
        for step in range(length)
    ]
)
SETTINGS = {"sequence": "who", "order_by": "step", "label": "kind"}


@pytest.fixture
def long_table(tmp_path):
    LONG.to_csv(tmp_path / "long.csv", index=False)
    return tmp_path / "long.csv"


def test_a_long_table_becomes_padded_sequences_and_comes_back(long_table):
    dataset = describe(long_table, **SETTINGS)
    batch = scoring_rows(long_table, dataset)
    assert batch.tensors["length"].tolist() == LENGTHS
    assert batch.keys["who"].tolist() == [f"p{index}" for index in range(8)]
    assert batch.labels.tolist() == list("01010101")
    np.testing.assert_array_equal(batch.tensors["x"][0, :, 0], [0, 0.125, 0.25, *[np.nan] * 5])
    restored = restore(batch.tensors, dataset)[["step", "a", "b"]]
    pd.testing.assert_frame_equal(restored, LONG[["step", "a", "b"]], check_dtype=False)


def test_steps_may_lie_anywhere(long_table):
    dataset = describe(long_table, **SETTINGS)
    shuffled = convert(LONG.sample(frac=1, random_state=0), dataset)
    in_order = shuffled.take(np.argsort(shuffled.keys["who"]))
    assert_same_tensors(in_order, scoring_rows(long_table, dataset))


def test_padding_changes_nothing_and_true_zeros_stay(long_table):
    dataset = describe(long_table, **SETTINGS)
    expected = scoring_rows(long_table, dataset)
    x = expected.tensors["x"]
    longer = np.pad(x, ((0, 0), (0, 8), (0, 0)), constant_values=np.nan)
    ragged = [steps[:length] for steps, length in zip(x, LENGTHS, strict=True)]
    for data in (longer, ragged, {"x": np.nan_to_num(longer), "length": LENGTHS}):
        assert_same_tensors(convert(data, dataset), expected)


def test_a_longer_sequence_is_refused_and_never_cut(long_table):
    dataset = describe(long_table, **SETTINGS)
    with pytest.raises(InputError, match=r"'p0' .* has 41 steps, and the model takes at most 8"):
        convert(LONG.assign(who="p0"), dataset)
    with pytest.raises(InputError, match=r"Sequence 1 .* has 9 steps"):
        convert(np.ones((1, 9, 2)), dataset)


def test_the_test_files_longest_sequence_fits(long_table, tmp_path):
    LONG.assign(who="all").to_csv(tmp_path / "test.csv", index=False)
    assert describe(long_table, test=tmp_path / "test.csv", **SETTINGS).features[0].shape == (41, 2)


@pytest.fixture
def series(tmp_path):
    state = ["fault" if row == 500 else "fine" for row in range(1000)]
    table = pd.DataFrame({"level": np.arange(1000) + 0.5, "state": state})
    table.to_csv(tmp_path / "series.csv", index=False)
    return tmp_path / "series.csv"


@pytest.mark.parametrize("stride", [1, 3, 10, 25])
def test_windows_split_by_time_with_a_gap(series, stride):
    batch = training_rows(series, window=10, stride=stride)
    first, last = batch.keys["first_row"], batch.keys["last_row"]
    np.testing.assert_array_equal(batch.tensors["x"][..., 0], first[:, None] + np.arange(10) + 0.5)
    for split in (0, 1):
        assert first[batch.splits == split + 1].min() - last[batch.splits == split].max() > 10
    np.testing.assert_allclose(np.bincount(batch.splits) / len(batch), [0.8, 0.1, 0.1], atol=0.02)


def test_every_window_is_scored_and_takes_its_rarest_label(series):
    batch = scoring_rows(series, describe(series, window=10, label="state"))
    assert batch.keys["first_row"].tolist() == list(range(991))
    assert np.flatnonzero(batch.labels == "fault").tolist() == list(range(491, 501))
    found = inspect(series, window=10, label="state")
    assert (found.rows, found.features[0].channels[0].mean) == (991, 500)


def test_windows_do_not_span_two_series(tmp_path):
    table = pd.DataFrame({"unit": np.arange(200) % 2, "level": np.arange(200) % 2 + 0.5})
    table.to_csv(tmp_path / "t.csv", index=False)
    batch = training_rows(tmp_path / "t.csv", window=5, sequence="unit")
    assert (batch.keys["unit"].astype(int) + 0.5 == batch.tensors["x"][..., 0].T).all()


@pytest.mark.parametrize(("window", "message"), [(400, "too short"), (2000, "fewer than one")])
def test_a_series_too_short_for_its_windows(series, window, message):
    with pytest.raises(InputError, match=message):
        describe(series, window=window)
