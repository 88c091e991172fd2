import pytest

from diabolo.serving import load
from support.series import fleet


@pytest.fixture(scope="package")
def model(monitor_workspace):
    with load(monitor_workspace) as loaded:
        yield loaded


@pytest.fixture
def later():
    """The week after training, from Monday 22 January, with no fault."""
    return fleet(7, first_day=21)
