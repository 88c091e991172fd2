"""What the manifests have in common."""

import hashlib
import re
from typing import Any

from ..documents import Document, non_empty
from ..pods import PodAccess, Resources

USER = 1000
"""The Dockerfile's."""

POD_SECURITY = {
    "runAsNonRoot": True,
    "runAsUser": USER,
    "runAsGroup": USER,
    "fsGroup": USER,
    "fsGroupChangePolicy": "OnRootMismatch",
    "seccompProfile": {"type": "RuntimeDefault"},
}
CONTAINER_SECURITY = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


def object_name(model: str, suffix: str = "") -> str:
    """A valid Kubernetes name for the model's objects. Two models never share one."""
    name = model
    if not re.fullmatch("[a-z]([-a-z0-9]{0,38}[a-z0-9])?", name):
        plain = re.sub("[^a-z0-9]+", "-", model.lower())[:28].strip("-")
        name = f"m-{plain}-{hashlib.sha256(model.encode()).hexdigest()[:8]}"
    return f"{name}-{suffix}" if suffix else name


def labels(name: str) -> dict[str, str]:
    """The labels that select the object `name`'s pods."""
    return {"app.kubernetes.io/name": "diabolo", "app.kubernetes.io/instance": name}


def kubernetes_object(api: str, kind: str, name: str, **body: Any) -> Document:
    """An object with its metadata, and `body` as its other fields."""
    metadata = {"name": name, "labels": labels(name)}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **body}


def requirements(resources: Resources) -> Document:
    """A container's `resources`, with each request equal to its limit."""
    amounts = non_empty(
        cpu=resources.cpu and f"{round(resources.cpu * 1000)}m",
        memory=resources.memory and f"{round(resources.memory * 1000)}M",
    )
    if resources.device:
        amounts[resources.resource_name] = str(resources.count)
    return non_empty(requests=amounts, limits=amounts)


def variables(access: PodAccess) -> list[Document]:
    """A container's `env`."""
    secrets = [
        {"name": variable, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}
        for variable, secret, key in access.secret_variables
    ]
    return [{"name": name, "value": value} for name, value in access.variables.items()] + secrets


def volumes(access: PodAccess) -> tuple[list[Document], list[Document]]:
    """The pod's volumes, and a container's mounts of them."""
    sources = [(m, {"persistentVolumeClaim": {"claimName": m.name}}) for m in access.volumes]
    sources += [(m, {"secret": {"secretName": m.name}}) for m in access.secret_files]
    return (
        [{"name": f"given-{number}", **source} for number, (_, source) in enumerate(sources)],
        [{"name": f"given-{number}", "mountPath": m.path} for number, (m, _) in enumerate(sources)],
    )


def pod_template(
    name: str, resources: Resources, service_account: str | None, **spec: Any
) -> Document:
    """A pod template that meets the `restricted` security standard. `spec` adds to it."""
    placement = non_empty(
        nodeSelector=resources.nodes,
        tolerations=resources.tolerations,
        serviceAccountName=service_account,
    )
    return {
        "metadata": {"labels": labels(name)},
        "spec": {"securityContext": POD_SECURITY, **placement, **spec},
    }


def container(name: str, image: str, **more: Any) -> Document:
    """A container with no privileges. Fields of `more` that are empty are left out."""
    return {
        "name": name,
        "image": image,
        **non_empty(**more),
        "securityContext": CONTAINER_SECURITY,
    }
