"""No way in answers with a version whose files have changed since it was pushed."""

import json
import re
import shutil

import pytest
from typer.testing import CliRunner

from diabolo.cli.main import app
from diabolo.schemas.errors import InputError
from diabolo.schemas.manifest import MANIFEST_FILE
from diabolo.serving import Index, integrity, load
from diabolo.serving.integrity import CHECKSUMS_FILE, write_checksums
from support.commands import invoke
from support.serving import toy_rows

WEIGHTS = "variables/variables.data-00000-of-00001"


def flip(path):
    """One bit. In a manifest it is a digit's, which leaves the file readable."""
    content = bytearray(path.read_bytes())
    digit = re.search(rb'"code_size": ?(\d)', content)
    content[digit.start(1) if digit else len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.fixture
def version(workspace, monkeypatch):
    monkeypatch.chdir(workspace.parent)
    toy_rows(40).to_csv("rows.csv", index=False)
    write_checksums(workspace / "serving/model/1")
    return workspace / "serving/model/1"


@pytest.mark.parametrize("name", [WEIGHTS, "saved_model.pb", MANIFEST_FILE, CHECKSUMS_FILE])
def test_load_names_the_file_of_a_pushed_version(table_run, tmp_path, name):
    shutil.copytree(table_run.workspace / "serving", tmp_path / "serving")
    flip(tmp_path / "serving/model/1" / name)
    with pytest.raises(InputError, match=f"model/1 is damaged: .*{name}"):
        load(tmp_path)


@pytest.mark.parametrize(
    "line",
    [
        "encode rows.csv -o out.csv",
        "score rows.csv -o out.csv --beam=--direct_num_workers=1",
        "sample -o out.csv",
        "index rows.csv",
        "serve --port 0 --rest_api_port 0",
    ],
)
def test_each_command_refuses(workspace, version, line):
    flip(version / MANIFEST_FILE)
    done = invoke(*line.split(), "-w", workspace)
    assert done.status == 2
    assert f"{MANIFEST_FILE} no longer matches" in " ".join(done.stderr.split())
    assert not (workspace.parent / "out.csv").exists()


def test_an_indexs_copy_of_the_model_is_checked(workspace, version):
    Index.build("rows.csv", workspace)
    flip(workspace / "indexes/model/1/serving/model/1/saved_model.pb")
    with pytest.raises(InputError, match=r"saved_model\.pb no longer matches.*`diabolo index`"):
        Index(workspace)


@pytest.mark.parametrize("options", ["", "--beam=--direct_num_workers=1"])
def test_a_command_hashes_each_file_once(workspace, version, monkeypatch, options):
    hashed, checksum = [], integrity._checksum
    monkeypatch.setattr(integrity, "_checksum", lambda path: hashed.append(path) or checksum(path))
    done = CliRunner().invoke(app, f"encode rows.csv -o out.csv -w {workspace} {options}")
    assert done.exit_code == 0, done.output
    assert len(hashed) == len(json.loads((version / CHECKSUMS_FILE).read_text()))
