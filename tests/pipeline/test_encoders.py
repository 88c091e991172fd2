from types import SimpleNamespace

import pytest

from diabolo.pipeline.encoders import with_encoders
from diabolo.schemas.dataset import Dataset, Feature
from diabolo.schemas.errors import InputError
from diabolo.schemas.model_options import ModelOptions
from support.backbones import write_bert, write_dinov2

PHOTO = Feature(name="photo", kind="image", tensor="photo", shape=(111, 148, 3), from_files=True)
SMALL = PHOTO.model_copy(update={"shape": (70, 70, 3)})
DIGIT = Feature(name="digit", kind="image", tensor="x", shape=(28, 28))
NOTE = Feature(name="note", kind="text", tensor="note")
PRICE = Feature(name="price", kind="number", tensor="price")


def chosen(*features, served=None, **options):
    return with_encoders(Dataset(features=features), ModelOptions(**options), served)


@pytest.mark.parametrize(
    ("features", "options", "view", "detail"),
    [
        ([PHOTO], {}, "whole", ()),
        ([PHOTO], {"goal": "detect"}, "patches", (224, 288, 3)),
        ([PHOTO], {"goal": "detect", "resolution": 512}, "patches", (448, 592, 3)),
        ([PHOTO], {"goal": "detect", "pictures": "whole"}, "whole", ()),
        ([SMALL], {"goal": "detect"}, "patches", (64, 64, 3)),
        ([PHOTO, PRICE], {"goal": "detect"}, "whole", ()),
        ([DIGIT], {"goal": "detect"}, "whole", ()),
        ([PHOTO], {"goal": "hash"}, "fingerprint", ()),
        ([PHOTO], {"goal": "hash", "match": "topics"}, "whole", ()),
        ([DIGIT], {"goal": "hash"}, "whole", ()),
    ],
)
def test_the_goal_chooses_how_a_large_picture_is_seen(features, options, view, detail):
    encoder = chosen(*features, **options).features[0].encoder
    assert (encoder.view, encoder.detail) == (view, detail)


def test_a_backbone_takes_only_its_own_kind_and_ends_the_hint(tmp_path):
    assert "all-MiniLM" in chosen(NOTE, PRICE).backbone_hint
    assert not chosen(DIGIT).backbone_hint
    dataset = chosen(PHOTO, NOTE, PRICE, backbone=str(write_bert(tmp_path)))
    assert list(dataset.encoders) == ["note"]
    assert not dataset.backbone_hint


def test_a_retrain_keeps_what_the_settings_leave_open(tmp_path):
    options = {"backbone": str(write_dinov2(tmp_path)), "resolution": 64}
    served = SimpleNamespace(goal="detect", dataset=chosen(PHOTO, goal="detect", **options))
    assert chosen(PHOTO, served=served, goal="detect") == served.dataset
    on_pixels = SimpleNamespace(goal="hash", dataset=Dataset(features=(PHOTO,)))
    assert not chosen(PHOTO, served=on_pixels, goal="hash").encoders


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        ([NOTE], {"backbone": True}, "reads images, and this data has none"),
        ([PHOTO], {"backbone": True, "goal": "generate"}, "cannot turn that back"),
        ([PHOTO], {"backbone": True, "pictures": "fingerprint"}, "only one of the two"),
        ([PRICE], {"pictures": "whole"}, "this data has none"),
        ([PHOTO, PRICE], {"pictures": "patches", "goal": "detect"}, "one image to a row"),
        ([PHOTO], {"pictures": "patches"}, "Add --goal detect"),
        ([PHOTO], {"resolution": 64}, "Add --pictures patches"),
    ],
)
def test_settings_that_would_do_nothing_are_refused(tmp_path, features, options, message):
    if "backbone" in options:
        options = options | {"backbone": str(write_dinov2(tmp_path))}
    with pytest.raises(InputError, match=message):
        chosen(*features, **options)
