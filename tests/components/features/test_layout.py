import numpy as np

from diabolo.components.features.layout import Layout
from diabolo.schemas.blocks import ID_UNIT
from diabolo.schemas.dataset import Dataset, Feature
from diabolo.schemas.results.units import Scaling, Units
from support.features import fit_layout, transform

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


def test_a_sequence_is_converted_channel_by_channel():
    walk = Feature(name="walk", kind="sequence", tensor="x", shape=(4, 2))
    steps = np.random.default_rng(0).normal(size=(20, 4, 2)).astype("f4")
    steps[0, 2:] = NAN
    source, target = (fit_layout([walk], {"x": x}) for x in (steps, steps * np.float32([2, 3]) + 1))
    converted = target.convert(transform(source, x=steps), source)
    np.testing.assert_allclose(converted, transform(target, x=steps), atol=1e-5)


def test_a_row_of_many_kinds_has_the_stored_order_and_comes_back_whole():
    features = [
        Feature(name="note", kind="text", tensor="note"),
        Feature(name="size", kind="category", tensor="size"),
        Feature(name="photo", kind="image", tensor="photo", shape=(1, 2)),
        Feature(name="wing", kind="vector", tensor="wing", shape=(2,)),
        Feature(name="mass", kind="number", tensor="mass"),
    ]
    raw = {
        "note": np.array([b"cat", b"dog"] * 2, object),
        "size": np.array([b"s", b"s", b"m", b"m"], object),
        "photo": np.arange(8, dtype=np.uint8).reshape(4, 1, 2),
        "wing": np.arange(8, dtype="f4").reshape(4, 2),
        "mass": np.float32([1, NAN, 3, 5]),
    }
    fitted = fit_layout(features, raw)
    names = list(dict.fromkeys(name for name, _ in fitted.columns))
    assert names == ["wing", "mass", "size", "note", "photo"]
    assert [fitted.describe(feature) for feature in features[::4]] == [
        "2 words: cat, dog",
        "centre 3, spread 1.633",
    ]
    for name, back in fitted.inverse_transform(transform(fitted, **raw)).items():
        if raw[name].dtype == object:
            assert back.numpy().tolist() == raw[name].tolist()
        else:
            np.testing.assert_allclose(back, raw[name], atol=1e-5)
