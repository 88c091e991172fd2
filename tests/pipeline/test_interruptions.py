"""One run, stopped at twenty points in turn, and started again each time."""

import json
import re
import signal

import pytest

from diabolo.pipeline.history.runs import lineage, runs
from diabolo.serving import load
from diabolo.serving.integrity import find_damage
from diabolo.storage.versions import list_versions
from support.forked import Forked
from support.runs import contents, mixed_table

POINTS = [
    r"^open .*table\.csv",
    r"^open .*logs/.*\.log",
    r"^log Component ExampleGen is running",
    r"^open .*ExampleGen/.*Split-test/.*\.parquet",
    r"^open .*StatisticsGen/.* w",
    r"^log Component SchemaGen is finished",
    r"^open .*Transform/transformed/.* w",
    r"^open .*Baseline/.* w",
    r"^log Component Trainer is running",
    r"^log Progress\(epoch=3,",
    r"^os.rename .*partial-checkpoint",
    r"^open .*Trainer/model/.*manifest\.json w",
    r"^log Component Evaluator is running",
    r"^open .*Evaluator/.*verdict\.json w",
    r"^os.mkdir .*\.push-",
    r"^shutil.copyfile .*saved_model\.pb",
    r"^open .*\.push-.*push\.json w",
    r"^os.rename .*\.push-",
    r"^open \S*serving/model None",
    r"^open .*report\.html w",
]


@pytest.mark.slow
@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_what_is_served_stays_whole_and_the_same_command_finishes(
    table_run, workspace_copy, number, status
):
    base = workspace_copy.model_base("model")
    first = contents(base)
    command = [*table_run.arguments, "-w", workspace_copy.root, "--epochs=6", "--force", "--json"]
    for point in POINTS:
        stopped = Forked(*command, stop=(point, number)).wait()
        assert stopped.status == status, (point, stopped.stderr)
        assert "Traceback" not in stopped.stderr, point
        assert first.items() <= contents(base).items(), point
        assert not any(map(find_damage, list_versions(base).values())), point

    done = Forked(*command).wait()
    assert done.status == 0, done.stderr
    assert json.loads(done.stdout)["version"] == 2
    assert sorted(path.name for path in base.iterdir()) == ["1", "2"]
    assert load(workspace_copy.root).encode(mixed_table(5)).shape == (5, 3)
    assert lineage(workspace_copy, "model").made_by.settings["epochs"] == 6
    assert "unfinished" in {run.outcome for run in runs(workspace_copy)}

    logs = sorted(workspace_copy.logs.iterdir())[1:]
    epochs = re.findall(r"Progress\(epoch=(\d+)", "".join(log.read_text() for log in logs))
    assert epochs == ["1", "2", "4", "5", "6"], "no epoch twice; the third was stopped unlogged"
