from types import SimpleNamespace

import numpy as np
import pytest

from diabolo.models.measures import Sample
from diabolo.models.measures.detection import exaggerated, missed_anomalies
from diabolo.schemas.model_options import ModelOptions
from support.heads import numbers

LINE = np.ones(8) / 8**0.5


def near_a_line(rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 1)) * LINE + random.normal(0, 0.01, (rows, 8))
    return Sample(x.astype(np.float32), np.full(rows, -1), [numbers(8)], ModelOptions())


def off_the_line(x):
    return np.linalg.norm(x - np.outer(x @ LINE, LINE), axis=1)


def test_an_exaggerated_row_is_far_out_and_breaks_no_relation():
    sample = near_a_line(200)
    far = exaggerated(sample)
    moved = np.linalg.norm(far - sample.x, axis=1)
    assert np.median(moved) == pytest.approx(3 * (sample.x @ LINE).std(), rel=1e-3)
    assert np.median(off_the_line(far)) < 0.03


@pytest.mark.parametrize("rows", [12, 300])
def test_made_up_anomalies_rank_detectors_by_how_many_kinds_they_find(rows):
    def missed(score):
        predictor = SimpleNamespace(predict=lambda x: {"score": score(x)})
        losses = missed_anomalies(predictor, near_a_line(rows))
        assert losses.shape == (rows,)
        return losses.mean()

    both = missed(lambda x: (off_the_line(x) / 0.03) ** 2 + (x @ LINE) ** 2)
    assert both + 0.05 < missed(off_the_line) < 0.3
    assert missed(lambda x: np.zeros(len(x))) == 0.5
