import io
import json
import re
import socket
import subprocess
import urllib.request
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from diabolo.schemas.errors import InputError
from diabolo.serving import Client, Monitor, NewVersionWarning, load
from diabolo.serving.errors import is_unavailable
from diabolo.serving.monitoring.watching import LineReader
from support.commands import invoke
from support.runs import DIABOLO, diabolo
from support.series import SCALES, fleet, rows_from
from support.serving import Server

pytestmark = pytest.mark.filterwarnings("ignore::diabolo.serving.WarmUpWarning")


def faulty():
    """A week with a level that changes, a silence, and a new host that finishes its warm-up."""
    table = pd.concat([fleet(15, 13, {"new": 5.0}), fleet(7, 21)], ignore_index=True)
    table.loc[rows_from(table, "web", "2024-01-23", 10_000), "cpu"] += 8
    table = table.drop(rows_from(table, "edge", "2024-01-24", 30))
    return table.sort_values("time", kind="stable", ignore_index=True)


def assert_same(live, batch):
    pd.testing.assert_frame_equal(live, batch, rtol=1e-3, atol=1e-4, check_dtype=False)


@pytest.fixture(scope="module")
def server(monitor_workspace):
    with Server("-w", monitor_workspace) as running:
        yield running


@settings(max_examples=6)
@given(st.sets(st.integers(1, 3300), max_size=12))
def test_live_answers_are_the_batchs_however_the_points_are_divided(model, cuts):
    table, monitor = faulty(), Monitor(model)
    ends = [0, *sorted(cuts), len(table)]
    live = [monitor.update(table[start:end]) for start, end in pairwise(ends)]
    assert_same(pd.concat(live), model.score(table))


def test_points_one_at_a_time_against_a_server(model, server, later):
    later.loc[60, "cpu"] += 9
    with Client(server.address) as client:
        monitor = Monitor(client)
        live = pd.concat(map(monitor.update, later[:80].to_dict("records")), ignore_index=True)
    assert live.is_anomaly[60]
    assert_same(live, model.score(later[:80]))


@pytest.mark.parametrize("cut", [500, 2000])
def test_a_restored_monitor_goes_on_as_if_it_had_not_stopped(model, tmp_path, cut):
    table, first, second = faulty(), Monitor(model), Monitor(model)
    first.update(table[:cut])
    first.save(tmp_path / "state")
    second.restore(tmp_path / "state")
    assert_same(second.update(table[cut:]), model.score(table)[cut:])


def test_the_state_does_not_grow_with_the_points(model, tmp_path):
    monitor, sizes = Monitor(model), set()
    for week in (3, 4, 5):
        monitor.update(fleet(7, 7 * week))
        monitor.save(tmp_path / "state")
        sizes.add((tmp_path / "state").stat().st_size)
    assert len(sizes) == 1


def test_a_state_that_does_not_fit_is_named(model, tmp_path):
    (tmp_path / "state").write_text("time,cpu")
    with pytest.raises(InputError, match="damaged, or is another kind of file"):
        Monitor(model).restore(tmp_path / "state")
    np.savez(tmp_path / "other.npz", digest="another")
    with pytest.warns(NewVersionWarning):
        Monitor(model).restore(tmp_path / "other.npz")


def test_a_call_that_fails_leaves_no_trace(model, later):
    monitor = Monitor(model)
    with pytest.raises(InputError, match="'hot'"):
        monitor.update(later[:50].assign(cpu="hot"))
    assert monitor.update(later[:0]).empty
    assert_same(monitor.update(later[:50].to_dict("records")), model.score(later[:50]))


def test_metrics_and_silence(model, later):
    later.loc[rows_from(later, "web", "2024-01-23"), "cpu"] += 9
    monitor = Monitor(model)
    monitor.update(later.drop(rows_from(later, "edge", "2024-01-28", 10_000)))
    figures = {
        (sample.name.removeprefix("diabolo_monitor_"), sample.labels.get("entity")): sample.value
        for family in text_string_to_metric_families(monitor.metrics())
        for sample in family.samples
    }
    assert [figures["events_total", host] for host in SCALES] == [1, 0, 0]
    assert [figures["silent", host] for host in SCALES] == [0, 0, 1]
    assert figures["points_total", "web"] == len(later) / 3
    assert monitor.silent() == {"edge": 86_400}
    monitor.forget("edge")
    assert monitor.silent() == {}
    assert set(monitor.silent(now=2e9)) == {"web", "=db"}


def test_another_goal_is_refused(table_run, later):
    with pytest.raises(InputError, match="Train one with --goal monitor"):
        Monitor(load(table_run.workspace))


def test_the_commands_agree_with_python(model, server, tmp_path):
    table, where = faulty(), ["--server", server.address]
    table.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    for command in ("score", "events"):
        done = invoke(command, tmp_path / "new.csv", "-o", tmp_path / f"{command}.csv", *where)
        assert done.status == 0, done.stderr
    scores, events = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("score", "events"))
    np.testing.assert_allclose(scores.score, model.score(table).score, atol=1e-3)
    assert events.start.tolist() == model.events(table).start.astype(str).tolist()
    assert "'=db" in set(scores.host)

    lines = (tmp_path / "new.csv").read_text().splitlines()
    lines[9:9] = ["some day;new;1;1", "not a row", ""]
    done = diabolo("watch", *where, input="\r\n".join(lines))
    assert done.returncode == 0, done.stderr
    assert set(re.findall(r"Row (\d+) is left out", done.stderr)) == {"9", "10"}
    assert_same(pd.read_csv(io.StringIO(done.stdout)), scores)


def test_a_bad_cell_costs_its_row_no_other_sensor(model):
    said, line = [], '{{"time": "2024-01-22 00:{}", "host": "web", "cpu": {}, "load": {}}}'
    lines = [line.format(15, '"ERR"', 500), line.format(30, "NaN", 5), line.format(45, '"ERR"', 5)]
    [frame] = LineReader(model.manifest.dataset, said.append).frames([*map(str.encode, lines)])
    answers = Monitor(model).answer(frame).tensors
    assert (answers["reason_1"][0], answers["is_anomaly"][0], len(frame)) == ("load", True, 3)
    assert said == ["'ERR' in column 'cpu', row 1, is taken as empty."]


def test_an_absent_server_is_told_from_bad_input():
    with socket.socket() as unused, pytest.raises(InputError) as raised:
        unused.bind(("127.0.0.1", 0))
        Monitor(Client(f"127.0.0.1:{unused.getsockname()[1]}", retries=0))
    assert is_unavailable(raised.value)
    assert not is_unavailable(InputError("a bad cell"))


def test_watch_answers_each_line_as_it_comes_and_saves_when_it_is_stopped(
    model, server, later, tmp_path
):
    options = ["--server", server.address, "--state", tmp_path / "state", "--metrics-port", "0"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    later.loc[3, "cpu"] += 9
    with subprocess.Popen([DIABOLO, "watch", *options], text=True, **pipes) as process:
        try:
            url = process.stderr.readline().split()[-1]
            answers = []
            for line in (
                later[:4].to_json(orient="records", lines=True, date_format="iso").split("\n")[:4]
            ):
                print(line, file=process.stdin, flush=True)
                answers.append(json.loads(process.stdout.readline()))
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            page = opener.open(url).read().decode()
        finally:
            process.terminate()
        assert process.wait(30) == 0
    assert [answer["is_anomaly"] for answer in answers] == [False, False, False, True]
    assert 'diabolo_monitor_events_total{entity="web"} 1.0' in page
    monitor = Monitor(model)
    monitor.restore(tmp_path / "state")
    assert_same(monitor.update(later[4:90]), model.score(later[:90])[4:])
