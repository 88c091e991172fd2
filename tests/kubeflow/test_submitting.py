"""Kubeflow's real client, against a server on loopback that records what it is sent."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from diabolo.kubeflow.submitting import PipelineFile
from diabolo.schemas.errors import DiaboloError, InputError
from support.kubeflow import kubeflow, written

TOKEN = "let-me-in"
REPLIES = {
    "GET healthz": {"multi_user": False},
    "GET experiments": {},
    "POST experiments": {"experiment_id": "e-1"},
    "POST runs": {"run_id": "r-1"},
    "POST recurringruns": {"recurring_run_id": "s-1"},
}


class Api(BaseHTTPRequestHandler):
    def answer(self):
        call = f"{self.command} {self.path.removeprefix('/apis/v2beta1/').partition('?')[0]}"
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received[call] = json.loads(body or "{}")
        known = call == "GET healthz" or self.headers["Authorization"] == f"Bearer {TOKEN}"
        self.send_response(200 if known else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(REPLIES[call] if known else {"error": "no identity"}).encode())

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("compiled") / "pipeline.yaml"
    options = ["--code-size", 3, "--set", "body.hidden=[8]", "--pipeline-root", "minio://b/root"]
    written("compile", "s3://bucket/a.csv", path, *options)
    return path


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.received = {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def submit(file, server):
    host = f"http://127.0.0.1:{server.server_port}"
    return lambda *options: kubeflow("submit", file, "--host", host, "--token", TOKEN, *options)


def test_a_run_gets_the_spec_as_compiled_and_its_own_parameters(submit, server, file):
    changes = ["--data", "s3://bucket/b.csv", "--set", "body.tied=true", "--namespace", "team"]
    assert json.loads(submit(*changes, "--json").stdout) == {"run": "r-1"}
    assert server.received["POST experiments"] == {"display_name": "diabolo", "namespace": "team"}
    run = server.received["POST runs"]
    assert run["experiment_id"] == "e-1"
    assert run["runtime_config"]["pipeline_root"] == "minio://b/root"
    parameters = run["runtime_config"]["parameters"]
    settings = json.loads(parameters["settings"])
    assert parameters["data"] == "s3://bucket/b.csv"
    assert (settings["code_size"], set(settings["body"])) == (3, {"hidden", "tied"})

    sent = run["pipeline_spec"]
    assert sent["platform_spec"] == list(yaml.safe_load_all(file.read_text()))[1]
    tasks = sent["pipeline_spec"]["root"]["dag"]["tasks"]
    assert tasks["Trainer"]["cachingOptions"] == {"enableCache": True}
    assert not tasks["Pusher"]["cachingOptions"]


@pytest.mark.parametrize(
    ("cron", "sent"),
    [("0 3 * * *", "0 0 3 * * *"), ("5 0 3 * * *", "5 0 3 * * *"), ("@daily", "@daily")],
)
def test_a_schedule_runs_one_at_a_time(submit, server, cron, sent):
    assert "s-1" in submit("--cron", cron).stdout
    schedule = server.received["POST recurringruns"]
    assert schedule["trigger"] == {"cron_schedule": {"cron": sent}}
    assert (schedule["max_concurrency"], schedule["no_catchup"]) == (1, True)
    assert "POST runs" not in server.received


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "code_sise=2"], "Did you mean"),
        (["--set", "tune=3"], "without a Tuner"),
        (["--set", "beam=[--direct_num_workers=2]"], "built into"),
        (["--set", "push_to=/elsewhere"], "on no volume"),
        (["--cron", "daily"], "five fields"),
        (["--data", "s3://bucket/{{x}}"], "template"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_sent(submit, server, options, message):
    with pytest.raises(InputError, match=message):
        submit(*options)
    assert not server.received


def test_failures_are_explained(submit):
    with pytest.raises(DiaboloError, match=r"answered 401.*no identity.*--token"):
        submit("--token", "wrong")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(DiaboloError, match="Cannot reach"):
            submit("--host", f"http://127.0.0.1:{deaf.getsockname()[1]}")


@pytest.mark.parametrize("text", ["", "kind: Deployment", "- 1", "{"])
def test_another_file_is_no_pipeline(tmp_path, text):
    (tmp_path / "other.yaml").write_text(text)
    with pytest.raises(InputError, match="not a pipeline of diabolo's"):
        PipelineFile.read(tmp_path / "other.yaml")
