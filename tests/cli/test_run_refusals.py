"""Bad data or options end with status 2 and the cause, before TensorFlow loads."""

import pytest

from support.commands import invoke, invoke_without_tensorflow
from support.runs import mixed_table

CAUSES = {
    "run absent.csv": "absent.csv",
    "run table.csv --label lable": "lable",
    "run table.csv --code-size 0": "code_size",
    "run table.csv --goal win": "goal",
    "run table.csv --model sparce": "sparce",
    "run table.csv --name ../up": "cannot name a model",
    "run table.csv --config absent.yaml": "absent.yaml",
    "run table.csv -w table.csv/inside": "Cannot write to the workspace",
    "run table.csv -w run[1]": "reads as a pattern",
    "run stray.csv": "oops",
    "inspect table.csv --label dpth": "Did you mean 'depth'",
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("refusals"), mixed_table(200)
    table.to_csv(folder / "table.csv", index=False)
    table.assign(depth=[*table["depth"][:-1], "oops"]).to_csv(folder / "stray.csv", index=False)
    done = invoke_without_tensorflow(CAUSES, folder)
    assert not (folder / "diabolo-workspace").exists()
    return done


@pytest.mark.parametrize("line", CAUSES)
def test_the_cause_is_named(refusals, line):
    assert refusals[line].status == 2
    assert CAUSES[line] in refusals[line].stderr
    assert "Traceback" not in refusals[line].stderr


@pytest.mark.parametrize("arguments", ["--config job.yaml", "a.csv -o ./a.csv", ". -o a.csv"])
def test_a_manifest_is_not_written_over_an_input(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    for name in ("job.yaml", "a.csv"):
        (tmp_path / name).write_text("data: a.csv")
    done = invoke("kubeflow", "job", *arguments.split(), "--image", "mine")
    assert (done.status, "would overwrite the input" in done.stderr) == (2, True)
    assert {path.read_text() for path in tmp_path.iterdir()} == {"data: a.csv"}
