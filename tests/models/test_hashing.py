import numpy as np
import pytest

from diabolo.models import build_for
from diabolo.models.baselines import fit_itq
from diabolo.schemas.blocks import Block
from support.models import DIGITS, array, digits, normal, run, squared_error


@pytest.mark.parametrize("bits", [4, 12])
def test_untrained_bits_cut_rows_as_well_as_itq(bits):
    def rounding_loss(signs):
        """The least distance to the cube's corners under any rotation."""
        return -np.linalg.norm((x - x.mean(axis=0)).T @ signs, "nuc")

    x = digits()[0]
    ours = 2 * array(build_for(x, goal="hash", bits=bits).encode(x)) - 1
    planes = fit_itq(x, bits)
    theirs = np.sign((x - planes.centre) @ planes.normals)
    assert rounding_loss(ours) == pytest.approx(rounding_loss(theirs), rel=0.03)


@pytest.mark.parametrize("bits", [3, 65])
def test_untrained_bits_rebuild_a_row_better_than_the_mean(bits):
    x = normal(200, 4)
    assert squared_error(build_for(x, goal="hash", bits=bits), x) < 0.9 * x.var(axis=0).sum()


@pytest.mark.parametrize("match", ["neighbours", "topics"])
def test_labels_change_no_weight(match):
    x, labels = (part[:300] for part in digits())
    given, withheld = (
        run(x, each, DIGITS, goal="hash", match=match, epochs=3) for each in (labels, None)
    )
    assert given.history == withheld.history
    np.testing.assert_equal(given.autoencoder.get_weights(), withheld.autoencoder.get_weights())


def test_the_body_for_topics_is_no_larger_for_wider_rows():
    def body_for(side, **options):
        block = Block(name="x", kind="image", shape=(side, side, 1))
        return build_for(normal(80, side**2), None, [block], goal="hash", match="topics", **options)

    small, large = body_for(12), body_for(24)
    assert large.recipe.body.kind == "projected"
    assert [v.shape for v in large.trainable_variables] == [
        v.shape for v in small.trainable_variables
    ]
    assert body_for(12, model="conv").recipe.body.branches == {"image": "conv"}
