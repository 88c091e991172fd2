"""Stock TF Serving for one model: as plain Kubernetes objects, or under KServe."""

from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from ...schemas.errors import InputError
from ...storage.locations import store_errors_explained
from ...storage.versions import list_versions, read_manifest
from ..documents import Document, non_empty
from ..escaping import checked_image
from ..options import ServingOptions
from ..pods import PodAccess, Resources
from . import parts

GRPC_PORT, REST_PORT = 8500, 8501
CONFIG_FOLDER, MIRROR_FOLDER = "/etc/tf-serving", "/var/mirror"
METRICS_PATH = "/monitoring/prometheus/metrics"

CONFIG_FILES = {
    # With no timeout, a lone request never waits, and batches form only under load.
    "batching.config": (
        "max_batch_size { value: 1000 }\n"
        "batch_timeout_micros { value: 0 }\n"
        "max_enqueued_batches { value: 1000 }\n"
    ),
    "monitoring.config": f'prometheus_config {{ enable: true path: "{METRICS_PATH}" }}\n',
}


@dataclass(frozen=True)
class Serving(ServingOptions):
    model: str
    base: str
    """The folder of the model's versions, as a pod sees it."""
    access: PodAccess
    resources: Resources

    @classmethod
    def of(
        cls, model: str, base: Path, access: PodAccess, resources: Resources, **options: Any
    ) -> "Serving":
        """Fills in the defaults for a server's resources, and for batching."""
        resources = replace(resources, cpu=resources.cpu or 1, memory=resources.memory or 2)
        if "batching" not in options:
            options["batching"] = can_batch(base)
        return cls(model, str(base), access, resources, **options)

    def __post_init__(self) -> None:
        checked_image(self.server_image)
        if self.min_replicas > self.max_replicas:
            raise InputError("--min-replicas is above --max-replicas. Change either.")
        if self.mirrored and not self.image:
            raise InputError(
                "TF Serving cannot read s3://. Give diabolo's image with --image, and a second "
                "container will copy each version for it."
            )

    @property
    def mirrored(self) -> bool:
        """Whether a second container must copy the versions, as TF Serving cannot read S3."""
        return self.base.startswith("s3://")


def can_batch(base: Path) -> bool:
    """TF Serving fails a batch whose requests differ in shape, as sequences and pictures may."""
    try:
        with store_errors_explained(base):
            found = list(list_versions(base).values())
            features = read_manifest(found[-1]).dataset.features if found else ()
    except InputError as error:
        raise InputError(f"{error} With --batching or --no-batching, it is not read.") from None
    return not any(feature.free_axes for feature in features)


def tf_serving(serving: Serving) -> list[Document]:
    """A ConfigMap, a Deployment, a Service and an autoscaler."""
    name = parts.object_name(serving.model, "serving")
    selector = parts.labels(name)
    # With `replicas`, each `kubectl apply` would undo the autoscaler's work.
    deployment = {"selector": {"matchLabels": selector}, "template": _pod(serving, name)}
    ports = [
        {"name": "grpc", "port": GRPC_PORT, "targetPort": "grpc", "appProtocol": "grpc"},
        {"name": "http", "port": REST_PORT, "targetPort": "http"},
    ]
    busy = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}
    autoscaler = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
        "minReplicas": serving.min_replicas,
        "maxReplicas": serving.max_replicas,
        "metrics": [{"type": "Resource", "resource": busy}],
    }
    return [
        parts.kubernetes_object("v1", "ConfigMap", name, data=CONFIG_FILES),
        parts.kubernetes_object("apps/v1", "Deployment", name, spec=deployment),
        parts.kubernetes_object("v1", "Service", name, spec={"selector": selector, "ports": ports}),
        parts.kubernetes_object("autoscaling/v2", "HorizontalPodAutoscaler", name, spec=autoscaler),
    ]


def inference_service(serving: Serving) -> Document:
    """KServe's InferenceService."""
    uri = serving.base
    if volume := serving.access.volume_of(uri):
        uri = f"pvc://{volume.name}/{PurePosixPath(uri).relative_to(volume.path)}"
    model = {
        "modelFormat": {"name": "tensorflow"},
        "storageUri": uri,
        # KServe's own default is a TF Serving too old for these models.
        "image": serving.server_image,
        "resources": parts.requirements(serving.resources),
    }
    predictor = {
        "minReplicas": serving.min_replicas,
        "maxReplicas": serving.max_replicas,
        **non_empty(
            serviceAccountName=serving.service_account, nodeSelector=serving.resources.nodes
        ),
        "model": model,
    }
    name, spec = parts.object_name(serving.model), {"predictor": predictor}
    return parts.kubernetes_object("serving.kserve.io/v1beta1", "InferenceService", name, spec=spec)


def _pod(serving: Serving, name: str) -> Document:
    volumes, mounts = parts.volumes(serving.access)
    volumes.append({"name": "config", "configMap": {"name": name}})
    config = {"name": "config", "mountPath": CONFIG_FOLDER}
    variables = parts.variables(serving.access)
    if serving.mirrored:
        copy = {"name": "mirror", "mountPath": MIRROR_FOLDER}
        volumes.append({"name": "mirror", "emptyDir": {}})
        mirror = parts.container(
            "mirror",
            checked_image(serving.image or ""),
            command=["python", "-m", "diabolo.kubeflow.tasks.mirror", serving.base, MIRROR_FOLDER],
            env=variables,
            volumeMounts=[*mounts, copy],
            # The autoscaler needs a request of every container.
            resources={"requests": {"cpu": "50m", "memory": "256M"}},
        )
        containers = [_server(serving, MIRROR_FOLDER, [config, copy], []), mirror]
    else:
        containers = [_server(serving, serving.base, [*mounts, config], variables)]
    pod = parts.pod_template(
        name, serving.resources, serving.service_account, containers=containers, volumes=volumes
    )
    scraping = {"scrape": "true", "port": str(REST_PORT), "path": METRICS_PATH}
    pod["metadata"]["annotations"] = {f"prometheus.io/{k}": v for k, v in scraping.items()}
    return pod


def _server(serving: Serving, base: str, mounts: list[Document], env: list[Document]) -> Document:
    flags = {
        "port": GRPC_PORT,
        "rest_api_port": REST_PORT,
        "model_name": serving.model,
        "model_base_path": base,
        "monitoring_config_file": f"{CONFIG_FOLDER}/monitoring.config",
        # In a store, a version's folder shows a moment before its graph does.
        "load_retry_interval_micros": 5_000_000,
        "max_num_load_retries": 60,
    }
    if serving.batching:
        flags["enable_batching"] = "true"
        flags["batching_parameters_file"] = f"{CONFIG_FOLDER}/batching.config"
    # The status answers 200 even with no version loaded. The metadata does not.
    loaded = {"httpGet": {"path": f"/v1/models/{serving.model}/metadata", "port": "http"}}
    return parts.container(
        "server",
        serving.server_image,
        command=["tensorflow_model_server"],
        args=[f"--{flag}={value}" for flag, value in flags.items()],
        ports=[
            {"name": "grpc", "containerPort": GRPC_PORT},
            {"name": "http", "containerPort": REST_PORT},
        ],
        env=env,
        volumeMounts=[mount | {"readOnly": True} for mount in mounts],
        resources=parts.requirements(serving.resources),
        startupProbe=loaded | {"periodSeconds": 5, "failureThreshold": 120},
        readinessProbe=loaded | {"periodSeconds": 10, "timeoutSeconds": 5},
        livenessProbe={"tcpSocket": {"port": "grpc"}, "periodSeconds": 20},
    )
