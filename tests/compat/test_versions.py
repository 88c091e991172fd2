from importlib.metadata import version

import pytest
from packaging.specifiers import SpecifierSet

from diabolo.compat import VERSION_BOUNDS


@pytest.mark.parametrize("library", VERSION_BOUNDS)
def test_the_workarounds_were_written_for_the_installed_version(library):
    """On an upgrade, check the workarounds against the new source before raising the bound."""
    assert version(library) in SpecifierSet(VERSION_BOUNDS[library])
