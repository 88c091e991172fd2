import numpy as np
import pytest

from benchmarks.support.made_up import waves
from diabolo.models import build_for
from diabolo.models.contrib.folded_pca import folded_pca
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.errors import InputError
from support.models import array, normal, run, scrambled, step_of

STEPS = 15
BLOCKS = [Block(name="x", kind="sequence", shape=(STEPS, 2))]
X = waves(1200, 5, STEPS).reshape(1200, -1)


def test_it_starts_as_its_baseline():
    model = build_for(X, blocks=BLOCKS, model="recursive", code_size=5)
    misses = array(model.reconstruct(X)) - folded_pca(Rows.of(X), BLOCKS, 5)(X)
    assert np.abs(misses[np.isfinite(X)]).max() < 1e-3


def test_the_plain_form_pays_for_both_inputs_of_each_real_fold():
    x = X[:6]
    model = scrambled(X, blocks=BLOCKS, model="recursive", code_size=3, body={"hidden": [4]})
    body, real, total = model.body, np.array([True]), 0
    for row in np.pad(x, [(0, 0), (0, 2)], constant_values=np.nan):
        code = np.zeros((1, 3), np.float32)
        for piece in row.reshape(8, 1, 4):
            if np.isfinite(piece).any():
                folded = body.fold(code, np.nan_to_num(piece), real)
                earlier, rebuilt = map(array, body.unfold(folded, real))
                total += np.square(earlier - code).sum() + np.nansum(np.square(rebuilt - piece))
                code = array(folded)
    assert array(model.terms(step_of(model, x).batch)).sum() == pytest.approx(total / 6, rel=1e-4)


def test_no_count_of_folds_overflows():
    body = scrambled(X, blocks=BLOCKS, model="unfolding", code_size=3, body={"hidden": [4]}).body
    assert np.linalg.norm(array(body.linear), 2) <= 1 + 1e-5
    for variable in body.trainable_variables:
        variable.assign(1000 * variable)
    code = 1e6 * normal(4, 3)
    folded = array(body.fold(code, normal(4, 4), np.full(4, True)))
    assert (np.linalg.norm(folded, axis=1) < np.linalg.norm(code, axis=1) + 100).all()


def test_other_data_is_refused():
    with pytest.raises(InputError, match="for sequences"):
        build_for(normal(20, 6), model="recursive")


@pytest.mark.slow
def test_the_unfolding_form_rebuilds_early_steps_better():
    def early_error(rebuild):
        return np.square(array(rebuild(X[:200])) - X[:200])[:, :8].mean()

    plain, unfolding = (
        early_error(run(X[200:], blocks=BLOCKS, model=form, code_size=4, epochs=50)[0].reconstruct)
        for form in ("recursive", "unfolding")
    )
    assert unfolding < 0.7 * plain
    assert plain < early_error(folded_pca(Rows.of(X[200:]), BLOCKS, 4))
