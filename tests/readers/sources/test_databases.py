"""DATA as a query, on a real SQLite and a real PostgreSQL."""

import sqlite3
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diabolo.readers import limits
from diabolo.readers.sources import databases
from diabolo.schemas import queries
from diabolo.schemas.errors import InputError
from support import postgres
from support.postgres import PASSWORD
from support.runs import diabolo
from support.tables import (
    assert_same_tensors,
    describe,
    inspect,
    means,
    means_of,
    options,
    readings,
    scoring_rows,
    skipped,
    training_rows,
)

TABLE = readings(200)
ALL = "?query=SELECT * FROM wells"


@pytest.fixture
def sqlite(tmp_path):
    with sqlite3.connect(tmp_path / "my wells.db") as database:
        TABLE.to_sql("wells", database, index=False)
    return f"sqlite:///{tmp_path}/my wells.db"


@pytest.fixture(scope="module")
def server():
    with postgres.running() as server:
        rows = ", ".join(map(str, TABLE.itertuples(index=False, name=None)))
        server.execute("CREATE TABLE wells (site text, depth numeric(6, 2), flow float8)")
        server.execute(f"INSERT INTO wells VALUES {rows}")
        yield server


@pytest.fixture(params=["sqlite", "server"])
def url(request):
    found = request.getfixturevalue(request.param)
    return found if request.param == "sqlite" else found.url()


def test_a_query_reads_as_a_file_does(url, tmp_path):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    expected = training_rows(tmp_path / "t.csv")
    assert_same_tensors(training_rows(url + ALL), expected)
    assert_same_tensors(scoring_rows(url + ALL, describe(tmp_path / "t.csv")), expected)
    some = inspect(f"{url}{ALL} WHERE site LIKE '%th' AND site <> 'a&b=?@:';")
    assert means(some) == means_of(TABLE[TABLE["site"] != "east"])


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", "has no query"),
        ("?query=SELECT * FROM wels", "wels"),
        (f"{ALL} WHERE depth < 0", "no rows"),
        ("?query=DELETE FROM wells RETURNING depth", "only reads"),
    ],
)
def test_a_bad_query_is_explained_and_changes_nothing(url, query, message):
    with pytest.raises(InputError, match=message) as raised:
        inspect(url + query)
    assert PASSWORD not in str(raised.value)
    assert inspect(url + ALL).rows == 200


def test_an_endless_result_stops_at_the_limit(sqlite, monkeypatch):
    monkeypatch.setattr(limits, "RESULT_BYTES", 1 << 20)
    endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c"
    with pytest.raises(InputError, match="size of the query's result"):
        inspect(f"{sqlite}?query={endless}")


def test_a_sqlite_column_whose_type_shows_late(sqlite, monkeypatch):
    monkeypatch.setattr(databases, "TYPED_ROWS", (50, 1000))
    query = "?query=SELECT flow, CASE WHEN rowid > 100 THEN 0.5 END AS late FROM wells"
    assert means(inspect(sqlite + query))["late"] == 0.5


def test_an_absent_sqlite_file_is_not_made(tmp_path):
    with pytest.raises(InputError, match="names no file"):
        inspect(f"sqlite:///{tmp_path}/absent.db{ALL}")
    assert not list(tmp_path.iterdir())


def test_postgresqls_types(server):
    columns = (
        "depth, interval '1 day 5 seconds' AS wait, timestamptz '1970-01-02 01:00+01' AS seen, "
        "flow > 0 AS rising, gen_random_uuid() AS tag, inet '127.0.0.1' AS peer, "
        "ARRAY[flow, flow] AS pair"
    )
    found = inspect(f"{server.url()}?query=SELECT {columns} FROM wells")
    expected = {"wait": 86_405, "seen": 86_400, "rising": "category", "pair": "vector"}
    assert means(found) == means_of(TABLE[["depth"]]) | expected
    assert list(skipped(found)) == ["tag", "peer"]


def test_a_wrong_password_or_an_unknown_database_is_named_without_it(server):
    for url in (server.url("wr0ng"), "mysql://analyst:wr0ng@127.0.0.1/wells"):
        with pytest.raises(InputError, match=r"authentication failed|postgresql://") as raised:
            inspect(url + ALL)
        assert "wr0ng" not in str(raised.value)


@given(
    st.text(min_size=1),
    st.sampled_from(["u:{}@h:5/d?", "u@h/d?password={}&", "h:5/d?a=b@c&password={}&"]),
)
def test_settings_never_hold_a_password(password, form):
    sql = "SELECT 'x://a:b@c?password=d'"
    given_options = options(f"postgresql://{form.format(quote(password, safe=''))}query={sql}")
    assert (
        given_options.data
        == f"postgresql://{form.replace(':{}', '').replace('password={}&', '')}query={sql}"
    )
    assert queries.parsed(given_options.data).secrets == {"password": password}


def test_results_are_not_written_over_the_database(sqlite, tmp_path):
    done = diabolo("score", sqlite + ALL, "-o", tmp_path / "my wells.db")
    assert (done.returncode, "would overwrite" in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_run_leaves_the_password_nowhere(server, tmp_path):
    area = "CASE WHEN flow > 0 THEN 'NA' ELSE 'EU' END AS area"
    data = f"{server.url()}?query=SELECT *, {area} FROM wells"
    run = diabolo("run", data, "--epochs", "2", "--force", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert "postgresql://analyst@127.0.0.1" in run.stdout
    rebuilt = diabolo("reconstruct", data, "-o", "out.csv", cwd=tmp_path)
    assert '"NA"' in (tmp_path / "out.csv").read_text()
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    printed = [text.encode() for done in (run, rebuilt) for text in (done.stdout, done.stderr)]
    assert not any(b"w0rd" in content for content in [*written, *printed])
