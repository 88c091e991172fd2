"""On any kind of data, the verdict's ratio to PCA holds on the user's next rows."""

import pytest

from benchmarks.support.forecasts import forecast_and_outcome
from benchmarks.support.kinds import KINDS

pytestmark = pytest.mark.slow

ROUNDING = 1e-3


@pytest.mark.parametrize("kind", KINDS)
def test_fresh_rows_get_what_the_verdict_says(kind, tmp_path):
    result, ratio = forecast_and_outcome(kind, 0, tmp_path)
    [against] = result.verdict.comparisons
    low, high = against.interval
    assert result.blessed
    assert against.worse_by < ROUNDING
    assert 1 + low - ROUNDING <= ratio <= 1 + high + ROUNDING
