"""Images and documents in files of their own."""

import io

import numpy as np
import pytest
from PIL import Image

from diabolo import readers
from diabolo.schemas.errors import InputError
from support.tables import describe, kinds, options, scoring_rows, training_rows, write_columns


def pictures(folder, count=8, shape=(17, 31, 3)):
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(list(folder.name.encode()))
    for index in range(count):
        Image.fromarray(random.integers(0, 256, shape, np.uint8)).save(folder / f"{index}.png")
    return folder


def pixels_read(image, tmp_path, name="a.png", **saving):
    image.save(tmp_path / name, **saving)
    dataset = describe(pictures(tmp_path / "set"))
    data = scoring_rows(tmp_path / name, dataset).tensors["x"][0]
    return np.asarray(Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]))


def test_subfolders_are_labels_and_names_are_keys(tmp_path):
    pictures(tmp_path / "valid", 11)
    pictures(tmp_path / "torn", 2, shape=(40, 40))
    (tmp_path / "README.md").write_text("Tickets")
    batch = training_rows(tmp_path)
    assert describe(tmp_path).features[0].shape == (17, 31, 3)
    assert batch.labels.tolist() == ["torn"] * 2 + ["valid"] * 11
    assert batch.keys["file"][-2:].tolist() == ["valid/9.png", "valid/10.png"]
    assert batch.tensors["x"][0] == (tmp_path / "torn/0.png").read_bytes()


def test_train_and_test_folders_are_splits(tmp_path):
    pictures(tmp_path / "train/cat")
    pictures(tmp_path / "test/dog", 3)
    batch = training_rows(tmp_path)
    assert batch.labels[batch.splits == 2].tolist() == ["dog"] * 3


def test_grey_pictures_have_one_channel_and_large_ones_are_capped(tmp_path):
    dataset = describe(pictures(tmp_path, shape=(128, 512)))
    assert (dataset.features[0].shape, dataset.label) == ((64, 256, 1), None)


def test_transparency_becomes_white(tmp_path):
    image = Image.fromarray(np.array([[[9, 9, 9, 0], [1, 2, 3, 255]]], np.uint8))
    assert pixels_read(image, tmp_path).tolist() == [[[255, 255, 255], [1, 2, 3]]]


def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path):
    image = Image.fromarray(np.array([[0, 100 * 257, 65_535]], np.uint16))
    assert pixels_read(image, tmp_path).tolist() == [[0, 100, 255]]


def test_a_photograph_is_turned_upright(tmp_path):
    stored = np.zeros((16, 32), np.uint8)
    stored[:, :16] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    found = pixels_read(Image.fromarray(stored), tmp_path, "a.jpg", exif=exif)
    np.testing.assert_allclose(found, np.rot90(stored, -1), atol=3)


@pytest.mark.parametrize("keep", [0, 30, 900])
def test_a_broken_file_is_named(tmp_path, keep):
    path = pictures(tmp_path) / "5.png"
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(InputError, match=r"5\.png cannot be read"):
        describe(tmp_path)


def test_a_column_of_paths_is_an_image_and_part_of_the_digest(tmp_path):
    pictures(tmp_path / "photos")
    photos = [f"photos/{index}.png" for index in range(8)]
    path = write_columns(tmp_path / "t.csv", size=[2.5] * 9, photo=["", *photos])
    assert kinds(describe(path)) == {"size": "number", "photo": "image"}
    contents = [(tmp_path / photo).read_bytes() for photo in photos]
    assert training_rows(path).tensors["photo"].tolist() == [b"", *contents]

    before = readers.digest(options(path))
    (tmp_path / photos[3]).write_bytes(contents[4])
    assert readers.digest(options(path)) != before
    (tmp_path / photos[3]).unlink()
    with pytest.raises(InputError, match=r"3\.png, named in column 'photo', row 5 "):
        describe(path)


def test_bytes_and_arrays_of_any_size_can_be_converted(tmp_path):
    dataset = describe(pictures(tmp_path))
    data = (tmp_path / "0.png").read_bytes()
    assert readers.convert([data], dataset).tensors["x"].tolist() == [data]
    assert readers.convert({"x": [data]}, dataset).tensors["x"].tolist() == [data]
    other = readers.convert(np.zeros((1, 5, 4), np.uint8), dataset).tensors["x"][0]
    assert Image.open(io.BytesIO(other)).size == (4, 5)


def test_the_digest_follows_contents_and_labels_but_not_the_folders_place(tmp_path):
    pictures(tmp_path / "a/cat")
    before = readers.digest(options(tmp_path / "a"))
    (tmp_path / "a").rename(tmp_path / "b")
    assert readers.digest(options(tmp_path / "b")) == before
    (tmp_path / "b/cat").rename(tmp_path / "b/dog")
    assert readers.digest(options(tmp_path / "b")) != before


def test_text_files_are_documents_unless_they_are_tables(tmp_path):
    (tmp_path / "news").mkdir()
    stories = [f"Ça va, story {n}.\nこんにちは" for n in range(6)]
    for index, story in enumerate(stories):
        (tmp_path / f"news/{index}.txt").write_text(story, "utf-16" if index else "utf-8")
    batch = training_rows(tmp_path)
    assert (batch.tensors["text"].tolist(), set(batch.labels)) == (stories, {"news"})
    assert readers.convert(stories, describe(tmp_path)).tensors["text"].tolist() == stories
    for index in range(6):
        (tmp_path / f"news/{index}.txt").write_text(f"a,b\n1,{index}.5\n2,7\n")
    assert kinds(describe(tmp_path)) == {"a": "number", "b": "number"}
