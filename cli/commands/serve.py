"""`diabolo serve`. Its flags have TF Serving's names."""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ...schemas.errors import InputError
from ...schemas.places import DEFAULT_NAME, DEFAULT_WORKSPACE
from ...storage.workspace import Workspace
from ..console import print_json, results
from ..inference import lean_tensorflow
from ..options import Json, WorkspacePath

REST_PORT = 8501


class ServeCommand(TyperCommand):
    """Also takes a switch as TF Serving's scripts write it: `--flag=true` or `--flag=false`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spellings = {}
        for option in self.params:
            for on, off in zip(option.opts, option.secondary_opts, strict=False):
                spellings |= {f"{on}=true": on, f"{on}=false": off}
        return super().parse_args(ctx, [spellings.get(arg, arg) for arg in args])


def _flag(name: str, text: str, **rules: Any) -> Any:
    return typer.Option(f"--{name}", help=text, **rules)


def _switch(name: str, text: str) -> Any:
    return typer.Option(f"--{name}/--no{name}", help=text)


def serve(
    workspace: WorkspacePath = Path(DEFAULT_WORKSPACE),
    name: Annotated[
        str | None, typer.Option("--name", "--model_name", help="Serve only this model.")
    ] = None,
    host: Annotated[str, _flag("host", "0.0.0.0 opens it to the network.")] = "127.0.0.1",
    port: Annotated[int, _flag("port", "For gRPC. 0 takes a free one.", min=0, max=65535)] = 8500,
    rest_port: Annotated[
        int | None,
        _flag(
            "rest_api_port",
            f"0 turns REST off, and -1 takes a free port. Default: {REST_PORT}, or off with TLS.",
            min=-1,
            max=65535,
        ),
    ] = None,
    base_path: Annotated[
        Path | None, _flag("model_base_path", "A folder of versions, in place of the workspace.")
    ] = None,
    config: Annotated[Path | None, _flag("model_config_file", "Models, versions, labels.")] = None,
    config_poll: Annotated[
        float, _flag("model_config_file_poll_wait_seconds", "0 reads it once.", min=0)
    ] = 0,
    version_poll: Annotated[
        float, _flag("file_system_poll_wait_seconds", "0 looks for versions once.", min=0)
    ] = 1,
    retries: Annotated[int, _flag("max_num_load_retries", "Of a version that fails.")] = 5,
    retry_micros: Annotated[int, _flag("load_retry_interval_micros", "Between them.")] = 60_000_000,
    rest_timeout: Annotated[int, _flag("rest_api_timeout_in_ms", "Per request.", min=1)] = 30_000,
    batching: Annotated[bool, _switch("enable_batching", "Batch by TF Serving's rules.")] = False,
    batching_file: Annotated[Path | None, _flag("batching_parameters_file", "Its sizes.")] = None,
    warm_up: Annotated[bool, _switch("enable_model_warmup", "Replay warm-up requests.")] = True,
    health: Annotated[bool, _switch("enable_grpc_healthcheck_service", "Answer checks.")] = True,
    early_labels: Annotated[
        bool, _switch("allow_version_labels_for_unavailable_models", "Needed at start-up.")
    ] = False,
    monitoring: Annotated[Path | None, _flag("monitoring_config_file", "Moves metrics.")] = None,
    tls: Annotated[Path | None, _flag("ssl_config_file", "TLS for gRPC.")] = None,
    as_json: Json = False,
) -> None:
    """Serve the workspace's models over TF Serving's gRPC and REST APIs."""
    from ...serving.server import settings
    from ...storage.versions import find_version, model_names

    place = Workspace(workspace)
    if config:
        models = partial(settings.read_models, config)
    elif base_path:
        models = partial(settings.listed_models, {name or "default": base_path})
    elif name:
        models = partial(settings.listed_models, {name: find_version(place, name).parent})
    else:
        find_version(place, next(iter(model_names(place)), DEFAULT_NAME))
        models, config_poll = partial(settings.workspace_models, place), version_poll
    if batching_file and not batching:
        raise InputError("--batching_parameters_file needs --enable_batching.")
    if rest_port is None:
        rest_port = 0 if tls else REST_PORT  # REST is never encrypted.

    chosen = settings.Settings(
        models=models,
        host=host,
        port=port,
        rest_port=None if rest_port == 0 else max(rest_port, 0),
        rest_timeout_seconds=rest_timeout / 1000,
        config_poll_seconds=config_poll,
        version_poll_seconds=version_poll,
        batching=settings.read_batching(batching_file) if batching else settings.Batching(),
        loading=settings.Loading(warm_up, retries, retry_micros / 1e6, early_labels),
        health=health,
        metrics_path=settings.read_metrics_path(monitoring),
        tls=settings.read_tls(tls) if tls else None,
    )
    chosen.check()
    with lean_tensorflow():
        from ...serving.server import app

        _show_log()
        app.serve(chosen, partial(_announce, as_json=as_json))


def _show_log() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.getLogger("diabolo").addHandler(handler)
    for library in ("aiohttp.server", "asyncio", "grpc._cython.cygrpc"):
        logging.getLogger(library).setLevel(logging.ERROR)
        logging.getLogger(library).addHandler(handler)


def _announce(ready: Any, as_json: bool) -> None:
    if as_json:
        print_json(ready._asdict())
    else:
        for name, versions in ready.models.items():
            results.print(f"Serving {name}, version {', '.join(map(str, versions)) or 'none yet'}.")
        results.print(f"gRPC: {ready.grpc}")
        if ready.rest:
            results.print(f"REST: http://{ready.rest}/v1/models/{next(iter(ready.models), '')}")
        results.print("Ready. New versions are picked up as they are pushed. Ctrl-C stops it.")
    sys.stdout.flush()
