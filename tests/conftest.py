import json
import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from support.runs import SENTINEL, TableRun, diabolo, mixed_table

os.environ["NO_GCE_CHECK"] = "true"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data sets beside the checkout. Tests that ask for it skip without it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def table_run(tmp_path_factory):
    """One real run of the command, which all workers share. Copy its workspace to change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "table-run"
    folder.mkdir(exist_ok=True)
    data, workspace = folder / "table.csv", folder / "workspace"
    output, messages = folder / "output.json", folder / "messages.txt"
    arguments = ["run", str(data), "--label", "label", "--id", "id", f"--missing={SENTINEL}"]
    arguments += ["--code-size", "3", "--bits", "12"]
    with FileLock(folder / "lock"):
        if not output.exists():
            mixed_table().to_csv(data, index=False)
            done = diabolo(*arguments, "-w", workspace, "--json")
            assert done.returncode == 0, done.stderr
            messages.write_text(done.stderr)
            output.write_text(done.stdout)
    result = json.loads(output.read_text())
    return TableRun(workspace, data, arguments, result, messages.read_text())
