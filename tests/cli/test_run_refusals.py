"""Bad data or options end with status 2 and the cause, before TensorFlow loads."""

import os

import pytest

from support.runs import diabolo, mixed_table


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "absent.csv"),
        (["table.csv", "--label", "lable"], "lable"),
        (["table.csv", "--code-size", "0"], "code_size"),
        (["table.csv", "--goal", "win"], "goal"),
        (["table.csv", "--model", "sparce"], "sparce"),
        (["table.csv", "--name", "../up"], "cannot name a model"),
        (["table.csv", "--config", "absent.yaml"], "absent.yaml"),
        (["table.csv", "-w", "table.csv/inside"], "Cannot write to the workspace"),
        (["table.csv", "-w", "run[1]"], "reads as a pattern"),
        (["stray.csv"], "oops"),
    ],
)
def test_the_cause_is_named(tmp_path, arguments, cause):
    table = mixed_table(200)
    table.to_csv(tmp_path / "table.csv", index=False)
    table.astype({"depth": object}).assign(depth=[*table["depth"][:-1], "oops"]).to_csv(
        tmp_path / "stray.csv", index=False
    )
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = diabolo("run", *arguments, cwd=tmp_path, env=environment)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines() if "|" in line}
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert "typer" in imported
    assert "tensorflow" not in imported
    assert not (tmp_path / "diabolo-workspace").exists()


@pytest.mark.parametrize(
    "arguments", [["--config", "job.yaml"], ["a.csv", "-o", "./a.csv"], [".", "-o", "a.csv"]]
)
def test_a_manifest_is_not_written_over_an_input(tmp_path, arguments):
    for name in ("job.yaml", "a.csv"):
        (tmp_path / name).write_text("data: a.csv")
    done = diabolo("kubeflow", "job", *arguments, "--image", "mine", cwd=tmp_path)
    assert (done.returncode, "would overwrite the input" in done.stderr) == (2, True)
    assert {path.read_text() for path in tmp_path.iterdir()} == {"data: a.csv"}
