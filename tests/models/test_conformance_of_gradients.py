"""Every pair of presets that has a meaning builds and takes a gradient."""

import numpy as np
import pytest

from diabolo.models import build_for
from diabolo.models.backends import backend
from support.conformance import LABELS, PAIRS, X, tiny
from support.models import MIXED, array


@pytest.mark.slow
@pytest.mark.parametrize("pair", PAIRS, ids=",".join)
def test_a_pair_has_finite_terms_and_gradients(pair):
    model = build_for(X, LABELS, MIXED, **tiny(pair))
    model.steps.assign(model.planned_steps)
    terms, slopes = backend.gradients(
        lambda: model.terms(model.batch_of(X, LABELS)), model.trainable_variables, model.variables
    )
    slope = np.concatenate([array(slope).ravel() for slope in slopes])
    assert np.isfinite(array(terms)).all()
    assert np.isfinite(slope).all()
    assert slope.any()
