import subprocess
import sys
from pathlib import Path

import pytest

from diabolo.schemas.errors import DiaboloError
from diabolo.storage.publishing import publish
from diabolo.storage.versions import list_versions

KILL_AT_EACH_MOMENT = """
import itertools, os, pathlib, signal, sys
from diabolo.storage.publishing import publish

source, folder = map(pathlib.Path, sys.argv[1:])
for moment in itertools.count():
    if not os.fork():
        events = itertools.count()
        sys.addaudithook(lambda *_: next(events) == moment and signal.raise_signal(signal.SIGKILL))
        publish(source, folder / f"killed-{moment}", lambda staged: None)
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "saved_model.pb").write_text("graph")
    return tmp_path / "source"


def test_a_version_is_unseen_until_it_is_whole(source, tmp_path):
    base, seen = tmp_path / "base", []
    (base / "007").mkdir(parents=True)
    published = publish(source, base, lambda staged: seen.extend(list_versions(base)))
    assert seen == [7]
    assert published == base / "8"
    assert (published / "saved_model.pb").read_text() == "graph"


def test_a_failed_check_leaves_nothing(source, tmp_path):
    with pytest.raises(ZeroDivisionError):
        publish(source, tmp_path / "base", lambda staged: 1 / 0)
    assert list((tmp_path / "base").iterdir()) == []


def test_a_number_is_taken_once(source, tmp_path):
    base = tmp_path / "base"
    with pytest.raises(DiaboloError, match="Another run pushed"):
        publish(source, base, lambda staged: (base / "1").mkdir())
    assert [path.name for path in base.rglob("*")] == ["1"]


def test_a_push_killed_at_any_moment_leaves_nothing_in_the_way(source, tmp_path):
    (source / "variables").mkdir()
    (source / "variables" / "data").write_text("weights")
    subprocess.run([sys.executable, "-c", KILL_AT_EACH_MOMENT, source, tmp_path], check=True)
    bases = list(tmp_path.glob("killed-*"))
    assert len(bases) > 15
    assert any(list(base.glob(".*/version/*")) for base in bases)
    assert {len(list_versions(base)) for base in bases} == {0, 1}
    for base in bases:
        publish(source, base, lambda staged: None)
        assert sorted(base.iterdir()) == list(list_versions(base).values())
        assert all(contents(version) == contents(source) for version in base.iterdir())


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder): path.read_bytes() for path in files}
