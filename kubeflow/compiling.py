"""Compiles the pipeline for open-source Kubeflow Pipelines 2.x, or for Vertex AI."""

import re

from ..compat.start_up import lean_imports
from ..schemas.config import RunConfig
from ..schemas.errors import InputError
from ..storage.workspace import model_base
from .documents import Document, non_empty
from .escaping import checked_image, checked_literal
from .pods import PodAccess, Resources
from .run_parameters import FixedSettings, checked_root

TRAINING = ("Tuner_executor", "Trainer_executor")
"""The executors that get the resources."""


def compile_pipeline(
    config: RunConfig,
    image: str,
    resources: Resources,
    access: PodAccess,
    root: str | None = None,
    vertex: bool = False,
) -> list[Document]:
    """Gives the YAML documents: the spec, and then its Kubernetes part, if any. Reads no data.

    Every task runs `image` and gets `access`. Only the Trainer and the Tuner get `resources`.
    `root` is the object store for artifacts, if not the cluster's own.
    """
    checked_image(image)
    _check_beam(config.beam)
    root = checked_root(root or config.pipeline_root)
    config = config.model_copy(update={"pipeline_root": None})
    if vertex:
        _check_for_vertex(config, resources, access, root)
    limits = _limits(resources, vertex)
    fixed = FixedSettings(
        beam=tuple(map(checked_literal, config.beam)),
        tuned=bool(config.tune),
        volumes=tuple(mount.path for mount in access.volumes),
    )
    with lean_imports():
        from .spec import pipeline_spec

    spec = pipeline_spec(config, fixed, image)
    if root:
        spec["defaultPipelineRoot"] = root
    pods = {}
    for label, executor in spec["deploymentSpec"]["executors"].items():
        variables = [{"name": name, "value": value} for name, value in access.variables.items()]
        executor["container"] |= non_empty(env=variables, resources=label in TRAINING and limits)
        placement = _placement(resources) if label in TRAINING and not vertex else {}
        pods[label] = _mounts(access) | placement
    if executors := non_empty(**pods):
        return [spec, {"platforms": {"kubernetes": {"deploymentSpec": {"executors": executors}}}}]
    return [spec]


def _limits(resources: Resources, vertex: bool) -> Document:
    """In the fields that every version of Kubeflow reads."""
    cpu, memory = resources.cpu, resources.memory
    limits = non_empty(cpuLimit=cpu, cpuRequest=cpu, memoryLimit=memory, memoryRequest=memory)
    if resources.device:
        kind = resources.accelerator if vertex else resources.resource_name
        limits["accelerator"] = {"type": kind, "count": str(resources.count)}
    return limits


def _mounts(access: PodAccess) -> Document:
    return non_empty(
        pvcMount=[{"constant": name, "mountPath": path} for name, path in access.volumes],
        secretAsVolume=[{"secretName": n, "mountPath": path} for n, path in access.secret_files],
        secretAsEnv=[
            {"secretName": secret, "keyToEnv": [{"secretKey": key, "envVar": variable}]}
            for variable, secret, key in access.secret_variables
        ],
    )


def _placement(resources: Resources) -> Document:
    selector = non_empty(labels=dict(resources.nodes))
    return non_empty(nodeSelector=selector, tolerations=resources.tolerations)


def _check_beam(options: tuple[str, ...]) -> None:
    text = " ".join(options).lower()
    remote = re.search(r"--runner[= ]\S*?(flink|spark|dataflow|portable)", text)
    if remote and not re.search("--environment_type[= ]loopback", text):
        raise InputError(
            f"Kubeflow copies artifacts into each task's pod, where {remote[1].title()}'s workers "
            "cannot see them. In `beam`, give --direct_num_workers=N in place of --runner."
        )


def _check_for_vertex(
    config: RunConfig, resources: Resources, access: PodAccess, root: str | None
) -> None:
    if not str(model_base(config)).startswith("gs://"):
        raise InputError(
            "Vertex AI keeps no files between runs. Give --push-to gs://BUCKET/FOLDER."
        )
    if root and not root.startswith("gs://"):
        raise InputError(f"--pipeline-root is {root}, and Vertex AI takes only gs://.")
    if access.volumes or access.secret_files or access.secret_variables or resources.nodes:
        raise InputError(
            "Vertex AI has no --volume, --secret or --node. Keep the data in gs://, where the "
            "job's service account can read it."
        )
    if resources.device and not re.fullmatch("[A-Z0-9_]+", resources.accelerator or ""):
        raise InputError(
            "Vertex AI needs the accelerator's own name. Give one such as "
            "--accelerator NVIDIA_TESLA_T4 or --accelerator TPU_V3."
        )
