"""A served version that is no longer what was pushed."""

import shutil

import pytest
from typer.testing import CliRunner

from diabolo.cli.main import app
from diabolo.pipeline.history.rollback import rollback
from diabolo.pipeline.served_version import check_same_features, is_served, version_to_beat
from diabolo.schemas.errors import InputError
from diabolo.serving.integrity import CHECKSUMS_FILE, find_damage
from diabolo.storage.versions import list_versions, read_manifest
from diabolo.storage.workspace import Workspace

WEIGHTS = "variables/variables.data-00000-of-00001"


def halved(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flipped(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "graph": lambda version: halved(version / "saved_model.pb"),
    "weights": lambda version: flipped(version / WEIGHTS),
    "manifest": lambda version: halved(version / "assets.extra/manifest.json"),
    "checksums": lambda version: halved(version / CHECKSUMS_FILE),
    "extras": lambda version: shutil.rmtree(version / "assets.extra"),
    "all": lambda version: (shutil.rmtree(version), version.mkdir()),
    "graph, with no checksums": lambda version: (
        (version / CHECKSUMS_FILE).unlink(),
        halved(version / "saved_model.pb"),
    ),
}


@pytest.fixture
def base(table_run, tmp_path):
    return shutil.copytree(table_run.workspace / "serving", tmp_path / "serving") / "model"


@pytest.mark.parametrize("part", DAMAGE)
def test_it_is_named_passed_over_and_can_be_rolled_back(base, tmp_path, part):
    manifest = read_manifest(shutil.copytree(base / "1", base / "2"))
    assert is_served(base, 2, manifest.digest)
    DAMAGE[part](base / "2")
    with pytest.raises(InputError, match=r"(?s)model/2, is damaged: .*--force"):
        check_same_features(base, manifest.dataset)
    assert not is_served(base, 2, manifest.digest)
    assert version_to_beat(base, "another recipe") == base / "1"
    with pytest.raises(InputError, match="Version 2 is damaged"):
        rollback(Workspace(tmp_path), "model", to=2)
    assert rollback(Workspace(tmp_path), "model").restores == 1
    assert is_served(base, 3, manifest.digest)


@pytest.mark.slow
def test_force_replaces_it(table_run, base, tmp_path):
    halved(base / "1" / "saved_model.pb")
    command = [*table_run.arguments, "-w", str(tmp_path), "--model", "linear", "--force"]
    done = CliRunner().invoke(app, command)
    assert done.exit_code == 0, done.stderr
    assert list(list_versions(base)) == [1, 2]
    assert find_damage(base / "2") is None
