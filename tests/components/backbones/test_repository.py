import json
import os
import subprocess
import sys

import pytest

from diabolo.components.backbones.repository import check_at_hand, find_backbone, folder_of
from diabolo.schemas.errors import InputError
from diabolo.schemas.results.encoders import Backbone
from support.backbones import SIZE, write_bert, write_dinov2


def test_a_folder_is_described_and_its_revision_follows_its_weights(tmp_path):
    first = find_backbone(str(write_dinov2(tmp_path)))
    assert (first.kind, first.size, folder_of(first)) == ("image", SIZE, tmp_path)
    assert find_backbone(str(write_dinov2(tmp_path))) == first
    assert find_backbone(str(write_dinov2(tmp_path, seed=1))).revision != first.revision
    with pytest.raises(InputError, match="has changed"):
        folder_of(first)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "gpt2"}, "of the kind 'gpt2'"),
        ({"registered_name": "Anything", "module": "some.module"}, "Keras preset"),
        ("model.safetensors", "has no model.safetensors"),
        ("vocab.txt", "has no vocab.txt"),
        ("config.json", "has no config.json"),
    ],
)
def test_what_cannot_be_loaded_safely_is_refused(tmp_path, change, message):
    config = write_bert(tmp_path) / "config.json"
    if isinstance(change, dict):
        config.write_text(json.dumps(json.loads(config.read_text()) | change))
    else:
        (tmp_path / change).rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match=message):
        find_backbone(str(tmp_path))


def test_an_absent_folder_is_not_sought_on_the_network(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        find_backbone(str(tmp_path / "absent"))


def test_a_kept_backbone_is_not_downloaded_unasked():
    with pytest.raises(InputError, match="Give --backbone some/model"):
        check_at_hand(Backbone(name="some/model", revision="0" * 40, kind="text", size=1))


def test_without_a_network_the_error_is_clear_and_nothing_heavy_loads(tmp_path):
    code = (
        "import sys; from diabolo.components.backbones.repository import *\n"
        "try: find_backbone('some/model')\n"
        "except InputError as error: print(error, {'tensorflow', 'keras_hub'} & set(sys.modules))"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=offline, text=True)
    assert "Cannot get the backbone some/model" in printed
    assert printed.strip().endswith("set()")
