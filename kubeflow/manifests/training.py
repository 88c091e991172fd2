"""One `diabolo run` on several workers, as an Indexed Job. The first pod is the chief."""

import json

from ...schemas.config import RunConfig
from ..documents import Document
from ..escaping import checked_image
from ..pods import PodAccess, Resources
from . import parts

PORT = 2222
CONFIG_FOLDER = "/etc/diabolo"
INDEX_FIELD = "metadata.annotations['batch.kubernetes.io/job-completion-index']"
RESTARTS = 3


def training_job(
    config: RunConfig,
    image: str,
    workers: int,
    resources: Resources,
    access: PodAccess,
    service_account: str | None = None,
) -> list[Document]:
    """A ConfigMap, a headless Service, a NetworkPolicy and a Job of `workers` pods."""
    name = parts.object_name(config.name, "training")
    volumes, mounts = parts.volumes(access)
    worker = parts.container(
        "worker",
        checked_image(image),
        command=["diabolo", "run", "--config", f"{CONFIG_FOLDER}/settings.yaml"],
        ports=[{"containerPort": PORT}],
        env=[*parts.variables(access), *_cluster_variables(name, workers)],
        volumeMounts=[*mounts, {"name": "config", "mountPath": CONFIG_FOLDER}],
        resources=parts.requirements(resources),
    )
    pod = parts.pod_template(
        name,
        resources,
        service_account,
        subdomain=name,
        restartPolicy="Never",
        containers=[worker],
        volumes=[*volumes, {"name": "config", "configMap": {"name": name}}],
    )
    bad_input_or_refusal = {"operator": "In", "values": [2, 3]}
    job = {
        "completionMode": "Indexed",
        "completions": workers,
        "parallelism": workers,
        # When one pod dies, so do all, and each counts.
        "backoffLimit": RESTARTS * workers,
        "podFailurePolicy": {"rules": [{"action": "FailJob", "onExitCodes": bad_input_or_refusal}]},
        "template": pod,
    }
    own = {"matchLabels": parts.labels(name)}
    names = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": parts.labels(name)}
    # TensorFlow's port runs whatever graph it is sent.
    policy = {"podSelector": own, "ingress": [{"from": [{"podSelector": own}]}]}
    settings = {"settings.yaml": config.model_dump_json(exclude_defaults=True, indent=2)}
    return [
        parts.kubernetes_object("v1", "ConfigMap", name, data=settings),
        parts.kubernetes_object("v1", "Service", name, spec=names),
        parts.kubernetes_object("networking.k8s.io/v1", "NetworkPolicy", name, spec=policy),
        parts.kubernetes_object("batch/v1", "Job", name, spec=job),
    ]


def _cluster_variables(name: str, workers: int) -> list[Document]:
    """Kubernetes' own JOB_COMPLETION_INDEX comes too late in the list for another to use it."""
    cluster = json.dumps({"worker": [f"{name}-{index}.{name}:{PORT}" for index in range(workers)]})
    task = '{"type": "worker", "index": $(WORKER_INDEX)}'
    return [
        {"name": "WORKER_INDEX", "valueFrom": {"fieldRef": {"fieldPath": INDEX_FIELD}}},
        {"name": "TF_CONFIG", "value": f'{{"cluster": {cluster}, "task": {task}}}'},
    ]
