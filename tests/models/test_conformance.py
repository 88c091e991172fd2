"""Each preset builds, trains, saves, loads, exports, and answers the same in a TF1 Session."""

import pytest

from diabolo.schemas.slots.presets import PRESETS
from support.conformance import LARGE_GRAPHS, conform

CASES = [pytest.param(name, marks=[pytest.mark.slow] * (name in LARGE_GRAPHS)) for name in PRESETS]


@pytest.mark.parametrize("preset", CASES)
def test_a_preset_conforms(preset, tmp_path):
    conform((preset,), tmp_path)


def test_the_projected_body_conforms(tmp_path):
    conform(("hashing",), tmp_path, kind="projected")
