import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from diabolo.serving.monitoring.streams import Blocks, Streams

ENTITIES = 3
calls = st.lists(
    st.lists(st.tuples(st.integers(0, ENTITIES - 1), st.integers(0, 2)), min_size=1, max_size=9),
    min_size=1,
    max_size=5,
)


def in_calls(calls, operation):
    """All the points in the order that the calls took them, and what the operation gave each."""
    tables = [pd.DataFrame(call, columns=["entity", "x"]) for call in calls]
    tables = [table.sort_values("entity", kind="stable") for table in tables]
    found = [operation(Streams(t.entity.to_numpy()), t.x.to_numpy(float)) for t in tables]
    return pd.concat(tables, ignore_index=True), np.concatenate(found)


@given(calls)
def test_windows_are_pandas_shifts(calls):
    history = np.full((ENTITIES, 3), np.nan)
    table, found = in_calls(calls, lambda streams, x: streams.windows(history, x))
    expected = [table.groupby("entity").x.shift(lag) for lag in (3, 2, 1, 0)]
    np.testing.assert_array_equal(found, np.transpose(expected))


@given(calls)
def test_runs_count_as_a_loop_does(calls):
    carried = np.zeros((ENTITIES, 1), int)
    table, found = in_calls(calls, lambda streams, x: streams.runs(carried, x[:, None] > 0))
    runs = dict.fromkeys(range(ENTITIES), 0)
    for (entity, x), [run] in zip(table.to_numpy(), found, strict=True):
        runs[entity] = runs[entity] + 1 if x else 0
        assert run == runs[entity]


@given(calls)
def test_a_block_ends_whenever_its_entity_moves_to_another(calls):
    current, ends = np.full(ENTITIES, np.nan), np.zeros(ENTITIES, int)

    def ended_before(streams, numbers):
        blocks = Blocks(streams, numbers, current)
        counts = np.empty(len(blocks.firsts), int)
        for own, entities, ended in blocks.in_turn():
            ends[ended] += 1
            counts[own] = ends[entities]
        return counts[blocks.of_point]

    table, found = in_calls(calls, ended_before)
    changes = table.groupby("entity").x.diff().fillna(0) != 0
    np.testing.assert_array_equal(found, changes.groupby(table.entity).cumsum())
