"""Random projections of rows of any kind: a few numbers each, at about the rows' own distances."""

import io
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from PIL import Image

from ...schemas.dataset import Dataset, Feature
from ..batch import Batch
from ..cells import values
from ..cells.arrow import compute, to_arrow
from . import splits

DIMENSIONS = 32
"""The size of the random projection (Johnson and Lindenstrauss 1984)."""
THUMBNAIL = (12, 12)
MAX_CHARACTERS = 2000
"""How much of a text is read."""
SCALING_ROWS = 2000
DIRECTIONS = 4093
"""Nearly orthogonal unit vectors, among which a word or a category's value picks by its hash."""

Scaling = tuple[np.ndarray, np.ndarray]
"""Each column's mean and standard deviation."""


@dataclass(frozen=True)
class RowMatrices:
    """Rows of any features as matrices. Hashes stand for strings."""

    numbers: np.ndarray
    """[rows, number columns], with NaN for missing. Dates are not among them."""
    arrays: np.ndarray
    """[rows, values]: the vectors, pixels, steps and words."""
    categories: np.ndarray
    """uint64 [rows, category columns]."""
    labels: np.ndarray
    """uint64 [rows]."""
    dates: np.ndarray
    """[rows, date columns]."""
    places: np.ndarray
    """[rows]: the hash of all of a row's inputs."""

    def take(self, rows: np.ndarray) -> "RowMatrices":
        """The rows at these indices."""
        return RowMatrices(*(matrix[rows] for matrix in vars(self).values()))

    @staticmethod
    def joined(parts: Iterable["RowMatrices"]) -> "RowMatrices":
        """The parts end to end."""
        by_field = zip(*(vars(part).values() for part in parts), strict=True)
        return RowMatrices(*map(np.concatenate, by_field))


def date_names(dataset: Dataset) -> list[str]:
    """The names of the columns of `RowMatrices.dates`."""
    return [feature.name for feature in dataset.features if feature.date and not feature.ignored]


def category_names(dataset: Dataset) -> list[str]:
    """The names of the columns of `RowMatrices.categories`."""
    return [f.name for f in dataset.features if f.is_categorical and not f.ignored]


def to_matrices(batch: Batch, dataset: Dataset) -> RowMatrices:
    """The features of a batch that the model looks at, as matrices."""
    numbers, arrays, categories, dates = [], [], [], []
    for name, tensor in dataset.tensors.items():
        looked_at = [not feature.ignored for feature in tensor.features]
        if not any(looked_at):
            continue
        feature, cells = tensor.features[0], batch.tensors[name]
        if feature.date:
            dates.append(cells)
        elif feature.is_number:
            columns = cells.reshape(len(cells), -1)[:, looked_at]
            numbers.append(values.without_sentinels(columns, dataset))
        elif feature.is_categorical:
            categories.append(splits.text_hashes(cells))
        else:
            arrays.append(_array(cells, feature))

    def matrix(columns: list[np.ndarray], dtype: Any) -> np.ndarray:
        return np.column_stack([np.empty((len(batch), 0), dtype), *columns])

    labels = np.full(len(batch), "", object) if batch.labels is None else batch.labels
    return RowMatrices(
        matrix(numbers, np.float32),
        matrix(arrays, np.float32),
        matrix(categories, np.uint64),
        splits.text_hashes(labels),
        matrix(dates, np.float64),
        splits.places(batch, dataset),
    )


def fit_scaling(cells: RowMatrices) -> Scaling:
    """Each number gets its own deviation. An array's values share one, as they share a unit."""
    step = math.ceil(len(cells.places) / SCALING_ROWS)
    sample = np.hstack([cells.numbers[::step], cells.arrays[::step]], dtype=float)
    some = np.ma.masked_invalid(sample)
    center, variances = some.mean(axis=0).filled(0), some.var(axis=0).filled(0)
    if cells.arrays.size:
        variances[cells.numbers.shape[1] :] = variances[cells.numbers.shape[1] :].mean()
    return center, np.sqrt(np.where(variances > 0, variances, 1))


def project(cells: RowMatrices, scaling: Scaling) -> np.ndarray:
    """float32 [rows, DIMENSIONS]. Outliers are first drawn in by arcsinh, as in a model's units."""
    center, std = scaling
    scaled = np.nan_to_num(np.arcsinh((np.hstack([cells.numbers, cells.arrays]) - center) / std))
    points = scaled.astype(np.float32) @ _directions(len(center), seed=1)
    directions = _directions(DIRECTIONS)
    for column, hashes in enumerate(cells.categories.T):
        points += directions[(hashes + np.uint64(column * 1021)) % np.uint64(DIRECTIONS)]
    return points


def sketches(batches: Iterable[Batch], dataset: Dataset) -> Iterator[Batch]:
    """Yields the little that splitting needs of each row, so that all rows fit in memory.

    The tensors are `points` [rows, DIMENSIONS], scaled as the first rows are, and `places`,
    `labels`, `dates` and `strata`, each [rows]. One that the split does not use is empty or zero.
    """
    rest, first = (to_matrices(batch, dataset) for batch in batches), []
    while sum(len(cells.places) for cells in first) < SCALING_ROWS and (cells := next(rest, None)):
        first.append(cells)
    scaling, split = fit_scaling(RowMatrices.joined(first)), dataset.split
    needs_points = split.near_copies or split.in_runs
    for cells in chain(first, rest):
        rows = len(cells.places)
        dates = dict(zip(date_names(dataset), cells.dates.T, strict=True))
        classes = dict(zip(category_names(dataset), cells.categories.T, strict=True))
        classes |= {dataset.label: cells.labels} if dataset.label else {}
        tensors = {
            "points": project(cells, scaling) if needs_points else np.empty((rows, 0), np.float32),
            "places": cells.places,
            "labels": cells.labels,
            "dates": dates.get(split.date or "", np.zeros(rows)).copy(),
            "strata": classes.get(split.within or "", np.zeros(rows, np.uint64)).copy(),
        }
        yield Batch(tensors)


def _directions(count: int, seed: int = 0) -> np.ndarray:
    normal = np.random.default_rng(seed).standard_normal((count, DIMENSIONS), np.float32)
    return normal / math.sqrt(DIMENSIONS)


def _array(cells: np.ndarray, feature: Feature) -> np.ndarray:
    if feature.is_text:
        return _words(cells)
    if feature.from_files:
        cells = np.stack([_thumbnail(file) for file in cells])
    return cells.reshape(len(cells), -1).astype(np.float32)


def _thumbnail(file: bytes) -> np.ndarray:

    if not file:
        return np.full((*THUMBNAIL, 3), np.nan)
    with Image.open(io.BytesIO(file)) as image:
        image.draft(None, THUMBNAIL)
        return np.asarray(image.convert("RGB").resize(THUMBNAIL, Image.Resampling.BOX))


def _words(texts: np.ndarray) -> np.ndarray:
    """The sum of the directions of a text's different words, at unit length."""
    from scipy.sparse import csr_array

    starts = compute.utf8_slice_codeunits(to_arrow(texts), 0, MAX_CHARACTERS)
    spaced = compute.replace_substring_regex(starts, f"([{values.UNSPACED}])", r" \1 ")
    lists = compute.utf8_split_whitespace(spaced)
    words = lists.flatten().dictionary_encode()
    slots = splits.text_hashes(words.dictionary.to_numpy(zero_copy_only=False)) % DIRECTIONS
    rows = compute.list_parent_indices(lists).to_numpy()
    counts: Any = csr_array(
        (np.ones(len(rows), np.float32), (rows, slots.astype(int)[words.indices.to_numpy()])),
        (len(texts), DIRECTIONS),
    )
    sums = counts.sign() @ _directions(DIRECTIONS)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1)
