import pytest

from diabolo.pipeline.digests import Digests
from diabolo.schemas.config import load_config
from diabolo.schemas.errors import InputError


@pytest.fixture
def digests(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    return lambda **options: Digests.of(
        load_config(None, [], {"data": tmp_path / "a.csv", **options})
    )


def test_a_setting_changes_the_recipe_alone(digests):
    plain, other = digests(), digests(seed=1)
    assert (plain.data, plain.code) == (other.data, other.code)
    assert plain.recipe != other.recipe
    assert digests(name="other", force=True) == plain


def test_edited_code_is_never_served_from_the_cache(digests, tmp_path):
    plugin = tmp_path / "plugin.py"
    plugin.write_text("WEIGHT = 1")
    before = digests(plugins=[str(plugin)])
    plugin.write_text("WEIGHT = 2")
    after = digests(plugins=[str(plugin)])
    assert before.data == after.data
    assert before.code != after.code


def test_an_absent_plugin_is_named(digests):
    with pytest.raises(InputError, match=r"no plugin no\.such"):
        digests(plugins=["no.such"])
