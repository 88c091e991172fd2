import json
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import pytest
from filelock import FileLock
from hypothesis import settings

from diabolo import pipeline
from diabolo.compat.start_up import TFX_EXTENSIONS, speed_up_process
from diabolo.storage.workspace import Workspace
from support.runs import KINDS, SENTINEL, KindRun, TableRun, diabolo, mixed_table
from support.series import fleet

os.environ["NO_GCE_CHECK"] = "true"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

# What the command does to save time, short of hiding the libraries that tests use.
speed_up_process()
sys.modules[TFX_EXTENSIONS] = ModuleType(TFX_EXTENSIONS)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data sets beside the checkout. Tests that ask for it skip without it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not beside the checkout")
    return folder


@contextmanager
def one_worker_at_a_time(tmp_path_factory, name):
    """A folder that all of xdist's workers share, so that a costly run is made once."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        yield folder


@pytest.fixture(scope="session")
def table_run(tmp_path_factory):
    """One real run of the command. Copy its workspace to change it."""
    with one_worker_at_a_time(tmp_path_factory, "table-run") as folder:
        data, workspace = folder / "table.csv", folder / "workspace"
        output, messages = folder / "output.json", folder / "messages.txt"
        arguments = ["run", str(data), "--label", "label", "--id", "id", f"--missing={SENTINEL}"]
        arguments += ["--code-size", "3", "--bits", "12"]
        if not output.exists():
            mixed_table().to_csv(data, index=False)
            done = diabolo(*arguments, "-w", workspace, "--json")
            assert done.returncode == 0, done.stderr
            messages.write_text(done.stderr)
            output.write_text(done.stdout)
    result = json.loads(output.read_text())
    return TableRun(workspace, data, arguments, result, messages.read_text())


@pytest.fixture(scope="session")
def kind_runs(tmp_path_factory):
    """By the names in `KINDS`, a short real run on that kind of data, made when first asked for."""

    class Runs(dict):
        def __missing__(self, kind):
            with one_worker_at_a_time(tmp_path_factory, f"{kind}-run") as folder:
                workspace, record = folder / "workspace", folder / "run.json"
                if not record.exists():
                    data, options = KINDS[kind](folder)
                    short = {"epochs": 3, "code_size": 3, "force": True}
                    result = pipeline.run(data, workspace=workspace, **short, **options)
                    record.write_text(json.dumps([str(data), result.model_dump(mode="json")]))
            data, result = json.loads(record.read_text())
            return KindRun(workspace, Path(data), pipeline.RunResult.model_validate(result))

    return Runs()


@pytest.fixture
def workspace_copy(table_run, tmp_path):
    """`table_run`'s workspace in another place, free to change."""
    return Workspace(shutil.copytree(table_run.workspace, tmp_path / "copy"))


@pytest.fixture(scope="session")
def monitor_workspace(tmp_path_factory):
    """A real run with the goal monitor, on three weeks of `support.series.fleet`."""
    with one_worker_at_a_time(tmp_path_factory, "monitor-run") as folder:
        if not (folder / "workspace/serving").exists():
            fleet(21).to_csv(folder / "fleet.csv", index=False)
            options = {"goal": "monitor", "sequence": "host", "epochs": 3}
            assert pipeline.run(
                folder / "fleet.csv", workspace=folder / "workspace", **options
            ).blessed
    return folder / "workspace"
