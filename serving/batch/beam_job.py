"""Batch inference as a Beam job. Its workers need the data and the output on a shared disk."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import apache_beam as beam
import numpy as np
from apache_beam.options.pipeline_options import PipelineOptions

from ... import readers
from ...compat.beam_options import LOCAL_RUNNER
from ...readers.drift import DriftMonitor
from ...schemas.errors import InputError
from ...schemas.serving_options import ModelSource
from ...schemas.signatures import IMPUTE, SCORE
from ..model_version import ModelVersion, check_can_impute
from ..threshold import MODELS_OWN, Threshold
from .inference import WriteSummary, open_model, write_predictions

OUTPUT, ERROR = "output", "error"
"""In the scratch folder, which the workers share with the command."""


def write_shards(
    source: ModelSource,
    signature: str,
    data: str,
    output: Path,
    beam_options: Sequence[str],
    threshold: Threshold = MODELS_OWN,
) -> WriteSummary:
    """Makes `output` a folder of shards, whose names sort in the input's order."""
    if threshold.top:
        raise InputError("--top compares all rows, which --beam keeps apart. Leave out either.")
    _check_replaceable(output)
    with open_model(source) as model:
        number, manifest = model.with_version(lambda version: (version.number, version.manifest))
    if signature == IMPUTE:
        check_can_impute(manifest)
    if signature == SCORE and manifest.monitoring:
        raise InputError("A monitor scores each point after those before it. Leave out --beam.")
    pinned = replace(source, workspace=source.workspace.absolute(), version=number)
    shards = list(enumerate(readers.scoring_shards(data, manifest.dataset)))

    with tempfile.TemporaryDirectory(dir=output.absolute().parent, prefix=".") as folder:
        scratch = Path(folder)
        (scratch / OUTPUT).mkdir()
        write = beam.Map(_write_shard, pinned, signature, threshold, output.suffix, scratch)
        try:
            with beam.Pipeline(options=PipelineOptions([LOCAL_RUNNER, *beam_options])) as pipeline:
                _ = pipeline | beam.Create(shards) | write
        except Exception as error:
            if (scratch / ERROR).exists():
                raise InputError((scratch / ERROR).read_text(encoding="utf-8")) from error
            raise
        if output.exists():
            output.rename(scratch / "replaced")
        (scratch / OUTPUT).rename(output)
        rows, monitor = 0, DriftMonitor(manifest)
        for file in scratch.glob("*.npz"):
            with np.load(file) as totals:
                rows += int(totals["rows"])
                monitor.counts += totals["counts"]
        monitor.warn()
        return WriteSummary(rows, number, manifest.digest)


_open_once = cache(open_model)


def _write_shard(
    work: tuple[int, readers.Shard],
    source: ModelSource,
    signature: str,
    threshold: Threshold,
    suffix: str,
    scratch: Path,
) -> None:
    """Writes one file of the output, and beside it the counts of rows and for the drift monitor."""
    number, shard = work

    def job(version: ModelVersion) -> None:
        monitor, path = (
            DriftMonitor(version.manifest),
            scratch / OUTPUT / f"part-{number:06}{suffix}",
        )
        read = readers.read_scoring_shard(shard, version.manifest.dataset, signature == IMPUTE)
        batches = monitor.counting(read)
        rows = write_predictions(version, signature, batches, path, threshold).rows
        np.savez(scratch / f"{number}.npz", rows=rows, counts=monitor.counts)

    try:
        _open_once(source, verify=False).with_version(job)  # The command has verified it already.
    except InputError as error:
        # Runners bury a worker's exception in one of their own.
        (scratch / ERROR).write_text(str(error), encoding="utf-8")
        raise


def _check_replaceable(output: Path) -> None:
    if not output.absolute().parent.is_dir():
        raise InputError(f"The folder {output.parent} does not exist. Make it, or change -o.")
    only_shards = output.is_dir() and all(
        path.match(f"part-{'[0-9]' * 6}{output.suffix}") for path in output.iterdir()
    )
    if output.exists() and not only_shards:
        raise InputError(f"{output} exists and is not a folder of shards. Choose another -o.")
