"""The server's configuration: TF Serving's flags and files, checked before TensorFlow loads."""

# Generated protobuf modules make their classes at run time.
# pyright: reportAttributeAccessIssue=false

import os
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from ...schemas.addresses import DEFAULT_NAME
from ...schemas.errors import InputError
from ...schemas.serving_options import ServerOptions
from ...storage.versions import find_version, model_names
from ...storage.workspace import Workspace
from ..messages import BatchingParameters, MonitoringConfig, SSLConfig

REST_PORT = 8501
METRICS_PATH = "/monitoring/prometheus/metrics"


@dataclass(frozen=True)
class BatchingConfig:
    """TF Serving's batching parameters. By default a request that fits no batch runs alone."""

    strict: bool = False
    """Refuse what TF Serving refuses under `--enable_batching`."""
    max_batch_size: int = 1000
    batch_timeout_micros: int = 0
    max_enqueued_batches: int = 1000
    num_batch_threads: int = os.cpu_count() or 1
    enable_large_batch_splitting: bool = True


class ServerConfig:
    """The server's flags, with the files that they name read and checked.

    Raises:
        InputError: There is no model, a file cannot be read, or a port is taken.
    """

    def __init__(self, options: ServerOptions) -> None:
        self.options = options
        self.model_poll_seconds = options.model_config_file_poll_wait_seconds
        """How often to call `read_models` again. 0 means never."""
        workspace = Workspace(options.workspace)
        if not (options.model_config_file or options.model_base_path):
            # This raises the error that says how to get a model, if there is none.
            find_version(
                workspace, options.model_name or [*model_names(workspace), DEFAULT_NAME][0]
            )
            if not options.model_name:  # A new model is noticed as soon as a new version is.
                self.model_poll_seconds = options.file_system_poll_wait_seconds
        self.read_models()

        self.batching = BatchingConfig()
        if options.enable_batching:
            self.batching = read_batching(options.batching_parameters_file)
        elif options.batching_parameters_file:
            raise InputError("--batching_parameters_file needs --enable_batching.")
        self.metrics_path = read_metrics_path(options.monitoring_config_file)
        self.tls = read_tls(options.ssl_config_file) if options.ssl_config_file else None

        rest_port = options.rest_api_port
        if rest_port is None:
            rest_port = 0 if self.tls else REST_PORT  # REST is never encrypted.
        self.rest_port = None if rest_port == 0 else max(rest_port, 0)
        """None turns REST off, and 0 takes a free port."""
        _check_port(options.host, options.port, "--port")
        if self.rest_port:
            _check_port(options.host, self.rest_port, "--rest_api_port")
            if self.rest_port == options.port:
                raise InputError("--port and --rest_api_port must differ.")

    def read_models(self) -> Any:
        """The `ModelServerConfig` that the flags, their file or the workspace give at present."""
        options, config = self.options, ModelServerConfig()
        if options.model_config_file:
            return _read_text_proto(options.model_config_file, config)
        if options.model_base_path:
            bases = {options.model_name or "default": options.model_base_path}
        else:
            workspace = Workspace(options.workspace)
            names = [options.model_name] if options.model_name else model_names(workspace)
            bases = {name: workspace.serving / name for name in names}
        config.model_config_list.SetInParent()
        for name, base in bases.items():
            config.model_config_list.config.add(name=name, base_path=str(base.absolute()))
        return config


def read_batching(file: Path | None) -> BatchingConfig:
    """The rules under `--enable_batching`, with TF Serving's defaults."""
    given = _read_text_proto(file, BatchingParameters()) if file else BatchingParameters()
    values: dict[str, Any] = {"max_enqueued_batches": 10, "enable_large_batch_splitting": False}
    for setting, wrapper in given.ListFields():
        if hasattr(BatchingConfig, setting.name):
            values[setting.name] = wrapper.value
    batching = BatchingConfig(strict=True, **values)
    for name, value in values.items():
        minimum = 1 if name.startswith(("max_", "num_")) else 0
        if value < minimum:
            raise InputError(f"{file}: {name} must be at least {minimum}.")
    largest = given.max_execution_batch_size.value or batching.max_batch_size
    if given.allowed_batch_sizes and given.allowed_batch_sizes[-1] != largest:
        raise InputError(f"{file}: the last of allowed_batch_sizes must be the maximum, {largest}.")
    return batching


def read_metrics_path(file: Path | None) -> str | None:
    """The path of the metrics page that a `MonitoringConfig` file sets, or None if it is off."""
    if file is None:
        return METRICS_PATH
    prometheus = _read_text_proto(file, MonitoringConfig()).prometheus_config
    return (prometheus.path or METRICS_PATH) if prometheus.enable else None


def read_tls(file: Path) -> Any:
    """The `SSLConfig` in a file."""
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
