import numpy as np

from diabolo.components.features.layout import Layout
from diabolo.schemas.blocks import ID_UNIT
from diabolo.schemas.dataset import Dataset, Feature
from diabolo.schemas.results.units import Scaling, Units

NAN = np.nan


def layout(numbers, center, spread, colours):
    features = [Feature(name=name, kind="number", tensor=name) for name in numbers]
    features.append(Feature(name="colour", kind="category", tensor="colour"))
    units = Units(numbers=Scaling(center=center, spread=spread), vocabularies={"colour": colours})
    return Layout(Dataset(features=features), units)


def test_rows_move_between_scales_column_orders_and_vocabularies():
    source = layout("ab", (10, 0), (2, 1), ("red", "green"))
    target = layout("ba", (1, 8), (2, 4), ("blue", "red"))
    x = np.array([[1, 3, 0.6, 0.3, 0.1], [NAN, 1, NAN, NAN, NAN]], np.float32)
    expected = [[1, 1, 0, 0.6, 0.4], [0, NAN, NAN, NAN, NAN]]
    np.testing.assert_allclose(target.convert(x, source), expected, atol=1e-6)


def test_an_id_takes_its_number_in_the_other_model_or_the_shared_one():
    def with_ids(*names):
        units = Units(vocabularies={"user": names})
        return Layout(Dataset(features=[Feature(name="user", kind="id", tensor="user")]), units)

    x = ID_UNIT * np.arange(4, dtype=np.float32)[:, None]
    moved = with_ids("cy", "ann").convert(x, with_ids("ann", "bo", "cy"))
    assert (moved[:, 0] / ID_UNIT).tolist() == [0, 2, 0, 1]
