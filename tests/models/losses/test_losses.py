import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from diabolo.models import LOSSES, build_for
from diabolo.models.backends import backend
from diabolo.schemas.blocks import Block, spans
from diabolo.schemas.errors import InputError
from diabolo.schemas.slots.settings import LossSettings
from support.models import MIXED, array, mixed_rows, normal, scrambled, step_of

X, LABELS = mixed_rows()
DENSE = {"hidden": [5]}


def per_row(**loss):
    model = scrambled(X, LABELS, MIXED, body=DENSE, loss=loss)
    step = step_of(model, X, LABELS)
    return model, array(step.outputs), array(model.reconstruction_loss.per_row(step))


def test_squared_error_sums_the_observed_cells():
    _, outputs, got = per_row(project=False)
    np.testing.assert_allclose(got, np.nansum((X - outputs) ** 2, axis=1), rtol=1e-5)


def test_projected_squared_error_has_the_gradient_of_its_value():
    """L-BFGS needs that, although the projection is outside the gradient's path."""
    model = scrambled(X, LABELS, MIXED, body=DENSE)
    step = step_of(model, X)

    def loss(outputs):
        changed = step._replace(
            outputs=outputs, reconstruction=model.reconstruction_loss.expected(outputs)
        )
        return model.reconstruction_loss.per_row(changed)

    slope = array(backend.vjp(loss, step.outputs, step.outputs[:, 0] * 0 + 1))
    nudge = 2e-3 * normal(*X.shape)
    change = array(loss(step.outputs + nudge) - loss(step.outputs - nudge)) / 2
    np.testing.assert_allclose(slope, 2 * array(step.residual), atol=1e-5)
    np.testing.assert_allclose(change, (slope * nudge).sum(axis=1), atol=1e-4)


@given(st.lists(st.sampled_from([1, 2, 3, 5, 40]), min_size=1, max_size=4), st.integers(0, 99))
def test_categories_move_to_the_nearest_probabilities(widths, seed):
    blocks = [Block(name="c", kind="category", shape=(width,)) for width in widths]
    outputs = normal(2, sum(widths), seed=seed)
    got = array(LOSSES["squared"](LossSettings(), blocks).expected(outputs))
    for span in spans(blocks):
        z = outputs[0, span]
        shift = optimize.brentq(lambda t, z=z: np.maximum(z - t, 0).sum() - 1, -20, 20)
        np.testing.assert_allclose(got[0, span], np.maximum(z - shift, 0), atol=1e-5)


def test_the_projection_never_raises_an_error():
    outputs = np.nan_to_num(X) + normal(*X.shape)
    projected = array(LOSSES["squared"](LossSettings(), MIXED).expected(outputs))
    before, after = (np.nansum((X - rows) ** 2, axis=1) for rows in (outputs, projected))
    assert (after < before).all()
    np.testing.assert_array_equal(projected[:, :3], outputs[:, :3])


def test_cross_entropy_follows_each_blocks_kind():
    model, z, got = per_row(kind="cross_entropy")
    _, colour, picture, _, note = spans(MIXED)
    cells, p = (X - z) ** 2, special.expit(z[:, picture])
    cells[:, picture] = -(X[:, picture] * np.log(p) + (1 - X[:, picture]) * np.log(1 - p))
    for span in (colour, note):
        cells[:, span] = -X[:, span] * special.log_softmax(z[:, span], axis=1)
    np.testing.assert_allclose(got, np.nansum(cells, axis=1), rtol=1e-4)

    rebuilt = array(model.reconstruct(X))
    np.testing.assert_allclose(rebuilt[:, picture], p, atol=1e-5)
    np.testing.assert_allclose(rebuilt[:, colour], special.softmax(z[:, colour], 1), atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(rebuilt[:, note], axis=1), 1, atol=1e-5)


def test_cross_entropy_is_refused_for_plain_numbers():
    with pytest.raises(InputError, match="values from 0 to 1"):
        build_for(normal(20, 5), loss="cross_entropy")


def test_correntropy_is_minus_the_gaussian_kernel():
    _, outputs, got = per_row(kind="correntropy", width=0.7, project=False)
    np.testing.assert_allclose(
        got, -np.nansum(stats.norm.pdf(X - outputs, scale=0.7), 1), rtol=1e-5
    )


def test_the_gaussian_loss_is_a_negative_log_density():
    model, outputs, got = per_row(kind="gaussian", project=False)
    spread = np.sqrt(array(model.reconstruction_loss.variance()))
    np.testing.assert_allclose(got, -np.nansum(stats.norm.logpdf(X, outputs, spread), 1), rtol=1e-4)


def test_the_hinge_wants_positives_inside_the_margin_and_negatives_outside():
    _, outputs, got = per_row(kind="hinge", margin=4, gap=0, project=False)
    norms, signs = np.sqrt(np.nansum((X - outputs) ** 2, axis=1)), np.where(LABELS == 0, 1, -1)
    assert 0 < np.count_nonzero(got) < len(got)
    np.testing.assert_allclose(got, np.maximum(0, signs * (norms - 4)), atol=1e-5)


def test_the_hinge_is_refused_without_classes():
    with pytest.raises(InputError, match="--label"):
        build_for(normal(20, 5), model="discriminative")
