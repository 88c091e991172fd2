import numpy as np
import pytest
from sklearn.datasets import load_digits

from diabolo.models.baselines import fit_pca
from diabolo.models.comparison.evaluation import Comparer
from diabolo.models.rows import Chunk, Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions


@pytest.fixture(scope="module")
def arena():
    pixels, digits = load_digits(return_X_y=True)
    x, labels = pixels.astype(np.float32) / 16, digits.astype(np.int32)
    training = Rows.of(x[:600])
    return Comparer(
        options=ModelOptions(goal="hash", bits=12, epochs=5),
        blocks=[Block(name="x", kind="numbers", shape=(64,))],
        error_groups=np.arange(64),
        training=training,
        validation=Rows.of(x[600:700]),
        test=Chunk(x[700:900], labels[700:900]),
        pca=fit_pca(training, 64),
    )


def test_hashes_are_measured_as_the_gate_measures_them(arena):
    judged = []

    def lost(ours, theirs, measure):
        judged.extend([ours.mean(), theirs.mean()])
        return True

    entry = arena.autoencoder("default", arena.options, lost, print).entry
    assert judged == pytest.approx([entry.goal_loss, arena.classical("pca", 12).entry.goal_loss])
    assert (entry.code_size, entry.bytes_per_row) == (12, 2)
    assert (entry.shippable, entry.note) == (False, "loses to PCA")


def test_a_method_that_cannot_run_says_why_and_stops_nothing(arena):
    too_long = arena.autoencoder("basic", ModelOptions(code_size=64), None, print)
    assert "could simply copy" in too_long.entry.note
    assert "needs labels" in arena.classical("lda", 2).entry.note
    assert "does not apply" in arena.classical("pca", 65).entry.note


@pytest.mark.parametrize(("key", "size"), [("itq", 2), ("opq", 2), ("rq", 2), ("rabitq", 10)])
def test_a_quantizer_is_measured_by_its_own_kind_of_search(arena, key, size):
    entry = arena.quantizer(key, 16).entry
    recall = 1 - entry.goal_loss if key == "itq" else entry.reranked
    assert (entry.goal_loss is None) != (entry.reranked is None)
    assert entry.bytes_per_row == size
    assert 0.3 < recall < 0.8


def test_itq_says_why_it_cannot_have_more_bits_than_numbers(arena):
    assert "one bit for each of the 64 numbers" in arena.quantizer("itq", 128).entry.note
