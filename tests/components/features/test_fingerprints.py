import io

import numpy as np
from PIL import ImageEnhance
from scipy.spatial.distance import cdist

from diabolo.components.features.layout import Layout
from diabolo.components.features.registry import conform
from diabolo.schemas.dataset import Dataset, Feature
from diabolo.schemas.results.encoders import Encoder
from support.parts import scenes

PICTURE = Feature(name="x", kind="image", tensor="x", shape=(96, 128, 3), from_files=True)
DATASET = Dataset(features=(PICTURE,)).with_encoders({"x": Encoder(fingerprint=True)})


def jpeg(picture, quality=90):
    picture.save(file := io.BytesIO(), "JPEG", quality=quality)
    return file.getvalue()


def fingerprints(files):
    stored = conform({"x": np.array(list(files), object)}, DATASET)
    return Layout.unfitted(DATASET).transform(stored).numpy()


def test_an_edited_copy_is_nearer_than_any_two_originals_are():
    pictures = scenes(12)
    originals = fingerprints(map(jpeg, pictures))
    nearest_other = np.sort(cdist(originals, originals))[:, 1].min()
    for edit in [
        lambda picture: jpeg(picture, quality=30),
        lambda picture: jpeg(picture.reduce(2)),
        lambda picture: jpeg(picture.crop((0, 0, 115, 86))),
        lambda picture: jpeg(ImageEnhance.Brightness(picture).enhance(1.3)),
        lambda picture: jpeg(picture.convert("L")),
    ]:
        moved = np.linalg.norm(fingerprints(map(edit, pictures)) - originals, axis=1)
        assert moved.max() < nearest_other


def test_a_missing_picture_stays_missing_and_a_blank_one_is_finite():
    missing, blank = fingerprints([b"", jpeg(scenes(1)[0].point(lambda _: 0))])
    assert np.isnan(missing).all()
    assert np.isfinite(blank).all()
