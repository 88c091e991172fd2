"""The settings of the commands that use a pushed model, and of the model server."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from .addresses import DEFAULT_NAME, DEFAULT_WORKSPACE
from .base import Flag
from .errors import InputError
from .spans import settling_time

DEFAULT_K = 10
MAX_K = 1_000_000
MAX_RADIUS = 1024

File = Annotated[Path | None, Flag("FILE")]
Seconds = Annotated[float, Flag("SECONDS", min=0)]
WorkspacePath = Annotated[Path, Flag("DIR", "--workspace -w")]


@dataclass(frozen=True)
class ModelSource:
    """Where a model is: on the server if one is named, and else in the workspace."""

    workspace: WorkspacePath = Path(DEFAULT_WORKSPACE)
    """The workspace folder."""
    name: str = DEFAULT_NAME
    """The served model's name."""
    version: int | None = None
    """The model's version, if not the newest."""
    server: Annotated[str | None, Flag("HOST:PORT")] = None
    """Ask this server, not the workspace."""
    tls_ca: File = None
    """Use TLS, trusting the certificates in this PEM file."""

    def __post_init__(self) -> None:
        if self.tls_ca and self.server is None:
            raise InputError("--tls-ca is for a server. Name one with --server HOST:PORT.")


@dataclass(frozen=True)
class MonitorOptions:
    """Settings of a monitor that can be changed without training it again."""

    false_events: float | None = None
    """The events that 10,000 normal points may raise, in place of the monitor's own."""
    settle: Annotated[str | int | None, Flag("SPAN")] = None
    """How long a new level lasts before it is normal, in place of the monitor's own."""

    def __post_init__(self) -> None:
        if self.false_events is not None and not 1e-4 <= self.false_events <= 1000:
            raise InputError(f"False events must be from 0.0001 to 1,000, not {self.false_events}.")
        settling_time(self.settle, step=1, is_in_seconds=True)


@dataclass(frozen=True)
class SearchOptions:
    """The `k` nearest rows, or all within `radius` bits, or the `k` nearest within it."""

    k: Annotated[int | None, Flag("K", "-k")] = None
    """Matches for each query. By default 10, or all that are within the radius."""
    radius: int | None = None
    """The most bits in which a match may differ."""
    rerank: bool = False
    """Compare the query's own numbers with the decoded rows, which finds more true neighbours."""
    exact: bool = False
    """Scan every hash, even in an index of over a million rows."""

    def __post_init__(self) -> None:
        if self.k is not None and not 1 <= self.k <= MAX_K:
            raise InputError(f"k must be from 1 to {MAX_K:,}, not {self.k}.")
        if self.radius is not None and not 0 <= self.radius <= MAX_RADIUS:
            raise InputError(f"The radius must be from 0 to {MAX_RADIUS} bits, not {self.radius}.")

    @property
    def max_matches(self) -> int | None:
        """For each query. None means all that are within the radius."""
        return DEFAULT_K if self.k is None and self.radius is None else self.k


@dataclass(frozen=True)
class ServerOptions:
    """The flags of `diabolo serve`. TF Serving has all but `workspace`, `host`, `enable_search`."""

    workspace: WorkspacePath = Path(DEFAULT_WORKSPACE)
    """The workspace, all of whose models are served."""
    model_name: Annotated[str | None, Flag("NAME", "--name --model_name")] = None
    """Serve only this model."""
    host: str = "127.0.0.1"
    """The address to listen on. 0.0.0.0 opens the server to the network."""
    port: Annotated[int, Flag(min=0, max=65535)] = 8500
    """The port for gRPC. 0 takes a free one."""
    rest_api_port: Annotated[int | None, Flag(min=-1, max=65535)] = None
    """0 turns REST off, and -1 takes a free port. By default 8501, or off with TLS."""
    model_base_path: Annotated[Path | None, Flag("DIR")] = None
    """A folder of versions, in place of the workspace."""
    model_config_file: File = None
    """Lists the models, with their version policies and labels."""
    model_config_file_poll_wait_seconds: Seconds = 0
    """How often that file is read again. 0 reads it once."""
    file_system_poll_wait_seconds: Seconds = 1
    """How often to look for new versions. 0 looks once."""
    max_num_load_retries: int = 5
    """Further tries to load a version that failed."""
    load_retry_interval_micros: int = 60_000_000
    """The pause between those tries."""
    rest_api_timeout_in_ms: Annotated[int, Flag(min=1)] = 30_000
    """The deadline of one REST request."""
    enable_batching: bool = False
    """Batch every model's requests, by TF Serving's rules."""
    batching_parameters_file: File = None
    """The sizes and timeout of those batches."""
    enable_model_warmup: bool = True
    """Replay a version's warm-up requests before it is served."""
    enable_search: bool = True
    """Answer searches of each model's index, which gives callers the ids of its rows."""
    enable_grpc_healthcheck_service: bool = True
    """Answer gRPC health checks."""
    allow_version_labels_for_unavailable_models: bool = False
    """Accept a label for a version that is not loaded yet, as at start-up."""
    monitoring_config_file: File = None
    """Moves the metrics page, or turns it off."""
    ssl_config_file: File = None
    """The key and certificates for gRPC over TLS."""
