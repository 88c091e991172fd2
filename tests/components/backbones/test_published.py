"""Real backbones, against what `make_references.py` got from their publishers' libraries."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from sklearn.datasets import load_sample_image

from diabolo.components.backbones.pictures import picture_encoder
from diabolo.components.backbones.repository import find_backbone
from diabolo.components.backbones.sentences import sentence_encoder
from diabolo.schemas.errors import InputError

pytestmark = pytest.mark.slow

REFERENCES = json.loads(Path(__file__).with_name("references.json").read_text())


def downloaded(name):
    try:
        return find_backbone(name)
    except InputError as error:
        if "Cannot get" not in str(error):
            raise
        pytest.skip(f"{name} cannot be downloaded here")


def cosines(embeddings, name):
    both = embeddings, np.array(REFERENCES["embeddings"][name], np.float32)
    return np.sum(np.prod([tf.math.l2_normalize(one, 1) for one in both], axis=0), axis=1)


@pytest.mark.parametrize(
    ("name", "grids"),
    [
        ("timm/resnet18.a1_in1k", [(8, 12, 128), (4, 6, 256)]),
        ("facebook/dinov2-small", [(16, 16, 384)]),
    ],
)
def test_a_picture_gets_its_publishers_embedding(name, grids):
    encoder = picture_encoder(downloaded(name))
    embedding = encoder.embed(encoder.framed(load_sample_image("flower.jpg")[None]))
    assert cosines(embedding, name) > 0.99
    assert [tuple(grid.shape[1:]) for grid in encoder.patches(tf.zeros((1, 64, 96, 1)))] == grids


def test_texts_get_their_publishers_tokens_and_embeddings():
    encoder = sentence_encoder(downloaded(name := "sentence-transformers/all-MiniLM-L6-v2"))
    tokens, counts = encoder.tokenizer(tf.constant(REFERENCES["texts"][:2]), encoder.max_tokens)
    assert tf.RaggedTensor.from_tensor(tokens, counts).to_list() == REFERENCES["tokens"]
    assert cosines(encoder.embed(REFERENCES["texts"]), name).min() > 0.9995
