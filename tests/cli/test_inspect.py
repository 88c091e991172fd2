import json

import pytest
from typer.testing import CliRunner

from diabolo.cli.main import app
from support.tables import orders


@pytest.fixture
def table(tmp_path):
    orders().rename(columns={"rate": "[red]rate\x1b"}).to_csv(tmp_path / "t.csv", index=False)
    return str(tmp_path / "t.csv")


def test_json_has_the_documented_fields(table):
    arguments = ["--label", "kind", "--ignore", "when,branch", "--ignore", "città", "--json"]
    found = json.loads(CliRunner().invoke(app, ["inspect", table, *arguments]).stdout)
    assert found["rows"] == 60
    assert found["features"][0] == {
        "name": "Amount (EUR)",
        "kind": "number",
        "missing": 1,
        "tensor": "amount_eur_",
        "mean": pytest.approx(orders()["Amount (EUR)"].mean()),
    }
    assert [column["name"] for column in found["skipped"] if "ignored" in column["why"]] == [
        "Città",
        "when",
        "branch",
    ]


def test_the_table_shows_names_as_plain_text(table):
    shown = CliRunner().invoke(app, ["inspect", table, "--set", "label=kind"]).stdout
    assert "60 rows, 5 features" in shown
    assert "[red]rate" in shown
    assert "Skipped 'order_id'" in shown
    assert "\x1b" not in shown
