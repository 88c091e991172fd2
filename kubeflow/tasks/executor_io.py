"""What passes between Kubeflow's launcher and a task: its `ExecutorInput` and `ExecutorOutput`."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...schemas.errors import DiaboloError

MOUNTS = {"minio": "minio", "s3": "s3", "gs": "gcs"}
"""By scheme, the pod's folder that the launcher copies a store's artifacts to and from."""

MOUNT_ROOT = "DIABOLO_MOUNT_ROOT"
"""A variable that moves those folders, for a task that runs outside a pod."""


def local_path(uri: str) -> str:
    """Where the launcher keeps the artifact at `uri` on the pod's disk."""
    scheme, _, rest = uri.partition("://")
    if scheme not in MOUNTS:
        return uri
    return os.path.join(os.environ.get(MOUNT_ROOT, "/"), MOUNTS[scheme], rest)


def output_file(given: dict[str, Any]) -> Path:
    """The file for the task's `ExecutorOutput`, which the `ExecutorInput` `given` names."""
    path = Path(local_path(given["outputs"]["outputFile"]))
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_output(given: dict[str, Any], output: dict[str, Any]) -> None:
    """Writes the task's `ExecutorOutput`."""
    output_file(given).write_text(json.dumps(output))


def run_task(task: Callable[[list[str]], None]) -> None:
    """Calls `task` with the arguments. An error ends it as it would the command: no traceback."""
    try:
        task(sys.argv[1:])
    except DiaboloError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
