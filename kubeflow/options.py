"""The settings of the `diabolo kubeflow` commands. Each field is an option, so this stays light."""

from dataclasses import dataclass
from typing import Annotated

from ..schemas.base import Flag

Name = Annotated[str | None, Flag("NAME")]


@dataclass(frozen=True)
class SubmitOptions:
    """The Kubeflow Pipelines server that gets a run, and whose run it is."""

    host: Annotated[str | None, Flag("URL")] = None
    """The address of Kubeflow Pipelines. Else it is sought in this pod, then in the kubeconfig."""
    namespace: Name = None
    """Your profile's namespace."""
    token: Annotated[str | None, Flag(envvar="KFP_TOKEN")] = None
    """A bearer token."""
    experiment: str = "diabolo"
    """The run's experiment, which is made if it is absent."""
    service_account: Name = None
    """The pods' account."""


@dataclass(frozen=True, kw_only=True)
class ServingOptions:
    """How TF Serving is deployed."""

    min_replicas: Annotated[int, Flag(min=1)] = 1
    """The fewest servers."""
    max_replicas: Annotated[int, Flag(min=1)] = 10
    """The most servers."""
    batching: bool | None = None
    """Whether TF Serving batches requests. By default it does, unless they vary in shape."""
    server_image: Annotated[str, Flag("IMAGE")] = "tensorflow/serving:2.20.0"
    """TF Serving's image."""
    image: str | None = None
    """Diabolo's image, which copies the versions from s3://."""
    service_account: Name = None
    """The pods' account."""
