import pytest

from diabolo.components.publishing import publish
from diabolo.schemas.workspace import versions


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "saved_model.pb").write_text("graph")
    return tmp_path / "source"


def test_a_version_is_unseen_until_it_is_whole(source, tmp_path):
    base, seen = tmp_path / "base", []
    (base / "007").mkdir(parents=True)
    published = publish(source, base, lambda staged: seen.extend(versions(base)))
    assert seen == [7]
    assert published == base / "8"
    assert (published / "saved_model.pb").read_text() == "graph"


def test_a_failed_check_leaves_nothing(source, tmp_path):
    with pytest.raises(ZeroDivisionError):
        publish(source, tmp_path / "base", lambda staged: 1 / 0)
    assert list((tmp_path / "base").iterdir()) == []
