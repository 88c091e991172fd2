"""Installs into fresh environments outside the checkout, with no lock file, as a user's are."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.runs import mixed_table
from support.serving import Server

ROOT = Path(__file__).parents[2]
UV = os.environ.get("UV", "uv")


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    """The checkout's files as they are now, committed or not."""
    copy = tmp_path / "repository"
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    call("git", "init", cwd=copy)
    call("git", "add", ".", cwd=copy)
    call("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All", cwd=copy)
    return copy


def installed(requirement, folder):
    call(UV, "venv", "--python", sys.executable, "fresh", cwd=folder)
    call(UV, "pip", "install", "--python", "fresh", requirement, cwd=folder)
    return folder / "fresh" / "bin"


def wheel(repository):
    call(UV, "build", "--python", sys.executable, cwd=repository)
    [built] = repository.glob("dist/*.whl")
    return built


def git_url(repository):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_main_job_runs(source, repository, tmp_path):
    diabolo = installed(source(repository), tmp_path) / "diabolo"
    shutil.rmtree(repository)
    mixed_table().to_csv(tmp_path / "table.csv", index=False)
    printed = call(diabolo, "run", "table.csv", "--code-size=3", "--json", cwd=tmp_path)
    assert json.loads(printed)["blessed"]
    call(diabolo, "encode", "table.csv", "-o", "codes.npy", cwd=tmp_path)
    assert np.load(tmp_path / "codes.npy").shape == (600, 3)


def test_the_client_needs_no_tensorflow(repository, tmp_path):
    python = installed(f"{git_url(repository)}#subdirectory=client", tmp_path) / "python"
    with tarfile.open(ROOT / "tests" / "stored" / "0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    script = """if True:
        import importlib.util, sys, numpy, pandas, diabolo.serving
        assert importlib.util.find_spec("tensorflow") is None
        client = diabolo.serving.Client(sys.argv[1])
        numpy.save("codes.npy", client.encode(pandas.read_csv("table.csv")))
        print(len(client.score("table.csv")))
        client.search("table.csv", k=3).to_csv("found.csv", index=False)
    """
    with Server("-w", tmp_path / "workspace") as server:
        assert call(python, "-c", script, server.address, cwd=tmp_path) == "120\n"
    expected = pd.read_csv(tmp_path / "codes.csv", index_col="id")
    np.testing.assert_allclose(np.load(tmp_path / "codes.npy"), expected, atol=1e-4)
    assert pd.read_csv(tmp_path / "found.csv").equals(pd.read_csv(tmp_path / "matches.csv"))


@pytest.mark.parametrize(
    ("here", "supported"),
    [
        (((3, 10), "Linux", "x86_64", "2.36"), True),
        (((3, 11), "Linux", "x86_64", "2.36"), False),
        (((3, 13), "Linux", "x86_64", "2.41"), True),
        (((3, 12), "Darwin", "arm64", ""), True),
        (((3, 14), "Linux", "x86_64", "2.41"), False),
        (((3, 9), "Linux", "x86_64", "2.41"), False),
        (((3, 12), "Linux", "x86_64", ""), False),
        (((3, 12), "Windows", "AMD64", ""), False),
    ],
)
def test_which_systems_are_supported(here, supported, monkeypatch):
    monkeypatch.setattr("setuptools.setup", lambda **_: None)
    assert runpy.run_path(str(ROOT / "setup.py"))["is_supported"](*here) == supported


def test_an_installer_on_another_system_is_told_what_to_use(repository, tmp_path):
    """`setarch` makes the kernel report a 32-bit machine."""
    call(UV, "venv", "--python", sys.executable, "fresh", cwd=tmp_path)
    command = ["setarch", "i686", UV, "pip", "install", "--python", "fresh", repository]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode != 0
    assert "Python 3.11 to 3.13, on x86-64 Linux" in done.stderr
