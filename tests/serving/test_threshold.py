"""Another threshold, without training again."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo.readers.batch import Batch
from diabolo.serving import Client
from diabolo.serving.threshold import Threshold
from support.commands import invoke
from support.serving import toy_rows

ROWS = toy_rows(2500)


@pytest.fixture
def score(server, tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    line = "score", tmp_path / "rows.csv", "-o", tmp_path / "out.csv", "--server", server.address
    return lambda options: invoke(*line, *options.split())


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.lists(st.integers(0, 4)), min_size=1), st.integers(1, 12))
def test_the_top_rows_are_those_that_a_stable_sort_puts_first(parts, top):
    batches = Threshold(top=top).applied(Batch({"score": np.float32(part)}) for part in parts)
    flags = np.concatenate([batch.tensors["is_anomaly"] for batch in batches])
    expected = np.argsort(-np.concatenate(parts), kind="stable")[:top]
    assert np.flatnonzero(flags).tolist() == sorted(expected)


@pytest.mark.parametrize(("name", "value"), [("top", 7), ("false_alarm_rate", 0.3)])
def test_the_command_and_the_method_change_only_the_flags(name, value, score, server, tmp_path):
    assert score(f"--{name.replace('_', '-')} {value}").status == 0
    with Client(server.address) as client:
        plain, changed = client.score(ROWS), client.score(ROWS, **{name: value})
    flags, before = changed.pop("is_anomaly"), plain.pop("is_anomaly")
    top = plain["score"].rank(method="first", ascending=False) <= value
    assert flags.tolist() == list(top if name == "top" else plain["p_value"] < value)
    assert flags.tolist() == pd.read_csv(tmp_path / "out.csv")["is_anomaly"].tolist()
    assert not flags.equals(before)
    assert changed.equals(plain)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--top 0", "over 0"),
        ("--false-alarm-rate 5", "between 0 and 1"),
        ("--false-alarm-rate nan", "between 0 and 1"),
        ("--top 3 --false-alarm-rate 0.1", "not both"),
        ("--top 3 --beam=--direct_num_workers=2", "--beam keeps apart"),
    ],
)
def test_a_bad_threshold_is_refused(options, cause, score):
    done = score(options)
    assert done.status == 2
    assert cause in done.stderr
