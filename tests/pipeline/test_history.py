"""`runs`, `lineage`, `rollback` and `clean`, on copies of a real workspace."""

import json
import shutil
import subprocess
import sys
import threading

import pytest
from filelock import FileLock
from typer.testing import CliRunner

from diabolo import pipeline
from diabolo.cli.main import app
from diabolo.pipeline.callbacks import RunCallback
from diabolo.pipeline.history.cleaning import clean
from diabolo.pipeline.history.rollback import rollback
from diabolo.pipeline.history.runs import lineage, runs
from diabolo.pipeline.served_version import version_to_beat
from diabolo.schemas.errors import InputError
from diabolo.schemas.manifest import MANIFEST_FILE
from diabolo.schemas.results.verdict import PUSH_FILE, Push
from diabolo.serving import Index, load
from diabolo.serving.integrity import write_checksums
from diabolo.storage.versions import find_version, list_versions, read_manifest
from diabolo.storage.workspace import Workspace
from support.runs import SENTINEL, contents, mixed_table


@pytest.fixture
def workspace(workspace_copy):
    return workspace_copy


def push_another(workspace, digest):
    """The first version's files, as if another recipe had made a model with this digest."""
    base = workspace.model_base("model")
    folder = shutil.copytree(base / "1", base / str(max(list_versions(base)) + 1))
    manifest = read_manifest(folder).model_copy(update={"digest": digest})
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json())
    write_checksums(folder)
    (folder / PUSH_FILE).write_text(Push(recipe=digest, forced=False).model_dump_json())


def served(workspace):
    return read_manifest(find_version(workspace, "model")).digest


def test_runs_gives_the_figures_that_the_run_printed_and_loads_no_tensorflow(table_run):
    command = [sys.executable, "-X", "importtime", "-c", "from diabolo.cli.main import app; app()"]
    command += ["runs", "-w", table_run.workspace, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    run = json.loads(done.stdout)["runs"][-1]
    assert (run["outcome"], run["version"], run["serving"]) == ("passed", 1, True)
    for key in ("run", "verdict", "model", "report"):
        assert run[key] == table_run.result[key]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "ml_metadata" in imported
    assert not imported & {"tensorflow", "tfx", "keras"}


def test_the_commands_speak_in_words(workspace, table_run):
    push_another(workspace, "b")
    said = {
        command: CliRunner().invoke(app, [command, "-w", str(workspace.root)]).stdout
        for command in ("rollback", "clean", "runs", "lineage")
    }
    assert said["rollback"] == "Version 3 now serves the model of version 1.\n"
    assert said["clean"].startswith("Freed ")
    assert f"{table_run.result['squared_error']['pca']:.4g}" in said["runs"]
    for fact in ("a rollback to version 1", str(table_run.data), "bits: 12", "for PCA", "tfx 1."):
        assert fact in said["lineage"]
    assert "seed" not in said["lineage"]


def test_each_rollback_goes_one_model_further_back_and_deletes_nothing(workspace):
    first = served(workspace)
    push_another(workspace, "b")
    push_another(workspace, "c")
    before = contents(workspace.serving)

    assert (rollback(workspace, "model").version, served(workspace)) == (4, "b")
    assert (rollback(workspace, "model").version, served(workspace)) == (5, first)
    with pytest.raises(InputError, match="no model older"):
        rollback(workspace, "model")
    assert load(workspace.root).encode(mixed_table(5)).shape == (5, 3)
    assert (rollback(workspace, "model", to=4).restores, served(workspace)) == (2, "b")
    assert before.items() <= contents(workspace.serving).items()


def test_the_restored_recipe_is_not_held_against_the_withdrawn_model(workspace):
    base = workspace.model_base("model")
    recipe = Push.model_validate_json((base / "1" / PUSH_FILE).read_bytes()).recipe
    push_another(workspace, "b")
    rollback(workspace, "model")
    assert version_to_beat(base, recipe) == version_to_beat(base, "b") == base / "3"


def test_a_rollback_waits_for_a_run(workspace):
    push_another(workspace, "b")
    waiting, callback = threading.Event(), RunCallback()
    callback.started = lambda step: waiting.set()
    thread = threading.Thread(target=rollback, args=(workspace, "model", None, callback))
    with FileLock(workspace.lock):
        thread.start()
        assert waiting.wait(60)
        assert served(workspace) == "b"
    thread.join()
    assert served(workspace) != "b"


@pytest.mark.parametrize(
    ("ask", "complaint"),
    [
        (lambda w: rollback(w, "model", to=7), "has no version 7"),
        (lambda w: rollback(w, "model", to=2), "already serves"),
        (lambda w: rollback(w, "other"), "no model named 'other'"),
        (lambda w: lineage(w, "model"), "No run .* made version 2"),
    ],
)
def test_what_cannot_be_done_is_explained(workspace, ask, complaint):
    push_another(workspace, "b")
    with pytest.raises(InputError, match=complaint):
        ask(workspace)


@pytest.mark.parametrize("ask", [lambda w: list(runs(w)), clean, lambda w: rollback(w, "model")])
def test_a_mistyped_workspace_is_refused_and_not_created(tmp_path, ask):
    with pytest.raises(InputError, match="diabolo run"):
        ask(Workspace(tmp_path / "typo"))
    assert not list(tmp_path.iterdir())


def test_clean_removes_only_its_own_intermediate_files(workspace, table_run, tmp_path):
    Index.build(mixed_table(20), workspace.root)
    for folder in ("", "artifacts", "artifacts/Trainer/model/999", "checkpoints/mine"):
        (workspace.root / folder).mkdir(exist_ok=True, parents=True)
        (workspace.root / folder / "notes.txt").write_text("mine")
    [linked] = (workspace.artifacts / "Baseline" / "pca").iterdir()
    linked.symlink_to(shutil.move(linked, tmp_path / "elsewhere"))
    original, before = contents(table_run.workspace / "artifacts"), contents(workspace.root)
    history = list(runs(workspace)), lineage(workspace, "model")

    planned = clean(workspace, dry_run=True)
    assert contents(workspace.root).keys() == before.keys()
    assert clean(workspace) == planned

    gone = before.keys() - contents(workspace.root).keys()
    assert planned.bytes == sum(len(before[path]) for path in gone)
    assert {path.suffix for path in gone} >= {".parquet", ".npz", ".pb"}
    assert all(workspace.artifacts in path.parents and path.name != "notes.txt" for path in gone)
    assert (list(runs(workspace)), lineage(workspace, "model")) == history
    assert history[1].made_by.report.is_file()
    assert contents(table_run.workspace / "artifacts") == original
    assert (tmp_path / "elsewhere" / "pca.npz").exists()
    assert clean(workspace).bytes == 0


@pytest.mark.slow
def test_a_run_after_clean_makes_its_artifacts_again_and_reports_drift(workspace):
    """The first run is in this very folder, so that its artifacts would be in the cache."""
    table = mixed_table(200, seed=1)
    table["depth"] += 2
    table["size"] = table["size"].replace("large", "<b>huge")
    options = {"label": "label", "id": "id", "missing": SENTINEL, "code_size": 2, "epochs": 2}
    options |= {"workspace": workspace.root, "force": True}
    first = pipeline.run(table, **options)
    clean(workspace)
    second = pipeline.run(table, **options)

    assert second.cached == ()
    assert second.squared_error.pca == pytest.approx(first.squared_error.pca)
    assert lineage(workspace, "model", 2).made_by.run == first.run
    assert [run.run for run in runs(workspace)][:2] == [second.run, first.run]
    drift = second.report.read_text().partition('id="drift"')[2]
    assert "version 1" in drift
    assert '"notable"><td>depth</td>' in drift
    assert "new: &lt;b&gt;huge" in drift
    assert '"notable"><td>length</td>' not in drift
