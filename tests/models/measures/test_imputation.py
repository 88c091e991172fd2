import numpy as np

from diabolo.models.measures import MEASURES, Sample
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions
from support.models import numbers


class Constant:
    """Fills with one row, and so would make no error on a cell that was left in sight."""

    def impute(self, x):
        return np.where(np.isnan(x), [1, 1, 0.2, 0.3, 0.5], x)


def test_each_cell_that_a_row_has_is_hidden_and_counts_once():
    blocks = [*numbers(2), Block(name="size", kind="category", shape=(3,))]
    x = np.float32([[0, 3, 1, 0, 0], [np.nan, 1.5, 0, 1, 0], [np.nan] * 5])
    losses = MEASURES["imputation"](Constant(), Sample(x, np.full(3, -1), blocks, ModelOptions()))
    np.testing.assert_allclose(losses, [(1 + 2 + 1) / 3, (0.5 + 0) / 2, 0])
