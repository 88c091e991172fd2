"""Why a row scores as it does: the features at fault, what they hold and what was expected."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ..readers import histograms
from ..readers.batch import Batch
from ..readers.cells import values
from ..readers.writing.restoring import feature_columns, raw_cells
from ..schemas.dataset import Dataset, Feature
from ..schemas.manifest import Manifest
from ..schemas.signatures import IMPUTE, SCORE
from .model_version import ModelVersion
from .tensors import Tensors

NUM_REASONS = 3
NO_REASON = -1
TOO_EMPTY = "empty cells"

Cited = list[tuple[Feature, np.ndarray]]
"""Each feature that is a reason, with the rows in which it is."""


def scored_batches(
    version: ModelVersion,
    batches: Iterable[Batch],
    observe: Callable[[Batch, Tensors], None] = lambda *_: None,
) -> Iterator[Batch]:
    """Yields each batch's scores and reasons, as the columns of a table.

    `observe` is shown each batch, with all the outputs of the `score` signature.
    """
    manifest = version.manifest
    for batch in batches:
        outputs = version.predict(SCORE, batch.tensors)
        observe(batch, outputs)
        columns = {name: outputs[name] for name in ("score", "p_value", "is_anomaly")}
        reasons = largest(outputs["feature_error"])
        is_too_empty = outputs.get("is_too_empty", False)  # Models before format 4 do not say.
        reasons = np.where(is_too_empty, NO_REASON, reasons)
        names = np.array([*manifest.error_names, ""], object)[reasons]
        names[0] = np.where(is_too_empty, TOO_EMPTY, names[0])
        columns |= {f"reason_{rank}": own for rank, own in enumerate(names, 1)}
        if manifest.can_impute:
            columns |= _evidence(version, batch.tensors, reasons)
        yield Batch(columns, batch.keys)


def largest(errors: np.ndarray) -> np.ndarray:
    """[reasons, rows]: the places of each row's largest errors. An error of 0 is no reason."""
    errors, rows, places = np.nan_to_num(errors), np.arange(len(errors)), []
    for _ in range(NUM_REASONS):
        worst = errors.argmax(axis=1)
        places.append(np.where(errors[rows, worst] > 0, worst, NO_REASON))
        errors[rows, worst] = 0
    return np.array(places)


def _evidence(version: ModelVersion, tensors: Tensors, reasons: np.ndarray) -> Tensors:
    """Each reason's actual value, and the one that the model fills in when that cell is hidden."""
    manifest, dataset = version.manifest, version.manifest.dataset
    features = {f.name: f for f in dataset.features if f.is_number or f.is_categorical}
    # The rows are repeated for each rank of reason, so that one request answers all.
    given = {name: np.concatenate([cells] * len(reasons)) for name, cells in tensors.items()}
    hidden = {name: cells.copy() for name, cells in given.items()}
    cited = [
        (features[name], np.flatnonzero(reasons.ravel() == place))
        for place in np.unique(reasons[reasons != NO_REASON])
        if (name := manifest.error_names[place]) in features
    ]
    for feature, rows in cited:
        cells = rows if feature.position is None else (rows, feature.position)
        hidden[feature.tensor][cells] = "" if feature.is_string else np.nan
    filled = version.predict(IMPUTE, hidden)

    sides = {
        "actual": _cited_cells(given, cited, dataset).reshape(reasons.shape),
        "expected": _cited_cells(filled, cited, dataset).reshape(reasons.shape),
    }
    columns = {
        f"{side}_{rank + 1}": cells[rank]
        for rank in range(len(reasons))
        for side, cells in sides.items()
    }
    if any(feature.is_category for feature in dataset.features):
        columns["note"] = _notes(given, cited, manifest, reasons.shape[1])
    return columns


def _cited_cells(tensors: Tensors, cited: Cited, dataset: Dataset) -> np.ndarray:
    """One cell of each row: a number if the table has only numbers, and else text."""
    count, features = len(Batch(tensors)), dataset.features
    if all(f.is_number and dataset.reading.spelling(f.name).form == "number" for f in features):
        numbers = np.full(count, np.nan, np.result_type(*{f.dtype for f in features}))
        for feature, rows in cited:
            numbers[rows] = raw_cells(tensors, feature, dataset)[rows]
        return numbers
    from ..readers.writing.tables import as_arrow, as_text  # These load Arrow.

    text = np.full(count, "", object)
    for feature, rows in cited:
        cells = raw_cells({feature.tensor: tensors[feature.tensor][rows]}, feature, dataset)
        parts = feature_columns(feature.name, cells, dataset).values()
        first, *times = (values.strings(as_text(as_arrow(part))) for part in parts)
        text[rows] = first + " " + times[0] if times else first
    return text


def _notes(tensors: Tensors, cited: Cited, manifest: Manifest, count: int) -> np.ndarray:
    """For each row, names the reasons whose value is none that the model knows."""
    notes = np.full(count, "", object)
    known = {column.name: histograms.digests(column) for column in manifest.usual.columns}
    for feature, rows in cited:
        if feature.is_category:
            cells = tensors[feature.tensor][rows]
            digests = values.mapped(cells, histograms.digest_of, int)
            unseen = rows[~np.isin(digests, known[feature.name])] % count
            notes[unseen] += np.where(notes[unseen] == "", "rare or unseen category in ", ", ")
            notes[unseen] += feature.name
    return notes
