"""`diabolo events` and `diabolo watch`."""

import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...schemas.errors import DiaboloError, InputError
from ...schemas.serving_options import ModelSource, MonitorOptions
from ..console import messages, plain, print_result
from ..inference import lean_tensorflow, reporting_drift
from ..options import Data, Json
from .infer import with_monitor_options, with_source

if TYPE_CHECKING:
    from ...serving.monitoring.monitor import Monitor

Table = Annotated[Path, typer.Option("--output", "-o", help="A .csv or .parquet file.")]

SECONDS_PER_SAVE, SECONDS_PER_TRY = 60, 5


@with_source
@with_monitor_options
def events(
    source: ModelSource, monitor: MonitorOptions, data: Data, output: Table, as_json: Json = False
) -> None:
    """Write a monitor's events: when each began, ended and peaked, and why."""
    from ...readers.writing.overwriting import check_inference_output
    from ...serving.batch.inference import open_model, write_events

    check_inference_output(output, source.workspace, data)
    with lean_tensorflow(), reporting_drift(), open_model(source) as model:
        written = model.with_version(lambda version: write_events(version, data, monitor, output))
    count = f"{written.rows:,} event{'s' * (written.rows != 1)}"
    summary = {"output": str(output), "name": source.name, **written._asdict()}
    text = f"Wrote {count} to {output}, with version {written.version} of {source.name}."
    print_result(as_json, summary, text)


@with_source
@with_monitor_options
def watch(
    source: ModelSource,
    monitor: MonitorOptions,
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Go on from this file, and save to it every minute."),
    ] = None,
    metrics_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve Prometheus metrics on this port.")
    ] = None,
    metrics_host: Annotated[str, typer.Option(help="The address of that port.")] = "127.0.0.1",
    as_json: Annotated[bool, typer.Option("--json", help="Answer CSV with JSON lines.")] = False,
) -> None:
    """Score rows of CSV or JSON from standard input as they come."""
    from ...readers.writing.tables import write_lines
    from ...serving.batch.inference import open_model
    from ...serving.monitoring.monitor import Monitor

    with open_model(source) as model, warnings.catch_warnings():
        with lean_tensorflow():
            live = Monitor(model, **vars(monitor))
        warnings.showwarning = lambda message, *_: _warn(str(message))
        if state and state.exists():
            live.restore(state)
        if state:
            live.save(state)  # A folder that cannot be written is better found now.
        if metrics_port is not None:
            _serve_metrics(live, metrics_host, metrics_port)
        try:
            with suppress(BrokenPipeError):
                write_lines(sys.stdout.buffer, _answers(live, model.manifest, state, as_json))
        finally:
            if state:
                live.save(state)


def _answers(live: "Monitor", manifest: Any, state: Path | None, as_json: bool) -> Iterator[Any]:
    from ...readers.series.clock import format_interval, is_dated
    from ...readers.writing.restoring import keyed
    from ...serving.monitoring.watching import LineReader, arriving_lines

    dataset, silent, saved = manifest.dataset, {}, time.monotonic()
    reader, stopped = LineReader(dataset, _warn), threading.Event()
    # Stopping between batches keeps the saved state in step with the answers that were given.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    for lines in arriving_lines(sys.stdin.fileno()):
        if stopped.is_set():
            return
        for frame in filter(len, reader.frames(lines)):
            if found := _answered(live, frame, stopped):
                yield keyed(found.keys, found.tensors), as_json or reader.is_json
        live.idle_seconds = reader.idle_seconds * is_dated(dataset)
        before, silent = silent, live.silent()
        for name in (name for name in silent if name not in before):
            how_long = format_interval(silent[name], dataset)
            _warn(f"{name or 'The series'} is silent: no point for {how_long}.", "Alert")
        if state and time.monotonic() - saved > SECONDS_PER_SAVE:
            saved = time.monotonic()
            live.save(state)


def _answered(live: "Monitor", frame: Any, stopped: threading.Event) -> Any:
    """Waits for a server that is away, so that its restart loses no point. None if stopped."""
    from ...serving.errors import is_unavailable

    while True:
        try:
            return live.answer(frame)
        except DiaboloError as error:
            if not is_unavailable(error):
                raise
            _warn(f"{error} Trying again in {SECONDS_PER_TRY} seconds.")
        if stopped.wait(SECONDS_PER_TRY):
            return None


def _serve_metrics(live: Any, host: str, port: int) -> None:
    from prometheus_client import start_http_server

    try:
        server, _ = start_http_server(port, host, registry=live)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}.") from error
    messages.print(f"Metrics are at http://{host}:{server.server_port}/metrics")


def _warn(words: str, title: str = "Warning") -> None:
    messages.print(plain(f"{title}: {words}"), style="yellow")
