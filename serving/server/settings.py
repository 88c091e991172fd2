"""What the server is told: TF Serving's flags and config files, checked before TensorFlow loads."""

# Generated protobuf modules make their classes at run time.
# pyright: reportAttributeAccessIssue=false

import os
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from ...schemas.errors import InputError
from ...storage.versions import model_names
from ...storage.workspace import Workspace
from ..messages import BatchingParameters, MonitoringConfig, SSLConfig

METRICS_PATH = "/monitoring/prometheus/metrics"


@dataclass(frozen=True)
class Batching:
    """By default batching is invisible: what cannot join a batch runs alone."""

    strict: bool = False
    """Refuse what TF Serving refuses under `--enable_batching`."""
    max_batch_size: int = 1000
    batch_timeout_micros: int = 0
    max_enqueued_batches: int = 1000
    num_batch_threads: int = os.cpu_count() or 1
    enable_large_batch_splitting: bool = True


@dataclass(frozen=True)
class Loading:
    warm_up: bool = True
    retries: int = 5
    retry_seconds: float = 60
    allow_labels_for_unavailable: bool = False


@dataclass(frozen=True)
class Settings:
    models: Callable[[], Any]
    """Gives the present `ModelServerConfig`."""
    host: str = "127.0.0.1"
    port: int = 0
    """0 takes a free port."""
    rest_port: int | None = 0
    """None turns REST off."""
    rest_timeout_seconds: float = 30
    config_poll_seconds: float = 0
    version_poll_seconds: float = 1
    batching: Batching = field(default_factory=Batching)
    loading: Loading = field(default_factory=Loading)
    health: bool = True
    metrics_path: str | None = METRICS_PATH
    tls: Any = None
    """An `SSLConfig`, for gRPC."""

    def check(self) -> None:
        """Refuses a config file that cannot be read, or a port that is taken."""
        self.models()
        _check_port(self.host, self.port, "--port")
        if self.rest_port:
            _check_port(self.host, self.rest_port, "--rest_api_port")
            if self.rest_port == self.port:
                raise InputError("--port and --rest_api_port must differ.")


def listed_models(bases: dict[str, Path]) -> Any:
    config = ModelServerConfig()
    config.model_config_list.SetInParent()
    for name, base in bases.items():
        config.model_config_list.config.add(name=name, base_path=str(base.absolute()))
    return config


def workspace_models(workspace: Workspace) -> Any:
    return listed_models({name: workspace.serving / name for name in model_names(workspace)})


def read_models(file: Path) -> Any:
    return _read_text_proto(file, ModelServerConfig())


def read_batching(file: Path | None) -> Batching:
    """The rules under `--enable_batching`, with TF Serving's defaults."""
    given = _read_text_proto(file, BatchingParameters()) if file else BatchingParameters()
    values: dict[str, Any] = {"max_enqueued_batches": 10, "enable_large_batch_splitting": False}
    for setting, wrapper in given.ListFields():
        if hasattr(Batching, setting.name):
            values[setting.name] = wrapper.value
    batching = Batching(strict=True, **values)
    for name, value in values.items():
        least = 1 if name.startswith(("max_", "num_")) else 0
        if value < least:
            raise InputError(f"{file}: {name} must be at least {least}.")
    largest = given.max_execution_batch_size.value or batching.max_batch_size
    if given.allowed_batch_sizes and given.allowed_batch_sizes[-1] != largest:
        raise InputError(f"{file}: the last of allowed_batch_sizes must be the maximum, {largest}.")
    return batching


def read_metrics_path(file: Path | None) -> str | None:
    if file is None:
        return METRICS_PATH
    prometheus = _read_text_proto(file, MonitoringConfig()).prometheus_config
    return (prometheus.path or METRICS_PATH) if prometheus.enable else None


def read_tls(file: Path) -> Any:
    config = _read_text_proto(file, SSLConfig())
    needed = ["server_key", "server_cert", *(["custom_ca"] if config.client_verify else [])]
    for name in needed:
        if "-----BEGIN" not in getattr(config, name):
            raise InputError(
                f"{file}: {name} must hold the PEM text itself, with \\n for newlines."
            )
    return config


def _check_port(host: str, port: int, flag: str) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            f"Stop what is using it, or choose another {flag} or --host."
        ) from error


def _read_text_proto(file: Path, message: Any) -> Any:
    try:
        return text_format.Parse(file.read_text(encoding="utf-8"), message)
    except (OSError, UnicodeDecodeError, text_format.ParseError) as error:
        raise InputError(f"Cannot read {file} as a {message.DESCRIPTOR.name}: {error}") from error
