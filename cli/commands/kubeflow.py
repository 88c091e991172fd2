"""`diabolo kubeflow`."""

import os
import shlex
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from ...kubeflow.documents import write_documents
from ...kubeflow.placement import placed, served_from, unreachable, with_device
from ...kubeflow.pods import Access, Resources
from ...schemas.config import RunConfig
from ...schemas.errors import DiaboloError
from ...schemas.places import DEFAULT_NAME, DEFAULT_WORKSPACE
from ...storage.workspace import model_base
from ..console import messages, print_json, print_titled
from ..kubeflow_options import (
    ACCELERATORS,
    RESOURCES,
    Image,
    PipelineRoot,
    ServiceAccount,
    with_pods,
)
from ..options import Json, Name, WorkspacePath
from ..settings import with_settings
from ..settings_options import DATA, MODEL, PUSH, WORKSPACE

app = typer.Typer(help="Train on Kubeflow, and serve on Kubernetes.", no_args_is_help=True)

RUN_SETTINGS = WORKSPACE | PUSH | MODEL | DATA


def _option(name: str, metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(*name.split(), metavar=metavar, help=text, **more)


OutputFile = Annotated[Path, _option("--output -o", "FILE", "The YAML file to write.")]


@app.command("compile")
@with_settings({key: option for key, option in RUN_SETTINGS.items() if key != "pipeline_root"})
@with_pods(RESOURCES | ACCELERATORS)
def compile_(
    config: RunConfig,
    resources: Resources,
    access: Access,
    image: Image,
    output: OutputFile = Path("pipeline.yaml"),
    root: PipelineRoot = None,
    vertex: Annotated[bool, _option("--vertex", "", "Compile for Vertex AI.")] = False,
    as_json: Json = False,
) -> None:
    """Write the pipeline for Kubeflow Pipelines 2.x. The resources are the Trainer's."""
    _need_kfp()
    from ...kubeflow.compiling import compile_pipeline
    from ...pipeline.local.log_capture import logged_to

    config, resources = with_device(config, resources)
    config, access = placed(config, access)
    # Compiling needs no credentials, so Google's libraries need not look for them.
    os.environ.setdefault("NO_GCE_CHECK", "true")
    with logged_to(Path(os.devnull)):
        write_documents(compile_pipeline(config, image, resources, access, root, vertex), output)
    _warn_of_unreachable(config, access)
    following = None if vertex else ["diabolo", "kubeflow", "submit", output, "--host", "URL"]
    _tell([output], model_base(config), access, following, as_json)


@app.command()
def submit(
    file: Annotated[Path, typer.Argument(help="A compiled pipeline.")],
    host: Annotated[str | None, _option("--host", "URL", "Kubeflow Pipelines' address.")] = None,
    data: Annotated[str | None, _option("--data", "DATA", "Other data for this run.")] = None,
    assignments: Annotated[
        list[str] | None, _option("--set", "KEY=VALUE", "Another setting for this run.")
    ] = None,
    cron: Annotated[str | None, _option("--cron", "SCHEDULE", "Such as '0 3 * * *'.")] = None,
    root: PipelineRoot = None,
    experiment: Annotated[str, _option("--experiment", "NAME", "Made if absent.")] = "diabolo",
    namespace: Annotated[str | None, _option("--namespace", "NAME", "Your profile's.")] = None,
    service_account: ServiceAccount = None,
    token: Annotated[
        str | None, _option("--token", "TOKEN", "A bearer token.", envvar="KFP_TOKEN")
    ] = None,
    as_json: Json = False,
) -> None:
    """Start a compiled pipeline, once or on a schedule."""
    _need_kfp()
    from ...kubeflow import submitting

    pipeline = submitting.Compiled.read(file)
    config = pipeline.changed(data, assignments or [])
    server = submitting.Server(host, namespace, token, experiment, service_account)
    started = submitting.submit(pipeline, config, server, cron, root)
    kind = "run" if cron is None else "schedule"
    if as_json:
        print_json({kind: started})
    else:
        print_titled([(kind.title(), started)])


@app.command()
@with_pods(RESOURCES)
def manifests(
    resources: Resources,
    access: Access,
    workspace: WorkspacePath = Path(DEFAULT_WORKSPACE),
    name: Name = DEFAULT_NAME,
    push_to: Annotated[str | None, _option("--push-to", "WHERE", "Where runs push to.")] = None,
    output: Annotated[Path, _option("--output -o", "DIR", "Where to write.")] = Path("manifests"),
    least: Annotated[int, _option("--min-replicas", "N", "The fewest servers.", min=1)] = 1,
    most: Annotated[int, _option("--max-replicas", "N", "The most servers.", min=1)] = 10,
    batching: Annotated[
        bool | None, _option("--batching/--no-batching", "", "On unless requests vary in shape.")
    ] = None,
    server_image: Annotated[
        str, _option("--server-image", "IMAGE", "TF Serving's.")
    ] = "tensorflow/serving:2.20.0",
    image: Annotated[str | None, _option("--image", "IMAGE", "Diabolo's, for s3://.")] = None,
    service_account: ServiceAccount = None,
    as_json: Json = False,
) -> None:
    """Write Kubernetes manifests that serve the model: plain TF Serving, and KServe."""
    from ...kubeflow.manifests.serving import Serving, can_batch, inference_service, tf_serving

    base, access = served_from(workspace, push_to, name, access)
    serving = Serving(
        name,
        str(base),
        access,
        replace(resources, cpu=resources.cpu or 1, memory=resources.memory or 2),
        server_image,
        (least, most),
        can_batch(base) if batching is None else batching,
        image,
        service_account,
    )
    plain, kserve = output / "tf-serving.yaml", output / "kserve.yaml"
    write_documents(tf_serving(serving), plain)
    write_documents([inference_service(serving)], kserve)
    _tell([plain, kserve], base, access, ["kubectl", "apply", "-f", plain], as_json)


@app.command()
@with_settings(RUN_SETTINGS)
@with_pods(RESOURCES | ACCELERATORS)
def job(
    config: RunConfig,
    resources: Resources,
    access: Access,
    image: Image,
    workers: Annotated[int, _option("--workers", "N", "How many pods.", min=1, max=256)] = 2,
    output: OutputFile = Path("job.yaml"),
    service_account: ServiceAccount = None,
    as_json: Json = False,
) -> None:
    """Write a Kubernetes Job that trains one model on several workers."""
    from ...kubeflow.manifests.training import training_job

    config, resources = with_device(config, resources)
    config, access = placed(config, access)
    objects = training_job(config, image, workers, resources, access, service_account)
    write_documents(objects, output)
    _warn_of_unreachable(config, access)
    _tell([output], model_base(config), access, ["kubectl", "apply", "-f", output], as_json)


def _need_kfp() -> None:
    if find_spec("kfp") is None:
        raise DiaboloError('This needs Kubeflow\'s client. Run `pip install ".[kubeflow]"`.')


def _warn_of_unreachable(config: RunConfig, access: Access) -> None:
    for path in unreachable(config, access):
        messages.print(f"{path} is on no --volume and in no store, so the image must hold it.")


def _tell(
    files: list[Path], base: Path, access: Access, following: list[Any] | None, as_json: bool
) -> None:
    claims = dict(access.volumes)
    if as_json:
        print_json({"files": list(map(str, files)), "base": str(base), "volumes": claims})
        return
    print_titled(("Wrote", file) for file in files)
    print_titled(("Volume", f"the claim {claim}, at {path}") for claim, path in claims.items())
    print_titled([("Versions", base)])
    if following:
        print_titled([("Next", shlex.join(map(str, following)))])
