"""Images beside a table of their labels, and images that are broken."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from diabolo import readers
from diabolo.readers import sharding
from diabolo.schemas.errors import AmbiguousInputError, InputError
from support.tables import describe, inspect, kinds, options, scoring_rows, skipped, training_rows

LABELS = ["cat", "dog", "dog"] * 4


def pictures(folder):
    folder.mkdir(parents=True)
    for index in range(len(LABELS)):
        pixels = np.random.default_rng([index, *folder.name.encode()]).integers(0, 256, (8, 8))
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{index}.png")


def labelled(folder, pattern="{}.png", name="labels.csv", **columns):
    table = pd.DataFrame({"image": map(pattern.format, range(len(LABELS))), **columns})
    table[::-1].to_csv(folder / name, index=False)


@pytest.mark.parametrize("pattern", ["{}.png", "images/{}.png", ".\\images\\{}.png", "{}"])
@pytest.mark.parametrize("heading", ["label", "breed"])
def test_the_table_gives_the_labels(tmp_path, monkeypatch, pattern, heading):
    monkeypatch.setattr(sharding, "FILES_PER_SHARD", 5)
    pictures(tmp_path / "images")
    labelled(tmp_path, pattern, **{heading: LABELS})
    assert training_rows(tmp_path).labels.tolist() == LABELS
    assert len(scoring_rows(tmp_path / "images", describe(tmp_path))) == 12


def test_options_name_its_other_columns(tmp_path):
    pictures(tmp_path / "images")
    labelled(tmp_path, pet=LABELS, owner=list("abcdef") * 2, age=range(12))
    batch = training_rows(tmp_path, label="pet", group="owner")
    assert (batch.labels.tolist(), batch.groups.tolist()) == (LABELS, list("abcdef") * 2)
    assert "labels.csv" in skipped(describe(tmp_path, label="pet"))["age"]
    before = readers.digest(options(tmp_path))
    labelled(tmp_path, pet=LABELS[::-1], owner=list("abcdef") * 2, age=range(12))
    assert readers.digest(options(tmp_path)) != before


def test_a_table_of_the_training_images_does_not_label_the_test_images(tmp_path):
    pictures(tmp_path / "train")
    pictures(tmp_path / "test")
    labelled(tmp_path, name="train.csv", label=LABELS)
    assert training_rows(tmp_path).labels.tolist() == [""] * 12 + LABELS
    first = training_rows(tmp_path / "train.csv", label="label").tensors["image"][-1]
    assert first == (tmp_path / "train/0.png").read_bytes()


def test_the_table_itself_or_a_zip_of_it_all(tmp_path):
    pictures(tmp_path / "set/images")
    labelled(tmp_path / "set", label=LABELS)
    shutil.make_archive(tmp_path / "all", "zip", tmp_path, "set")
    for data in ("set/labels.csv", "all.zip", "all.zip/set/labels.csv"):
        found = inspect(tmp_path / data, label="label")
        assert (kinds(found), found.labels) == ({"image": "image"}, {"cat": 4, "dog": 8})


def test_every_broken_image_is_named_at_once(tmp_path):
    pictures(folder := tmp_path / "images")
    dataset = describe(folder)
    for index in (2, 7, 11):
        (folder / f"{index}.png").write_bytes((folder / f"{index}.png").read_bytes()[:50])
    names = r"(?s)3 images.*2\.png.*7\.png.*11\.png"
    with pytest.raises(AmbiguousInputError, match=names) as raised:
        describe(folder)
    assert len(training_rows(folder, **raised.value.settings)) == 9
    with pytest.raises(InputError, match=names):
        scoring_rows(folder, dataset)
