import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.support.made_up import shifted_pairs
from diabolo.models import build_for
from diabolo.schemas.errors import InputError
from support.models import array, normal, run, scrambled


def test_each_half_is_rebuilt_from_the_code_and_the_other_half_alone():
    x = normal(9, 7)
    body = scrambled(x, model="gated", code_size=2).body
    code, changed = normal(9, 2), x + np.repeat(np.float32([1, 0]), [3, 4])
    before, after = (array(body.reconstruct(code, rows, None)) for rows in (x, changed))
    np.testing.assert_array_equal(before[:, :3], after[:, :3])
    assert (before[:, 3:] != after[:, 3:]).all()


def test_a_row_without_two_halves_is_refused():
    with pytest.raises(InputError, match="two halves"):
        build_for(normal(20, 1), model="gated,denoising")


@pytest.mark.slow
def test_the_code_tells_the_shift_where_that_of_basic_does_not():
    x, shift = shifted_pairs(3000)
    models, told = {}, {}
    for preset in ("gated", "basic"):
        models[preset] = run(x[500:], model=preset, code_size=4, epochs=30).autoencoder
        code = array(models[preset].encode(x))
        told[preset] = (
            KNeighborsClassifier().fit(code[500:], shift[500:]).score(code[:500], shift[:500])
        )
    assert told["gated"] > 0.95
    assert told["basic"] < 0.6

    analogies = array(models["gated"].decode(models["gated"].encode(x[:50])))
    wanted = [np.roll(row[:12], by) for row, by in zip(analogies, shift, strict=False)]
    assert np.corrcoef(np.ravel(wanted), analogies[:, 12:].ravel())[0, 1] > 0.9
