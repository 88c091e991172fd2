"""Starting, securing and stopping `diabolo serve`."""

import json
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from diabolo.schemas.errors import InputError
from diabolo.serving import Client
from support.commands import invoke
from support.runs import diabolo
from support.serving import Server, eventually, predict_request, push, toy_codes, toy_rows

FREE_PORTS = ["--port=0", "--rest_api_port=-1"]


def test_sigterm_lets_the_requests_under_way_finish(saved, tmp_path):
    push(saved.assorted, tmp_path, 1)
    with Server("--model_name=a", "--model_base_path", tmp_path) as server:
        slow = predict_request("a", "slow", seconds=np.ones(1))
        over_grpc = server.prediction.Predict.future(slow)
        with ThreadPoolExecutor() as threads:
            body = {"signature_name": "slow", "inputs": [1]}
            over_rest = threads.submit(server.http, "/v1/models/a:predict", body)
            eventually(lambda: server.metric("diabolo_batch_rows_count") == 2)
            server.process.terminate()
        assert over_rest.result() == (200, '{"outputs":[1.0]}')
        assert over_grpc.result().outputs["seconds"].double_val == [1]
        assert server.process.wait(60) == 0


@pytest.fixture
def certified(tmp_path):
    """A key and its self-signed certificate, and a server's `tls` file that uses them."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    key, cert = (tmp_path / "key").read_bytes(), (tmp_path / "cert").read_bytes()
    texts = {"server_key": key, "server_cert": cert, "custom_ca": cert}
    lines = [f"{name}: {json.dumps(text.decode())}" for name, text in texts.items()]
    (tmp_path / "tls").write_text("\n".join(lines))
    return key, cert


def test_tls_with_client_certificates(workspace, tmp_path, certified):
    key, cert = certified
    with (tmp_path / "tls").open("a") as file:
        file.write("\nclient_verify: true")
    with Server("-w", workspace, "--ssl_config_file", tmp_path / "tls") as server:
        with Client(server.address, tls=grpc.ssl_channel_credentials(cert, key, cert)) as client:
            assert client.version == 1
        for tls in (False, True, grpc.ssl_channel_credentials(cert)):
            client = Client(server.address, tls=tls, retries=0)
            with client, pytest.raises(InputError, match="TLS"):
                client.decode([[0, 0]])


@pytest.mark.slow
def test_a_command_trusts_the_authority_that_it_is_given(
    workspace, monkeypatch, tmp_path, certified
):
    monkeypatch.chdir(tmp_path)
    rows = toy_rows(5)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    with Server("-w", workspace, "--ssl_config_file", tmp_path / "tls") as server:
        command = ["encode", "rows.csv", "-o", "codes.npy", "--server", server.address]
        for flags, cause in [([], "TLS"), (["--tls-ca", "absent"], "Cannot read absent")]:
            refused = invoke(*command, *flags)
            assert (refused.status, cause in refused.stderr) == (2, True)
        assert invoke(*command, "--tls-ca", "cert").status == 0
    np.testing.assert_array_equal(np.load(tmp_path / "codes.npy"), toy_codes(rows, 1))


@pytest.mark.slow
def test_it_starts_beside_damaged_versions_on_the_newest_that_is_whole(workspace, saved):
    base = workspace / "serving/model"
    for number in (2, 3):
        push(saved.toys[2], base, number)
    (base / "3/saved_model.pb").write_bytes(b"\x08")
    (base / "4").mkdir()
    (workspace / "serving/ruined/1").mkdir(parents=True)
    with Server("-w", workspace) as server, Client(server.address) as client:
        assert server.ready["models"] == {"model": [2], "ruined": []}
        assert server.states("model") == {4: "END", 3: "END", 2: "AVAILABLE"}
        np.testing.assert_array_equal(client.encode(toy_rows(5)), toy_codes(toy_rows(5), 2))


def test_it_does_not_start_if_no_version_is_whole(workspace):
    (workspace / "serving/model/1/saved_model.pb").unlink()
    (workspace / "serving/model/2").mkdir()
    done = diabolo("serve", "-w", workspace, *FREE_PORTS)
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: Cannot load {workspace}/serving/model/2")


@pytest.mark.parametrize("flag", ["--port", "--rest_api_port"])
def test_a_port_in_use(workspace, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = invoke("serve", "-w", workspace, *FREE_PORTS, flag, taken.getsockname()[1])
    assert done.status == 2
    assert f"choose another {flag}" in done.stderr
