import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from google.protobuf import text_format
from grpc import StatusCode
from tensorflow_serving.apis.model_management_pb2 import ReloadConfigRequest

from diabolo.schemas.manifest import MANIFEST_FILE, WARMUP_FILE
from diabolo.serving.integrity import write_checksums
from diabolo.serving.saved_model import write_warmup
from support.serving import eventually, push

ZERO = np.zeros(1, np.float32)


def added(server, name, **spec):
    return server.predict(name, x=ZERO, **spec).outputs["y"].float_val[0]


def start_adder(server, saved, name):
    push(saved.adders[1], server.bases / name, 1)
    server.await_version(name, 1)
    return server.bases / name


def test_a_push_takes_over_and_deleting_it_rolls_back(server, saved):
    base = start_adder(server, saved, "rolled")
    shutil.copytree(saved.adders[3], base / "not-a-number")
    shutil.copytree(saved.adders[3], base / str(2**63))
    push(saved.adders[2], base, 2)
    server.await_version("rolled", 1, "END")
    assert added(server, "rolled") == 2

    (base / "2").rename(base / "withdrawn")
    server.await_version("rolled", 2, "END")
    assert added(server, "rolled") == 1


def cut_graph(version):
    (version / "saved_model.pb").write_bytes(b"\x08")


def failing_warmup(version):
    write_warmup(version, [("serving_default", {"z": ZERO})])


def unreadable_warmup(version):
    (version / WARMUP_FILE).parent.mkdir()
    (version / WARMUP_FILE).write_bytes(b"not a record, however long it is")


def too_much_warmup(version):
    write_warmup(version, [("serving_default", {"x": ZERO})] * 1001)


def cut_manifest(version):
    (version / MANIFEST_FILE).parent.mkdir()
    (version / MANIFEST_FILE).write_text('{"format_version": 1, "dig')


def changed_since_pushed(version):
    (version / MANIFEST_FILE).parent.mkdir()
    (version / "assets.extra/note").write_text("1")
    write_checksums(version)
    (version / "assets.extra/note").write_text("0")


def later_format(version):
    (version / MANIFEST_FILE).parent.mkdir()
    (version / MANIFEST_FILE).write_text('{"format_version": 99}')


@pytest.mark.parametrize(
    "damage",
    [
        cut_graph,
        failing_warmup,
        unreadable_warmup,
        too_much_warmup,
        cut_manifest,
        later_format,
        changed_since_pushed,
    ],
)
def test_a_broken_version_leaves_the_old_one_until_it_is_mended(server, saved, tmp_path, damage):
    name = damage.__name__
    base = start_adder(server, saved, name)
    damage(shutil.copytree(saved.adders[2], tmp_path / "broken"))
    push(tmp_path / "broken", base, 2)
    server.await_version(name, 2, "END")
    newest, old = json.loads(server.http(f"/v1/models/{name}")[1])["model_version_status"]
    assert str(base / "2") in newest["status"]["error_message"]
    assert (old["state"], added(server, name)) == ("AVAILABLE", 1)

    shutil.copy(saved.adders[2] / "saved_model.pb", base / "2")
    shutil.rmtree(base / "2" / "assets.extra", ignore_errors=True)
    server.await_version(name, 2)
    assert added(server, name) == 2


def test_pushes_under_load_lose_no_request(server, saved, tmp_path):
    """32 clients, 20 pushes and a corrupt one. Version n adds 1 + n % 3."""
    for amount, version in saved.adders.items():
        shutil.copytree(version, tmp_path / str(amount))
        (tmp_path / str(amount) / MANIFEST_FILE).parent.mkdir()
        # With a manifest, requests share batches.
        shutil.copy(saved.toys[1] / MANIFEST_FILE, tmp_path / str(amount) / MANIFEST_FILE)
    cut_graph(shutil.copytree(saved.adders[1], tmp_path / "corrupt"))
    base, done = server.bases / "busy", threading.Event()
    push(tmp_path / "2", base, 1)
    server.await_version("busy", 1)

    def client(number):
        seen = set()
        for count in range(5000):
            x = 10_000.0 * number + count
            reply = server.predict("busy", x=np.array([x], np.float32))
            version = reply.model_spec.version.value
            assert list(reply.outputs["y"].float_val) == [x + 1 + version % 3]
            seen.add(version)
            if done.wait(0.02):
                break
        return seen

    with ThreadPoolExecutor(32) as threads:
        clients = [threads.submit(client, number) for number in range(32)]
        try:
            for version in range(2, 23):
                corrupt = version == 12
                push(tmp_path / ("corrupt" if corrupt else str(1 + version % 3)), base, version)
                server.await_version("busy", version, "END" if corrupt else "AVAILABLE")
        finally:
            done.set()
    seen = set().union(*(client.result() for client in clients))
    assert 12 not in seen
    assert len(seen) > 10


def test_version_policies_and_labels(configured):
    models = configured.ready["models"]
    assert [models[name] for name in ("every", "chosen", "two")] == [[1, 2, 3], [2], [2, 3]]
    assert "ignored" not in models
    assert [added(configured, "every", **spec) for spec in ({}, {"version": 2})] == [3, 2]
    assert added(configured, "every", label="old") == 1
    answer = configured.http("/v1/models/every/labels/old:predict", {"inputs": [0]})
    assert answer == (200, '{"outputs":[1.0]}')


def test_a_changed_config_file_applies(configured):
    original = configured.config_file.read_text()
    for text, amount in [(original.replace("versions: 2 }", "versions: 1 }"), 1), (original, 2)]:
        configured.config_file.write_text(text)
        eventually(lambda amount=amount: added(configured, "chosen") == amount)


def reload(server, text):
    request = ReloadConfigRequest()
    text_format.Parse(text, request.config)
    return server.models.HandleReloadConfigRequest(request, timeout=60)


def test_a_reload_replaces_the_whole_configuration(configured):
    original = configured.config_file.read_text()
    reply = reload(configured, original.replace('name: "two"', 'name: "renamed"'))
    assert reply.status.error_code == 0
    assert (added(configured, "renamed"), configured.states("two")) == (3, {})
    reload(configured, original)


@pytest.mark.parametrize(
    ("config", "code"),
    [
        (None, StatusCode.INVALID_ARGUMENT),
        ('name: "a" base_path: "relative"', StatusCode.INVALID_ARGUMENT),
        ('name: "a" base_path: "file://BASE"', StatusCode.INVALID_ARGUMENT),
        ('name: "a" base_path: "BASE\\0"', StatusCode.INVALID_ARGUMENT),
        ('name: "a" base_path: "BASE" model_platform: "other"', StatusCode.INVALID_ARGUMENT),
        (
            'name: "a" base_path: "BASE"} config {name: "a" base_path: "BASE"',
            StatusCode.INVALID_ARGUMENT,
        ),
        ('name: "a" base_path: "BASE/missing"', StatusCode.NOT_FOUND),
        (
            'name: "model" base_path: "BASE" version_labels {key: "next" value: 2}',
            StatusCode.FAILED_PRECONDITION,
        ),
    ],
)
def test_a_bad_reload_changes_nothing(server, config, code):
    text = f"model_config_list {{ config {{ {config} }} }}" if config else ""
    with pytest.raises(grpc.RpcError) as raised:
        reload(server, text.replace("BASE", str(server.bases / "model")))
    assert raised.value.code() == code
    assert server.states("assorted") == {7: "AVAILABLE"}


@pytest.mark.parametrize(
    "path",
    ["OUT", "OUT/absent", "BASE/../../../../..OUT", "BASE/link", "BASE/..", "BASE/1", "/"],
)
@pytest.mark.parametrize("kind", ["server", "configured"])
def test_a_reload_loads_only_from_where_the_server_was_told(request, saved, tmp_path, kind, path):
    server = request.getfixturevalue(kind)
    base = server.bases / "model" if kind == "server" else server.config_file.parent / "toy"
    push(saved.adders[1], tmp_path, 1)
    (base / "link").unlink(missing_ok=True)
    (base / "link").symlink_to(tmp_path)
    path = path.replace("BASE", str(base)).replace("OUT", str(tmp_path))
    with pytest.raises(grpc.RpcError) as raised:
        reload(server, f'model_config_list {{ config {{ name: "a" base_path: "{path}" }} }}')
    assert raised.value.code() == StatusCode.PERMISSION_DENIED
    assert (server.states("a"), server.states("model")) == ({}, {1: "AVAILABLE"})


def test_a_link_that_a_reload_named_is_not_followed_when_it_changes(configured, saved, tmp_path):
    original, adder = configured.config_file.read_text(), configured.config_file.parent / "adder"
    (link := tmp_path / "link").symlink_to(adder)
    push(saved.adders[1], tmp_path / "other", 9)
    reload(configured, original.replace(str(adder), str(link)))
    link.unlink()
    link.symlink_to(tmp_path / "other")
    time.sleep(0.5)  # The server looks for versions five times meanwhile.
    assert 9 not in configured.states("every")
    reload(configured, original)
