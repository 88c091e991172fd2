"""One message names every doubt, with a command that goes on."""

import json
import shlex
import sys

import pytest

from diabolo.schemas.errors import InputError
from support.commands import invoke
from support.tables import describe, readings, scoring_rows, write_columns


def test_the_offered_command_goes_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = range(200)
    columns = {
        "ward": ["At large" if n % 50 == 49 else n % 9 for n in rows],
        "bill, paid": [f"{'C' * (n % 20 == 19)}{5000 + n // 3}" for n in rows],
        "level": ["it's $(off)" if n == 7 else -9 if n == 8 else n * 37 % 90 / 4 for n in rows],
        "day": ["soon" if n == 3 else f"0{n % 9 + 1}/02/2024" for n in rows],
    }
    write_columns(tmp_path / "my seats.csv", **columns)
    (tmp_path / "run.yaml").write_text("missing: [-9]")
    line = ["inspect", "my seats.csv", "--json", "--config", "run.yaml"]
    monkeypatch.setattr(sys, "argv", ["diabolo", *line])
    first = invoke(*line)
    assert first.status == 2
    assert all(f"column {name!r}" in first.stderr for name in columns)
    program, *arguments = shlex.split(first.stderr.splitlines()[-1])
    found = json.loads(invoke(*arguments).stdout)["features"]
    assert program == "diabolo"
    assert [(f["kind"], f["missing"]) for f in found] == [
        ("category", 0),
        ("category", 0),
        ("number", 2),
        ("number", 1),
    ]


def test_a_file_to_score_has_all_its_bad_columns_named(tmp_path):
    readings().to_csv(path := tmp_path / "t.csv", index=False)
    dataset = describe(path)
    path.write_text("site,depth,flow\nnorth,1,2\nnorth,deep,2\nnorth,1,fast\nnorth,1,2\n")
    with pytest.raises(InputError, match=r"(?s)'deep' in column 'depth'.*'fast' in column 'flow'"):
        scoring_rows(path, dataset)
