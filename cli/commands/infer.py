"""`diabolo encode`, `hash`, `score`, `reconstruct`, `impute` and `sample`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ...schemas import signatures
from ...schemas.errors import InputError
from ...schemas.serving_options import ModelSource, MonitorOptions
from ..console import print_result
from ..inference import lean_tensorflow, reporting_drift, row_counter
from ..options import Data, Json, Output
from ..settings_options import Command, options_of, with_options

BeamOptions = Annotated[
    list[str] | None,
    typer.Option(
        help="A Beam option, such as --beam=--direct_num_workers=4. May be repeated. With any, "
        "this runs as a Beam job and the output is a folder of shards.",
    ),
]

NO_MONITOR = MonitorOptions()

with_source = with_options("source", ModelSource, options_of(ModelSource))
with_monitor_options = with_options(
    "monitor", MonitorOptions, options_of(MonitorOptions, panel="Monitor")
)


def _command(signature: str, summary: str) -> Command:
    def command(
        source: ModelSource,
        data: Data,
        output: Output,
        beam: BeamOptions = None,
        as_json: Json = False,
    ) -> None:
        _answer(signature, source, data, output, beam, as_json)

    command.__name__, command.__doc__ = signature, summary
    return with_source(command)


encode = _command(signatures.ENCODE, "Write each row's code.")
hash_ = _command(signatures.HASH, "Write each row's hash, to search by.")
reconstruct = _command(signatures.RECONSTRUCT, "Write each row as the model reconstructs it.")
impute = _command(signatures.IMPUTE, "Write a table with its empty cells filled.")


@with_source
@with_monitor_options
def score(
    source: ModelSource,
    monitor: MonitorOptions,
    data: Data,
    output: Output,
    false_alarm_rate: Annotated[
        float | None,
        typer.Option(
            metavar="NUMBER", help="The share of normal rows to flag, in place of the model's own."
        ),
    ] = None,
    top: Annotated[
        int | None, typer.Option(metavar="N", help="Flag the N rows with the highest scores.")
    ] = None,
    maps: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="A new folder for a heat map of each picture's faults."
        ),
    ] = None,
    beam: BeamOptions = None,
    as_json: Json = False,
) -> None:
    """Write each row's anomaly score, and the reasons for it."""
    from ...serving.threshold import Threshold

    threshold = Threshold(false_alarm_rate, top)
    _answer(
        signatures.SCORE, source, data, output, beam, as_json, monitor, maps, threshold=threshold
    )


@with_source
def sample(
    source: ModelSource,
    output: Output,
    count: Annotated[int, typer.Option("-n", min=1, help="How many rows to make.")] = 16,
    seed: Annotated[int, typer.Option(min=0, help="A seed always gives the same rows.")] = 0,
    as_json: Json = False,
) -> None:
    """Write new rows, from a model that generates."""
    from ...readers.writing.overwriting import check_inference_output
    from ...serving.batch.inference import write_predictions
    from ...serving.model_version import seed_batches

    def write(version: Any, counted: Callable[..., Any]) -> Any:
        seeds = counted(seed_batches(count, seed))
        return write_predictions(version, signatures.SAMPLE, seeds, output)

    check_inference_output(output, source.workspace)
    with lean_tensorflow():
        written = _write(source, write)
    _report(written, source, output, as_json)


def _answer(
    signature: str,
    source: ModelSource,
    data: str,
    output: Path,
    beam: list[str] | None,
    as_json: bool,
    monitor: MonitorOptions = NO_MONITOR,
    maps: Path | None = None,
    **options: Any,
) -> None:
    """`options` are those of `write_predictions`."""
    from ...readers.writing.overwriting import check_inference_output
    from ...serving.batch.inference import write_answers, write_predictions, write_scores_and_maps
    from ...serving.monitoring.answers import answer_all

    def write(version: Any, counted: Callable[..., Any]) -> Any:
        if maps:
            batches = counted(version.batches(data))
            return write_scores_and_maps(version, batches, output, maps, **options)
        if signature == signatures.SCORE and (version.manifest.monitoring or monitor != NO_MONITOR):
            answers = counted(answer_all(version, data, monitor))
            return write_answers(version, answers, output, **options)
        read = version.originals if signature == signatures.IMPUTE else version.batches
        return write_predictions(version, signature, counted(read(data)), output, **options)

    if maps and beam:
        raise InputError("--maps writes one folder, which --beam's workers cannot share. Give one.")
    for path in filter(None, [output, maps]):
        check_inference_output(path, source.workspace, data)
    with lean_tensorflow(), reporting_drift() as drifted:
        if beam:
            from ...serving.batch.beam_job import write_shards

            written = write_shards(source, signature, data, output, beam, **options)
        else:
            written = _write(source, write)
    _report(written, source, output, as_json, moved=drifted)


def _write(source: ModelSource, write: Callable[..., Any]) -> Any:
    """`write` is called with a version, and a function that shows the batches going through it."""
    from ...serving.batch.inference import open_model

    with row_counter() as counted, open_model(source) as model:
        return model.with_version(lambda version: write(version, counted))


def _report(written: Any, source: ModelSource, output: Path, as_json: bool, **more: Any) -> None:
    model = f"version {written.version} of {source.name}"
    summary = {"output": str(output), "name": source.name, **written._asdict(), **more}
    print_result(as_json, summary, f"Wrote {written.rows:,} rows to {output}, with {model}.")
