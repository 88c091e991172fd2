"""Runs one TFX component. TFX's own entry point is written for Vertex AI, so this one wraps it."""

import argparse
import json
import logging
import os
from collections.abc import Iterator
from typing import Any

from ...compat.start_up import lean_imports, own_the_process
from ...pipeline.local.process_state import prepare_for_tensorflow
from .executor_io import local_path, output_file, run_task, write_output

LOGS = "executor-logs"
"""An output that the launcher adds and fills itself. TFX cannot import its type."""


def component(arguments: list[str]) -> None:
    """Takes the arguments that TFX compiled into the task, and runs its executor on local paths."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--executor_class_path", required=True)
    parser.add_argument("--json_serialized_invocation_args", required=True)
    parser.add_argument("--json_serialized_inputs_spec_args", required=True)
    flags, beam_arguments = parser.parse_known_args(arguments)
    given = json.loads(flags.json_serialized_invocation_args)

    remote = localise(given, json.loads(flags.json_serialized_inputs_spec_args))
    flags.json_serialized_invocation_args = json.dumps(given)
    _run_executor(flags, beam_arguments)

    # The launcher adopts these URIs. Given a local one, it would upload nothing and still succeed.
    output = json.loads(output_file(given).read_bytes())
    for key, artifact in _artifacts(output):
        artifact["uri"] = remote[key]
    write_output(given, output)


def localise(given: dict[str, Any], inputs_spec: dict[str, Any]) -> dict[str, str]:
    """Turns the executor's input into one that TFX can run. Gives each output's former URI."""
    for key, artifact in _artifacts(given.get("inputs", {})):
        # Kubeflow sends an empty type.
        artifact["type"] = inputs_spec["artifacts"][key]["artifactType"]
        artifact["uri"] = local_path(artifact["uri"])
    outputs = given["outputs"]
    outputs["artifacts"].pop(LOGS, None)
    outputs["outputFile"] = str(output_file(given))
    remote = {}
    for key, artifact in _artifacts(outputs):
        remote[key], artifact["uri"] = artifact["uri"], local_path(artifact["uri"])
        os.makedirs(artifact["uri"], exist_ok=True)
    return remote


def _artifacts(holder: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, channel in holder.get("artifacts", {}).items():
        for artifact in channel["artifacts"]:
            yield key, artifact


def _run_executor(flags: argparse.Namespace, beam_arguments: list[str]) -> None:
    prepare_for_tensorflow(flags.json_serialized_invocation_args)
    own_the_process()
    with lean_imports():
        from ...compat.tfx import run_kubeflow_task

    logging.basicConfig(level=logging.INFO, force=True)
    run_kubeflow_task(flags, beam_arguments)


if __name__ == "__main__":
    run_task(component)
