import shutil
from types import SimpleNamespace

import pytest

from support.serving import Server, push, save_adder, save_assorted, save_toy, toy_dataset


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Version folders to copy from. `toys[n]` has the scale n, and `adders[n]` adds n."""
    folder = tmp_path_factory.mktemp("saved")
    dataset = toy_dataset(folder)
    return SimpleNamespace(
        dataset=dataset,
        assorted=save_assorted(folder / "assorted"),
        adders={n: save_adder(folder / f"adder{n}", n) for n in (1, 2, 3)},
        toys={n: save_toy(folder / f"toy{n}", dataset, n) for n in (1, 2)},
    )


@pytest.fixture
def workspace(saved, tmp_path):
    """Version 1 of its model is `saved.toys[1]`."""
    push(saved.toys[1], tmp_path / "workspace/serving/model", 1)
    return tmp_path / "workspace"


@pytest.fixture(scope="session")
def server(saved, tmp_path_factory):
    """Serves a workspace, to which tests may add models under names of their own."""
    workspace = tmp_path_factory.mktemp("served")
    shutil.copytree(saved.assorted, workspace / "serving/assorted/007")
    push(saved.toys[1], workspace / "serving/model", 1)
    with Server("-w", workspace, "--file_system_poll_wait_seconds=0.05") as server:
        server.bases = workspace / "serving"
        yield server


@pytest.fixture(scope="session")
def configured(saved, tmp_path_factory):
    """Serves from a config file, under TF Serving's rules for batching."""
    folder = tmp_path_factory.mktemp("configured")
    for number, version in saved.adders.items():
        push(version, folder / "adder", number)
    push(saved.assorted, folder / "assorted", 1)
    push(saved.toys[1], folder / "toy", 1)
    policies = {
        "every": ("adder", 'model_version_policy { all {} } version_labels {key: "old" value: 1}'),
        "chosen": ("adder", "model_version_policy { specific { versions: 2 } }"),
        "two": ("adder", "model_version_policy { latest { num_versions: 2 } }"),
        "assorted": ("assorted", 'model_platform: "tensorflow"'),
        "model": ("toy", 'version_labels {key: "stable" value: 1}'),
    }
    entries = [
        f'config {{name: "{name}" base_path: "{folder / base}" {rest}}}'
        for name, (base, rest) in policies.items()
    ]
    files = {
        "model_config_file": f"model_config_list {{ {' '.join(entries)} }}",
        "batching_parameters_file": """
            max_batch_size { value: 8 } max_enqueued_batches { value: 4 }
            batch_timeout_micros { value: 1000 } num_batch_threads { value: 1 }
            allowed_batch_sizes: 4 allowed_batch_sizes: 8""",
        "monitoring_config_file": 'prometheus_config { enable: true path: "/metrics" }',
    }
    for flag, text in files.items():
        (folder / flag).write_text(text)
    with Server(
        *[f"--{flag}={folder / flag}" for flag in files],
        "--enable_batching=true",
        "--allow_version_labels_for_unavailable_models",
        "--model_config_file_poll_wait_seconds=0.1",
        "--file_system_poll_wait_seconds=0.1",
        "--model_name=ignored",
    ) as server:
        server.config_file = folder / "model_config_file"
        yield server


@pytest.fixture(scope="session")
def table_server(table_run):
    """Serves a model that the real pipeline pushed."""
    with Server("-w", table_run.workspace) as server:
        yield server
