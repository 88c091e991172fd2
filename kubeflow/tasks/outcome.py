"""The last task: says what became of the model, and fails the run if the gate refused it."""

import json

from ...schemas.errors import RefusedError
from ...schemas.results.verdict import Verdict
from .executor_io import run_task


def outcome(arguments: list[str]) -> None:
    """Takes Kubeflow's `ExecutorInput` as JSON."""
    inputs = json.loads(arguments[0])["inputs"]["artifacts"]
    blessing, push, report = (
        inputs[key]["artifacts"][0] for key in ("blessing", "pushed_model", "report")
    )
    verdict = Verdict.model_validate_json(blessing["metadata"]["verdict"])
    for title, line in verdict.lines():
        print(f"{title:9}{line}")
    print(f"Report   {report['uri']}")
    if "pushed_version" not in push["metadata"]:
        raise RefusedError(
            f"The gate refused the model. {' '.join(verdict.refusals)} Nothing was pushed."
        )
    state = "pushed to" if push["metadata"]["pushed"] else "already in"
    print("Version  {pushed_version}, {0} {pushed_destination}".format(state, **push["metadata"]))


if __name__ == "__main__":
    run_task(outcome)
