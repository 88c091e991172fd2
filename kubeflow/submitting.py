"""Starts a compiled pipeline through Kubeflow's own client, once or on a schedule."""

import contextlib
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kfp
import yaml
from kfp_server_api import ApiException
from urllib3.exceptions import HTTPError

from ..schemas.config import RunConfig, load_config
from ..schemas.errors import DiaboloError, InputError
from .options import SubmitOptions
from .run_parameters import PREPARE, FixedSettings, checked_root, run_parameters


@dataclass(frozen=True)
class PipelineFile:
    """A file that `diabolo kubeflow compile` wrote, and the defaults that it holds."""

    file: Path
    data: str
    settings: str
    fixed: FixedSettings
    root: str | None

    @classmethod
    def read(cls, file: Path) -> "PipelineFile":
        if file.suffix not in (".yaml", ".yml"):
            raise InputError(f"Kubeflow's client takes only .yaml or .yml. Rename {file}.")
        try:
            spec = next(yaml.safe_load_all(file.read_bytes()))
            defaults = spec["root"]["inputDefinitions"]["parameters"]
            fixed = spec["root"]["dag"]["tasks"][PREPARE]["inputs"]["parameters"]["fixed"]
            return cls(
                file,
                defaults["data"]["defaultValue"],
                defaults["settings"]["defaultValue"],
                FixedSettings.model_validate_json(fixed["runtimeValue"]["constant"]),
                spec.get("defaultPipelineRoot"),
            )
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from None
        except (yaml.YAMLError, StopIteration, KeyError, TypeError, ValueError):
            raise InputError(
                f"{file} is not a pipeline of diabolo's. Write one with `diabolo kubeflow compile`."
            ) from None

    def changed(self, data: str | None, assignments: Sequence[str]) -> RunConfig:
        """The settings that the pipeline was compiled with, as one run changes them."""
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as settings:
            print(self.settings, file=settings, flush=True)
            config = load_config(Path(settings.name), assignments, {"data": data or self.data})
        self.fixed.check(config)
        return config


def submit(
    pipeline: PipelineFile,
    config: RunConfig,
    server: SubmitOptions,
    cron: str | None,
    root: str | None,
) -> str:
    """Starts a run, or with `cron` a recurring run, and gives its id."""
    job = {
        "job_name": config.name,
        "pipeline_package_path": str(pipeline.file),
        "params": run_parameters(config),
        # Kubeflow's server does not read the one in the spec.
        "pipeline_root": checked_root(root or pipeline.root),
        "service_account": server.service_account,
    }
    schedule = None if cron is None else _with_seconds(cron)
    with _explain_errors(server):
        client: Any = kfp.Client(server.host, existing_token=server.token)
        experiment = client.create_experiment(server.experiment, namespace=server.namespace)
        job["experiment_id"] = experiment.experiment_id
        if schedule is None:
            return str(client.run_pipeline(**job).run_id)
        # One at a time, so that each is held against what the last one pushed.
        recurring = client.create_recurring_run(
            cron_expression=schedule, max_concurrency=1, no_catchup=True, **job
        )
        return str(recurring.recurring_run_id)


def _with_seconds(cron: str) -> str:
    """Kubeflow's first field is the second, so it would run `0 3 * * *` every hour."""
    fields = cron.split()
    if len(fields) == 5:
        return " ".join(["0", *fields])
    if len(fields) == 6 or cron.startswith("@"):
        return cron
    raise InputError(f"--cron is {cron!r}. Give five fields, such as '0 3 * * *', or @daily.")


@contextlib.contextmanager
def _explain_errors(server: SubmitOptions) -> Iterator[None]:
    where = f"Kubeflow Pipelines at {server.host}" if server.host else "Kubeflow Pipelines"
    try:
        # The client prints its links, and warns every user about servers older than 2.0.
        with contextlib.redirect_stdout(sys.stderr), warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            yield
    except ApiException as error:
        advice = " Check --token and --namespace." if error.status in (401, 403) else ""
        answer = f"{error.status} {error.reason}: {str(error.body).strip()[:500]}"
        raise DiaboloError(f"{where} answered {answer}{advice}") from None
    except (HTTPError, OSError) as error:
        cause = getattr(error, "reason", error)
        raise DiaboloError(f"Cannot reach {where}: {cause}. Check --host.") from None
