import numpy as np
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from diabolo.components.features.layout import Layout
from diabolo.schemas.dataset import Dataset, Feature
from diabolo.schemas.results.units import Scaling, Units


def number_and_categories(counts):
    """Each category has that many known values."""
    known = {f"c{i}": [f"{i}.{value}" for value in range(n)] for i, n in enumerate(counts)}
    features = [Feature(name=name, kind="category", tensor=name) for name in known]
    features.append(Feature(name="n", kind="number", tensor="n"))
    scaling = Scaling(center=[0], spread=[1])
    units = Units(numbers=scaling, vocabularies=known)
    return Layout(Dataset(features=features), units)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=6), st.integers(0, 4), st.randoms())
def test_a_category_comes_back_as_its_likeliest_known_value(counts, rows, random):
    layout = number_and_categories(counts)
    cells = random.choices([0, 0.5, 1], k=rows * layout.width)  # So that there are ties.
    x = np.array(cells, np.float32).reshape(rows, layout.width)
    raw = layout.inverse_transform(tf.constant(x))
    for name, known in layout.units.vocabularies.items():
        shares = x[:, layout.spans[name]][:, :-1]
        expected = [known[row.argmax()] if known else "" for row in shares]
        assert [value.decode() for value in raw[name].numpy()] == expected


def test_a_row_of_nan_still_gets_each_column_s_own_value():
    layout = number_and_categories([2, 3])
    raw = layout.inverse_transform(tf.fill((1, layout.width), np.nan))
    assert [raw[name].numpy().tolist() for name in ("c0", "c1")] == [[b"0.0"], [b"1.0"]]


def test_more_categories_take_no_more_operations():
    def operations(columns):
        layout = number_and_categories([3] * columns)
        function = tf.function(lambda x: layout.inverse_transform(x), autograph=False)
        graph = function.get_concrete_function(tf.TensorSpec((None, layout.width))).graph
        return sum(operation.type != "Identity" for operation in graph.get_operations())

    assert operations(100) == operations(2)
