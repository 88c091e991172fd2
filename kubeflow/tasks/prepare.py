"""The first task: checks the data, and works out the other tasks' parameters. Loads no TensorFlow.

Kubeflow's cache sees parameters, but neither files nor what an image holds. This task is never
cached, so the digests and the version to beat are those of this very run.
"""

import json
from dataclasses import asdict

from ...pipeline.digests import Digests
from ...pipeline.parameters import Parameters
from ...pipeline.retraining import Retraining
from ...pipeline.served import check_same_features
from ...storage.workspace import model_base
from ..executor_io import run_task, write_output
from ..run_parameters import Fixed, config_of
from ..text import escaped_json, literal


def prepare(arguments: list[str]) -> None:
    given = json.loads(arguments[0])
    values = given["inputs"]["parameterValues"]
    config = config_of(values["data"], values["settings"])
    Fixed.model_validate_json(values["fixed"]).check(config)
    digests = Digests.of(config)
    dataset = Retraining.of(config, digests).dataset
    if not config.force:
        check_same_features(model_base(config), dataset, config.fresh)
    found = asdict(Parameters.of(config, digests))
    write_output(given, {"parameterValues": {key: _inert(value) for key, value in found.items()}})


def _inert(value: str | int) -> str | int:
    if isinstance(value, int):
        return value
    return escaped_json(value) if value.startswith("{") else literal(value)


if __name__ == "__main__":
    run_task(prepare)
