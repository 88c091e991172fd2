"""The first task: checks the data, and works out the other tasks' parameters. Loads no TensorFlow.

Kubeflow's cache sees parameters, but neither files nor what an image holds. This task is never
cached, so the digests and the version to beat are those of this very run.
"""

import json
from dataclasses import asdict

from ...pipeline.digests import Digests
from ...pipeline.parameters import Parameters
from ...pipeline.retraining import check_may_replace
from ..escaping import checked_literal, escaped_json
from ..run_parameters import FixedSettings, config_from_parameters
from .executor_io import run_task, write_output


def prepare(arguments: list[str]) -> None:
    """Takes Kubeflow's `ExecutorInput` as JSON, and outputs each field of `Parameters`."""
    given = json.loads(arguments[0])
    values = given["inputs"]["parameterValues"]
    config = config_from_parameters(values["data"], values["settings"])
    FixedSettings.model_validate_json(values["fixed"]).check(config)
    digests = Digests.of(config)
    check_may_replace(config, digests)
    found = asdict(Parameters.of(config, digests))
    write_output(given, {"parameterValues": {key: _escaped(value) for key, value in found.items()}})


def _escaped(value: str | int) -> str | int:
    if isinstance(value, int):
        return value
    return escaped_json(value) if value.startswith("{") else checked_literal(value)


if __name__ == "__main__":
    run_task(prepare)
