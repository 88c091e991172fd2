"""Batch inference: any amount of input to a file, in bounded memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import grpc
import numpy as np

from ... import readers
from ...readers.batch import Batch
from ...readers.writing.results import new_folder, write_filled, write_pngs
from ...schemas.errors import InputError
from ...schemas.serving_options import ModelSource, MonitorOptions
from ...schemas.signatures import ENCODE, HASH, IMPUTE, SCORE
from ..client import Client
from ..imputation import filled_batches
from ..local import LocalModel, LocalVersion
from ..model import Model
from ..model_version import ModelVersion, inspected_picture
from ..reasons import scored_batches
from ..tensors import Tensors
from ..threshold import MODELS_OWN, Threshold


class WriteSummary(NamedTuple):
    """How many rows were written, and the version and digest of the model that gave them."""

    rows: int
    version: int
    digest: str


def open_model(source: ModelSource, *, verify: bool = True) -> Model:
    """The model that the options name. `verify` checks the checksums of one in a workspace."""
    if source.server is None:
        return LocalModel(LocalVersion.find(source.workspace, source.name, source.version, verify))
    return open_client(source.server, source)


def open_client(address: str, source: ModelSource) -> Client:
    """A client of the server at `address`, for the model that the options name."""
    try:
        tls = grpc.ssl_channel_credentials(source.tls_ca.read_bytes()) if source.tls_ca else False
    except OSError as error:
        raise InputError(f"Cannot read {source.tls_ca}: {error.strerror}.") from error
    return Client(address, source.name, version=source.version, tls=tls)


def write_predictions(
    version: ModelVersion,
    signature: str,
    batches: Iterable[Batch],
    output: Path,
    threshold: Threshold = MODELS_OWN,
) -> WriteSummary:
    """Writes a signature's outputs in the input's order. The file appears whole or not at all."""
    manifest, outputs = version.manifest, version.predict_batches(signature, batches)
    if signature == SCORE and output.suffix.lower() != ".npy":
        outputs = threshold.applied(scored_batches(version, batches))
    if signature == IMPUTE:
        rows = write_filled(output, filled_batches(version, batches), version.provenance)
    elif signature in (ENCODE, HASH, SCORE):
        results = (_as_result(signature, batch) for batch in outputs)
        rows = readers.write_results(output, results, version.provenance)
    else:
        rows = readers.write_rows(output, outputs, manifest.dataset, version.provenance)
    return WriteSummary(rows, version.number, manifest.digest)


def write_scores_and_maps(
    version: ModelVersion,
    batches: Iterable[Batch],
    output: Path,
    folder: Path,
    threshold: Threshold = MODELS_OWN,
) -> WriteSummary:
    """Writes scores as `write_predictions` does, and each picture's heat map into a new folder."""
    from ...readers.writing.maps import heat_map  # It loads Pillow.

    tensor, done = inspected_picture(version.manifest).tensor, 0
    if output.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} is for the maps alone. Choose an -o outside it.")

    def write_maps(batch: Batch, outputs: Tensors) -> None:
        nonlocal done
        drawn = map(heat_map, batch.tensors[tensor], outputs["map"])
        write_pngs(draft, drawn, batch, done, version.provenance)
        done += len(batch)

    with new_folder(folder) as draft:
        return write_answers(
            version, scored_batches(version, batches, write_maps), output, threshold
        )


def write_answers(
    version: ModelVersion, answers: Iterable[Batch], output: Path, threshold: Threshold = MODELS_OWN
) -> WriteSummary:
    """Writes rows that are scored already, such as a monitor's, as `write_predictions` would."""
    results = (_as_result(SCORE, batch) for batch in threshold.applied(answers))
    rows = readers.write_results(output, results, version.provenance)
    return WriteSummary(rows, version.number, version.manifest.digest)


def write_events(
    version: ModelVersion, data: str, options: MonitorOptions, output: Path
) -> WriteSummary:
    """Writes the events that a monitor finds in DATA."""
    from ..monitoring.events import find_events

    if output.suffix.lower() == ".npy":
        raise InputError("Events are a table. Write .csv or .parquet.")
    columns = find_events(version, data, options)
    result = readers.Result(columns["score"], columns)
    rows = readers.write_results(output, [result], version.provenance)
    return WriteSummary(rows, version.number, version.manifest.digest)


def _as_result(signature: str, outputs: Batch) -> readers.Result:
    """The array that a .npy file gets, and the columns that a table gets."""
    if signature == ENCODE:
        array = outputs.tensors["code"]
        columns = {f"code_{unit}": values for unit, values in enumerate(array.T)}
    elif signature == HASH:
        array = outputs.tensors["hash"]
        digits = np.frombuffer(array.tobytes().hex().encode(), f"S{2 * array.shape[1]}")
        columns = {"hash": digits.astype(str).astype(object)}
    else:
        array, columns = outputs.tensors["score"], outputs.tensors
    return readers.Result(array, columns, outputs.keys)
