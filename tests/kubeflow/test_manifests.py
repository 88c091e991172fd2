"""What the manifests mean. `tests/scale/test_kubernetes.py` has an API server check their form."""

import json
import re
import shutil
from pathlib import Path

import pytest

from diabolo.kubeflow.manifests.parts import object_name
from diabolo.kubeflow.tasks.mirror import mirror
from diabolo.schemas.config import load_config
from diabolo.schemas.devices import Cluster
from diabolo.schemas.errors import InputError
from diabolo.schemas.manifest import MANIFEST_FILE
from diabolo.serving.server.config import read_batching, read_metrics_path
from support.kubeflow import IMAGE, by_kind, kubeflow, written


@pytest.fixture
def manifests(tmp_path):
    def write(*options):
        kubeflow("manifests", "-o", tmp_path, *options)
        return by_kind(tmp_path / "tf-serving.yaml") | by_kind(tmp_path / "kserve.yaml")

    return write


def containers(objects):
    return objects["Deployment"]["spec"]["template"]["spec"]["containers"]


def flags(objects):
    return dict(flag.removeprefix("--").split("=") for flag in containers(objects)[0]["args"])


@pytest.mark.parametrize("model", ["a", "7", "A", "a-", "a.b_c", "a" * 40, "a" * 41, "9-" * 50])
def test_any_model_gets_a_name_of_its_own_that_a_pod_can_have(model):
    assert re.fullmatch("[a-z][-a-z0-9]{0,61}[a-z0-9]", object_name(model, "training-255"))
    assert object_name(f"{model}_") != object_name(f"{model}.")


def test_both_servers_look_where_the_pipeline_pushes(manifests):
    objects = manifests("--volume", "shared:/mnt", "-w", "/mnt/team", "--name", "Sensors")
    given = flags(objects)
    assert (given["model_name"], given["model_base_path"]) == (
        "Sensors",
        "/mnt/team/serving/Sensors",
    )
    predictor = objects["InferenceService"]["spec"]["predictor"]
    assert predictor["model"]["storageUri"] == "pvc://shared/team/serving/Sensors"
    pod = objects["Deployment"]["spec"]["template"]
    assert objects["Service"]["spec"]["selector"] == pod["metadata"]["labels"]
    scaled = objects["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]["name"]
    assert scaled == objects["Deployment"]["metadata"]["name"]


def test_the_config_files_parse_as_tf_servings(manifests, tmp_path):
    objects = manifests()
    for name, text in objects["ConfigMap"]["data"].items():
        (tmp_path / name).write_text(text)
    mounts = {m["name"]: m["mountPath"] for m in containers(objects)[0]["volumeMounts"]}
    batching, monitoring = (
        tmp_path / flags(objects)[flag].removeprefix(f"{mounts['config']}/")
        for flag in ("batching_parameters_file", "monitoring_config_file")
    )
    assert read_batching(batching).max_enqueued_batches == 1000
    notes = objects["Deployment"]["spec"]["template"]["metadata"]["annotations"]
    assert read_metrics_path(monitoring) == notes["prometheus.io/path"]


@pytest.mark.parametrize(("kind", "batched"), [("image", True), ("sequence", False)])
def test_requests_that_differ_in_shape_are_not_batched(manifests, tmp_path, kind, batched):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored" / "0.3.0.tar.xz", tmp_path)
    file = tmp_path / "workspace/serving/model/2" / MANIFEST_FILE
    manifest = json.loads(file.read_text())
    manifest["dataset"]["features"][0] |= {"kind": kind, "shape": [5, 2]}
    file.write_text(json.dumps(manifest))
    assert ("enable_batching" in flags(manifests("-w", tmp_path / "workspace"))) == batched


def test_s3_is_read_by_a_second_container(manifests):
    options = ["--push-to", "s3://bucket/models", "--batching", "--secret", "s3:KEY"]
    with pytest.raises(InputError, match="--image"):
        manifests(*options)
    objects = manifests(*options, "--image", IMAGE)
    server, copier = containers(objects)
    assert copier["command"][-2:] == ["s3://bucket/models/model", flags(objects)["model_base_path"]]
    assert "env" in copier
    assert "env" not in server


def test_the_mirror_holds_the_newest_whole_version(tmp_path):
    base, copy = tmp_path / "store", tmp_path / "copy"
    copy.mkdir()

    def held():
        mirror(base, copy)
        return sorted(str(path.relative_to(copy)) for path in copy.glob("*/*"))

    assert held() == []
    for version in "12":
        (base / version / "variables").mkdir(parents=True)
    (base / "1" / "saved_model.pb").touch()
    assert held() == ["1/saved_model.pb", "1/variables"]
    (base / "2" / "saved_model.pb").touch()
    assert held() == ["2/saved_model.pb", "2/variables"]
    (base / "2").rename(base / "withdrawn")
    assert held() == ["1/saved_model.pb", "1/variables"]


def test_each_worker_of_a_job_learns_its_place_and_the_settings(tmp_path, monkeypatch):
    options = ["--workers", 3, "--gpus", 2, "--label", "$(HOME)", "--push-to", "s3://bucket/models"]
    written("job", "s3://bucket/rows", tmp_path / "job.yaml", *options)
    objects = by_kind(tmp_path / "job.yaml")
    name, pod = objects["Job"]["metadata"]["name"], objects["Job"]["spec"]["template"]["spec"]
    assert pod["subdomain"] == objects["Service"]["metadata"]["name"]
    [worker] = pod["containers"]
    assert worker["resources"]["limits"] == {"nvidia.com/gpu": "2"}

    index, places = worker["env"]
    hosts = [f"{name}-{number}.{pod['subdomain']}:2222" for number in range(3)]
    for number in range(3):
        monkeypatch.setenv("TF_CONFIG", places["value"].replace(f"$({index['name']})", str(number)))
        cluster = Cluster.of_environment()
        assert (cluster.cluster, cluster.is_chief) == ({"worker": hosts}, number == 0)

    [(file, text)] = objects["ConfigMap"]["data"].items()
    assert worker["command"][-1] == f"{worker['volumeMounts'][-1]['mountPath']}/{file}"
    (tmp_path / file).write_text(text)
    config = load_config(tmp_path / file, [], {})
    assert (config.data, config.label, config.device) == ("s3://bucket/rows", "$(HOME)", "gpu")


def test_json_names_what_was_written(tmp_path):
    told = json.loads(kubeflow("manifests", "-o", tmp_path, "-w", "/w", "--json").stdout)
    assert set(told["files"]) == set(map(str, tmp_path.iterdir()))
    assert (told["base"], told["volumes"]) == ("/w/serving/model", {"diabolo-workspace": "/w"})
