import gzip
import struct

import numpy as np
import pandas as pd
import pytest

from diabolo.readers import convert, restore
from diabolo.schemas.errors import InputError
from support.tables import describe, inspect, scoring_rows, training_rows

RANDOM = np.random.default_rng(0)
PIXELS = RANDOM.integers(0, 256, (40, 6, 6), np.uint8)


@pytest.mark.parametrize(
    ("array", "kind", "expected"),
    [
        (RANDOM.random(40), None, ("number", (1,))),
        (np.asfortranarray(RANDOM.random((40, 3))).astype(">f8"), None, ("number", (3,))),
        (PIXELS, None, ("image", (6, 6))),
        (PIXELS.reshape(40, 3, 4, 3) / 255, None, ("image", (3, 4, 3))),
        (PIXELS.reshape(40, 36), "image", ("image", (6, 6))),
        (PIXELS.astype(np.uint16) * 257, "image", ("image", (6, 6))),
        (PIXELS, "table", ("number", (36,))),
        (RANDOM.random((40, 9, 2)), None, ("sequence", (9, 2))),
        (RANDOM.random((40, 9)), "sequence", ("sequence", (9, 1))),
    ],
)
def test_an_array_is_one_tensor_and_comes_back_in_its_shape_and_units(
    tmp_path, array, kind, expected
):
    np.save(tmp_path / "a.npy", array)
    dataset = describe(tmp_path / "a.npy", kind=kind)
    assert (dataset.features[0].kind, dataset.tensors["x"].shape) == expected
    tensors = scoring_rows(tmp_path / "a.npy", dataset).tensors
    assert tensors["x"].dtype == dataset.tensors["x"].dtype
    np.testing.assert_allclose(restore(tensors, dataset), array, rtol=1e-6)
    for data in (array, tensors):
        np.testing.assert_array_equal(convert(data, dataset).tensors["x"], tensors["x"])


def test_infinite_cells_are_missing(tmp_path):
    array = RANDOM.random((30, 2))
    array[:3, 0] = np.inf, np.nan, 1e300
    np.save(tmp_path / "a.npy", array)
    assert inspect(tmp_path / "a.npy").features[0].missing == 3


def test_an_archive_brings_its_labels_and_splits(tmp_path):
    labels = np.arange(40) % 3
    np.savez(tmp_path / "a.npz", X=PIXELS[:, 0], y=labels.astype(float))
    assert training_rows(tmp_path / "a.npz").labels.tolist() == labels.astype(str).tolist()
    assert describe(tmp_path / "a.npz", ignore="y").label is None
    np.savez(
        tmp_path / "a.npz",
        x_test=PIXELS[30:],
        y_test=np.eye(3)[labels[30:]],
        x_train=PIXELS[:30],
        y_train=np.eye(3)[labels[:30]],
    )
    batch = training_rows(tmp_path / "a.npz")
    assert batch.labels.tolist() == labels.astype(str).tolist()
    assert np.flatnonzero(batch.splits == 2).tolist() == list(range(30, 40))


def test_idx_images_find_the_labels_beside_them(tmp_path):
    labels = np.arange(40, dtype=np.uint8) % 10
    for name, rows in (("train", slice(30)), ("t10k", slice(30, 40))):
        for part, array in (("images-idx3", PIXELS[rows]), ("labels-idx1", labels[rows])):
            header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
            path = tmp_path / f"{name}-{part}-ubyte.gz"
            path.write_bytes(gzip.compress(header + array.tobytes()))
    batch = training_rows(tmp_path)
    np.testing.assert_array_equal(batch.tensors["x"], PIXELS)
    assert batch.labels.tolist() == labels.astype(str).tolist()
    assert np.flatnonzero(batch.splits == 2).tolist() == list(range(30, 40))
    assert set(training_rows(tmp_path / "t10k-images-idx3-ubyte.gz").splits) == {0, 1, 2}


def test_a_table_of_pixels_is_read_as_images(tmp_path):
    table = pd.DataFrame(PIXELS.reshape(40, 36)).add_prefix("pixel")
    table.assign(digit=1).to_csv(tmp_path / "t.csv", index=False)
    dataset = describe(tmp_path / "t.csv", kind="image", label="digit")
    tensors = scoring_rows(tmp_path / "t.csv", dataset).tensors
    np.testing.assert_array_equal(tensors["x"], PIXELS)
    pd.testing.assert_frame_equal(restore(tensors, dataset), table)


def test_pixels_from_0_to_1_are_not_taken_for_black(tmp_path):
    np.save(tmp_path / "a.npy", PIXELS)
    batch = convert(PIXELS[..., None] / 255, describe(tmp_path / "a.npy"))
    np.testing.assert_array_equal(batch.tensors["x"], PIXELS)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{"a": 1}] * 9), "pickled"),
        (np.ones((9, 2), complex), "real numbers"),
        (np.ones((9, 0)), "real numbers"),
        (np.ones((9, 3, 8, 8), np.uint8), r"\(height, width, channels\)"),
        (-np.ones((9, 8, 8, 1)), "Image 1 .* pixel '-1.0'"),
    ],
)
def test_unusable_arrays_are_explained(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=message):
        describe(tmp_path / "a.npy")


def test_an_array_of_another_shape_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", PIXELS[:, 0])
    with pytest.raises(InputError, match=r"There are 5 columns.*Give the 6"):
        convert(np.ones((2, 5)), describe(tmp_path / "a.npy"))
    np.save(tmp_path / "a.npy", PIXELS)
    with pytest.raises(InputError, match=r"shape \(6, 5\), and the model takes \(6, 6\)"):
        convert(PIXELS[..., :5], describe(tmp_path / "a.npy"))
