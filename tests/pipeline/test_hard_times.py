"""A workspace that is full, read-only, damaged, of a later format, or in use."""

import json
import shlex
import shutil
import signal
import subprocess

import numpy as np
import pytest

from diabolo import serving
from diabolo.cli.main import app
from diabolo.pipeline.history.runs import runs
from diabolo.schemas.errors import InputError
from diabolo.storage.versions import list_versions
from diabolo.storage.workspace import FORMAT_VERSION, Workspace
from support.forked import Forked
from support.runs import DIABOLO, contents, in_namespace, mixed_table
from support.serving import Server, eventually


def quick(table_run, workspace, *more):
    return [*table_run.arguments, "-w", str(workspace.root), "--epochs=2", "--force", *more]


@pytest.mark.slow
def test_a_full_disk_is_named_and_the_run_finishes_once_there_is_room(table_run, tmp_path):
    disk = Workspace(tmp_path / "disk")
    run = shlex.join([DIABOLO, *quick(table_run, disk, "--json")])
    script = f"""
        mkdir disk; mount -t tmpfs -o size=40m none disk; cp -r {table_run.workspace}/. disk
        head -c $(( ($(df --output=avail disk | tail -1) - 500) * 1024 )) /dev/zero > disk/filler
        {run} 2> full.txt || echo $? > status.txt
        diff -r disk/serving {table_run.workspace}/serving
        rm disk/filler; {run}
    """
    done = in_namespace("--mount", script, tmp_path)
    said = (tmp_path / "full.txt").read_text()
    assert (tmp_path / "status.txt").read_text() == "1\n"
    assert "The disk is full" in said
    assert "Traceback" not in said
    assert json.loads(done.stdout)["version"] == 2


@pytest.mark.slow
def test_a_read_only_workspace_answers_and_refuses_to_change(table_run, workspace_copy, tmp_path):
    script = f"""
        mount --bind -o ro copy copy
        {DIABOLO} encode {table_run.data} -w copy -o codes.npy
        {DIABOLO} runs -w copy --json > runs.json
        for command in {shlex.quote(shlex.join(quick(table_run, workspace_copy)))} 'clean -w copy'
        do eval {DIABOLO} "$command" 2>> refusals.txt || echo $? >> statuses.txt; done
    """
    in_namespace("--mount", script, tmp_path)
    assert np.load(tmp_path / "codes.npy").shape == (600, 3)
    assert json.loads((tmp_path / "runs.json").read_text())["runs"][0]["serving"]
    assert (tmp_path / "statuses.txt").read_text() == "2\n2\n"
    assert (tmp_path / "refusals.txt").read_text().count("Read-only file system") == 2


@pytest.mark.parametrize(
    "spoil",
    [
        lambda stored: b"not a database" * 100,
        lambda stored: stored[: len(stored) // 2],
        lambda stored: stored[:8192] + b"\xff" * 40_000 + stored[48_192:],
    ],
)
def test_a_damaged_metadata_store_is_named(workspace_copy, spoil):
    workspace_copy.metadata.write_bytes(spoil(workspace_copy.metadata.read_bytes()))
    with pytest.raises(InputError, match=r"metadata\.sqlite is damaged.*move it away"):
        list(runs(workspace_copy))


@pytest.mark.slow
def test_a_run_without_the_old_metadata_keeps_clear_of_the_old_artifacts(table_run, workspace_copy):
    workspace_copy.metadata.write_bytes(b"not a database" * 100)
    refused = Forked(*quick(table_run, workspace_copy)).wait()
    assert (refused.status, "is damaged" in refused.stderr) == (2, True)

    workspace_copy.metadata.unlink()
    [shard] = workspace_copy.artifacts.glob("ExampleGen/examples/1/Split-train/*")
    stray = shard.with_stem("999999-000000")
    shutil.copy(shard, stray)
    before = sorted(contents(workspace_copy.artifacts).values())
    mine = workspace_copy.artifacts / "figures" / "paper" / "2024"
    mine.mkdir(parents=True)
    assert Forked(*quick(table_run, workspace_copy)).wait().status == 0
    assert mine.exists()
    assert shard.exists()
    assert not stray.exists()
    assert sorted(contents(workspace_copy.orphans).values()) == before


def test_a_later_format_is_refused_by_every_way_in(table_run, workspace_copy):
    assert workspace_copy.format.read_text() == f"{FORMAT_VERSION}\n"
    workspace_copy.format.write_text(f"{FORMAT_VERSION + 1}\n")
    before = contents(workspace_copy.root)
    for command in (table_run.arguments, ["clean"]):
        with pytest.raises(InputError, match="Upgrade diabolo"):
            app([*command, "-w", str(workspace_copy.root)], standalone_mode=False)
    with pytest.raises(InputError, match="Upgrade diabolo"):
        serving.load(workspace_copy.root)
    assert contents(workspace_copy.root) == before


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ps"), reason="needs ps")
def test_two_runs_and_a_clean_take_turns_while_a_server_answers(table_run, workspace_copy, request):
    base, rows = workspace_copy.model_base("model"), mixed_table(5)
    with Server("-w", workspace_copy.root) as server:
        pause = r"^log Component Baseline is running", signal.SIGSTOP
        first = Forked(*quick(table_run, workspace_copy, "--seed=1"), stop=pause)
        request.addfinalizer(first.process.kill)
        eventually(lambda: "Transform" in first.stderr)
        second = Forked(*quick(table_run, workspace_copy, "--seed=2"))
        cleaner = Forked("clean", "-w", workspace_copy.root)
        eventually(lambda: "Waiting" in cleaner.stderr and "Checking" in second.stderr)
        eventually(lambda: is_stopped(first))
        assert "Loading TFX" not in second.stderr

        first.send(signal.SIGCONT)
        answers = 0
        while any(job.process.is_alive() for job in (first, second, cleaner)):
            assert np.isfinite(serving.Client(server.address).encode(rows)).all()
            answers += 1
            second.process.join(0.5)
        assert [job.wait().status for job in (first, second, cleaner)] == [0, 0, 0]
        assert answers > 1
        assert list(list_versions(base)) == [1, 2, 3]
        assert "for version 2" in second.stdout
        server.await_version("model", 3)
        expected = serving.load(workspace_copy.root).encode(rows)
        np.testing.assert_allclose(serving.Client(server.address).encode(rows), expected, atol=1e-5)


def is_stopped(job):
    command = ["ps", "-o", "state=", "-p", str(job.process.pid)]
    return subprocess.run(command, capture_output=True, text=True).stdout.startswith("T")
