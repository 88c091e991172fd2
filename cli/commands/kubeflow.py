"""`diabolo kubeflow`."""

import os
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from ...kubeflow.documents import write_documents
from ...kubeflow.options import ServingOptions, SubmitOptions
from ...kubeflow.placement import (
    base_path_and_access,
    fit_to_cluster,
    unreachable_inputs,
    with_device,
)
from ...kubeflow.pods import PodAccess, Resources
from ...schemas.addresses import DEFAULT_NAME, DEFAULT_WORKSPACE
from ...schemas.config import RunConfig
from ...schemas.errors import DiaboloError
from ...storage.workspace import model_base
from ..console import messages, print_json, print_result, print_titled
from ..options import Assignments, Json, Name, PushTo, WorkspacePath
from ..run_settings import with_settings
from ..settings_options import DATA, MODEL, PUSH, WORKSPACE, Option, options_of, with_options

app = typer.Typer(help="Train on Kubeflow, and serve on Kubernetes.", no_args_is_help=True)


def _repeated(name: str, metavar: str, text: str) -> Option:
    option = typer.Option(name, metavar=metavar, help=text, rich_help_panel="Pods")
    return Option(Annotated[list[str] | None, option])


RUN = WORKSPACE | PUSH | MODEL | DATA
RESOURCES = options_of(Resources, panel="Pods")
ACCESS = {
    "volumes": _repeated("--volume", "CLAIM:/PATH", "Mount a volume claim."),
    "secrets": _repeated("--secret", "NAME:KEYS", "Keys as variables, or NAME:/PATH as files."),
    "env": _repeated("--env", "NAME=VALUE", "Set a variable."),
}
with_access = with_options("access", PodAccess.parse, ACCESS)

Image = Annotated[str, typer.Option(help="An image built from kubeflow/Dockerfile.")]
OutputPath = Annotated[Path, typer.Option("--output", "-o", help="Where to write the YAML.")]
PipelineRoot = Annotated[
    str | None, typer.Option(metavar="URI", help="The store for artifacts, if not the cluster's.")
]


@app.command("compile")
@with_access
@with_options("resources", Resources, RESOURCES)
@with_settings({name: RUN[name] for name in RUN if name != "pipeline_root"})
def compile_(
    config: RunConfig,
    resources: Resources,
    access: PodAccess,
    image: Image,
    output: OutputPath = Path("pipeline.yaml"),
    pipeline_root: PipelineRoot = None,
    vertex: Annotated[bool, typer.Option("--vertex", help="Compile for Vertex AI.")] = False,
    as_json: Json = False,
) -> None:
    """Write the pipeline for Kubeflow Pipelines 2.x. The resources are the Trainer's."""
    _require_kfp()
    from ...kubeflow.compiling import compile_pipeline
    from ...pipeline.local.process_state import logged_to

    config, resources = with_device(config, resources)
    config, access = fit_to_cluster(config, access)
    # Compiling needs no credentials, so Google's libraries need not look for them.
    os.environ.setdefault("NO_GCE_CHECK", "true")
    with logged_to(Path(os.devnull)):
        documents = compile_pipeline(config, image, resources, access, pipeline_root, vertex)
        write_documents(documents, output)
    _warn_of_unreachable(config, access)
    next_command = None if vertex else ["diabolo", "kubeflow", "submit", output, "--host", "URL"]
    _report([output], model_base(config), access, next_command, as_json)


@app.command()
@with_options("options", SubmitOptions, options_of(SubmitOptions))
def submit(
    options: SubmitOptions,
    file: Annotated[Path, typer.Argument(help="A compiled pipeline.")],
    data: Annotated[str | None, typer.Option(help="Other data for this run.")] = None,
    assignments: Assignments = None,
    cron: Annotated[str | None, typer.Option(help="A schedule, such as '0 3 * * *'.")] = None,
    pipeline_root: PipelineRoot = None,
    as_json: Json = False,
) -> None:
    """Start a compiled pipeline, once or on a schedule."""
    _require_kfp()
    from ...kubeflow import submitting

    pipeline = submitting.PipelineFile.read(file)
    config = pipeline.changed(data, assignments or [])
    started = submitting.submit(pipeline, config, options, cron, pipeline_root)
    kind = "run" if cron is None else "schedule"
    print_result(as_json, {kind: started}, f"{kind.title():<8} {started}")


@app.command()
@with_access
@with_options("resources", Resources, {key: RESOURCES[key] for key in ("cpu", "memory", "nodes")})
@with_options("options", dict, options_of(ServingOptions))
def manifests(
    options: dict[str, Any],
    resources: Resources,
    access: PodAccess,
    workspace: WorkspacePath = Path(DEFAULT_WORKSPACE),
    name: Name = DEFAULT_NAME,
    push_to: PushTo = None,
    output: OutputPath = Path("manifests"),
    as_json: Json = False,
) -> None:
    """Write Kubernetes manifests that serve the model: plain TF Serving, and KServe."""
    from ...kubeflow.manifests.serving import Serving, inference_service, tf_serving

    base, access = base_path_and_access(workspace, push_to, name, access)
    serving = Serving.of(name, base, access, resources, **options)
    plain, kserve = output / "tf-serving.yaml", output / "kserve.yaml"
    write_documents(tf_serving(serving), plain)
    write_documents([inference_service(serving)], kserve)
    _report([plain, kserve], base, access, ["kubectl", "apply", "-f", plain], as_json)


@app.command()
@with_access
@with_options("resources", Resources, RESOURCES)
@with_settings(RUN)
def job(
    config: RunConfig,
    resources: Resources,
    access: PodAccess,
    image: Image,
    workers: Annotated[int, typer.Option(help="How many pods.", min=1, max=256)] = 2,
    output: OutputPath = Path("job.yaml"),
    service_account: Annotated[str | None, typer.Option(help="The pods' account.")] = None,
    as_json: Json = False,
) -> None:
    """Write a Kubernetes Job that trains one model on several workers."""
    from ...kubeflow.manifests.training import training_job

    config, resources = with_device(config, resources)
    config, access = fit_to_cluster(config, access)
    objects = training_job(config, image, workers, resources, access, service_account)
    write_documents(objects, output)
    _warn_of_unreachable(config, access)
    _report([output], model_base(config), access, ["kubectl", "apply", "-f", output], as_json)


def _require_kfp() -> None:
    if find_spec("kfp") is None:
        raise DiaboloError('This needs Kubeflow\'s client. Run `pip install ".[kubeflow]"`.')


def _warn_of_unreachable(config: RunConfig, access: PodAccess) -> None:
    for path in unreachable_inputs(config, access):
        messages.print(f"{path} is on no --volume and in no store, so the image must hold it.")


def _report(
    files: list[Path], base: Path, access: PodAccess, next_command: list[Any] | None, as_json: bool
) -> None:
    claims = dict(access.volumes)
    if as_json:
        print_json({"files": list(map(str, files)), "base": str(base), "volumes": claims})
        return
    print_titled(("Wrote", file) for file in files)
    print_titled(("Volume", f"the claim {claim}, at {path}") for claim, path in claims.items())
    print_titled([("Versions", base)])
    if next_command:
        print_titled([("Next", shlex.join(map(str, next_command)))])
