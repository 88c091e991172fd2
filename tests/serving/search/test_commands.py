"""`diabolo index` and `diabolo search`."""

import json

import numpy as np
import pandas as pd
import pytest

from support.commands import invoke
from support.search import text_rows, vector_rows


@pytest.fixture
def run(hashing, monkeypatch):
    monkeypatch.chdir(hashing.parent)
    vector_rows(30).to_csv("rows.csv", index=False)

    def run(line, status=0):
        done = invoke(*line.split(), "-w", hashing)
        assert done.status == status, done.stderr
        return done

    return run


def test_each_change_says_what_it_did(run):
    assert "replaced" not in run("index rows.csv --add").stderr
    assert "replaced the earlier index" in run("index rows.csv").stderr
    vector_rows(5, start=28).to_csv("more.csv", index=False)
    assert run("index more.csv --add").stdout == (
        "Added 5 rows, numbered from 30. They replaced 2 with the same ids. The index has 33.\n"
    )
    done = run("index --remove k2,k32,nobody --json")
    assert {"rows": 31, "removed": 2, "unknown": ["nobody"]}.items() < json.loads(
        done.stdout
    ).items()
    assert "1 of the ids are not in the index: 'nobody'" in done.stderr
    assert "made by version 1" in run("index more.csv --add --version 2", status=2).stderr

    done = run("search --duplicates -o copies.npy")
    assert "6 have copies, in 3 groups, and 6 have exact ones" in done.stdout
    assert "Finding exact copies" in done.stderr
    nearest = np.load("copies.npy")[:, 0]
    assert {row: match for row, match in enumerate(nearest) if 0 <= match < row} == {
        30: 0,
        31: 1,
        33: 3,
    }


def test_words_print_their_matches(run):
    notes = text_rows().replace({"key": {"gas+oil": "[red]gas\x1b[2J"}})
    notes.to_csv("notes.csv", index=False)
    run("index notes.csv --name notes")
    heading, first, _ = run("search --text oil,gas -k 2 --name notes").stdout.splitlines()
    assert heading.split() == ["rank", "match", "distance", "code_distance", "match_key"]
    assert first.endswith("[red]gas [2J")
    printed = json.loads(run("search --text oil --name notes --json -o oil.csv").stdout)["matches"]
    assert [one["match"] for one in printed] == pd.read_csv("oil.csv")["match"].tolist()
    assert "knows no word of 'xyzzy'" in run("search --text xyzzy --name notes", status=2).stderr

    pd.DataFrame({"note": ["xyzzy", "oil"]}).to_csv("asked.csv", index=False)
    done = run("search asked.csv --name notes -k 2 -o found.npy --json")
    assert json.loads(done.stdout)["empty_queries"] == 1
    assert "1 of the queries had nothing to search by" in done.stderr
    assert (np.load("found.npy") < 0).tolist() == [[True, True], [False, False]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("index", "Give DATA"),
        ("index rows.csv --remove k1", "Give DATA"),
        ("index --add --remove k1", "Give DATA"),
        ("index --remove k1", "has no index"),
        ("search rows.csv", "with -o"),
        ("search --text oil --tls-ca ca.pem", "is for a server"),
        ("search rows.csv --text oil", "either"),
        ("search --duplicates -o out.csv --server localhost:1", "where the workspace is"),
    ],
)
def test_a_mistake_names_its_cause(run, line, cause):
    assert cause in run(line, status=2).stderr
