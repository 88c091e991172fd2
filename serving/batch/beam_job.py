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
from ...readers.drift import Watch
from ...schemas.errors import InputError
from ...schemas.serving_options import ModelSource
from ..pinned import ModelVersion
from .inference import WriteSummary, open_model, write_predictions

SHARDS, ERROR = "shards", "error"


def write_shards(
    source: ModelSource, signature: str, data: str, output: Path, beam_options: Sequence[str]
) -> WriteSummary:
    """Makes `output` a folder of shards, whose names sort in the input's order."""
    _check_replaceable(output)
    with open_model(source) as model:
        number, manifest = model.with_version(lambda version: (version.number, version.manifest))
    pinned = replace(source, workspace=source.workspace.absolute(), version=number)
    pieces = list(enumerate(readers.scoring_shards(data, manifest.dataset)))

    with tempfile.TemporaryDirectory(dir=output.absolute().parent, prefix=".") as scratch:
        shards, rows, error_file = (Path(scratch, name) for name in (SHARDS, "rows", ERROR))
        shards.mkdir()
        try:
            with beam.Pipeline(options=PipelineOptions([LOCAL_RUNNER, *beam_options])) as job:
                _ = (
                    job
                    | beam.Create(pieces)
                    | beam.Map(_write_shard, pinned, signature, output.suffix, Path(scratch))
                    | beam.CombineGlobally(sum)
                    | beam.Map(lambda total: rows.write_text(str(total)))
                )
        except Exception as error:
            if error_file.exists():
                raise InputError(error_file.read_text(encoding="utf-8")) from error
            raise
        if output.exists():
            output.rename(Path(scratch, "replaced"))
        shards.rename(output)
        watch = Watch(manifest)
        for counts in Path(scratch).glob("*.npy"):
            watch.counts += np.load(counts)
        watch.warn()
        return WriteSummary(int(rows.read_text()), number, manifest.digest)


_open_once = cache(open_model)


def _write_shard(
    work: tuple[int, readers.Shard], source: ModelSource, signature: str, suffix: str, scratch: Path
) -> int:
    number, piece = work

    def job(version: ModelVersion) -> WriteSummary:
        watch = Watch(version.manifest)
        batches = watch.counting(readers.read_scoring_shard(piece, version.manifest.dataset))
        shard = scratch / SHARDS / f"part-{number:06}{suffix}"
        written = write_predictions(version, signature, batches, shard)
        np.save(scratch / f"{number}.npy", watch.counts)
        return written

    try:
        # The command has verified the checksums already.
        return _open_once(source, verify=False).with_version(job).rows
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
