"""Rows of any kind as a few numbers each, with about the distances that the rows have."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...schemas.dataset import Dataset, Feature
from ..batch import Batch
from ..cells import values
from . import splits

DIMENSIONS = 32
"""Of the random projection (Johnson and Lindenstrauss 1984)."""
THUMBNAIL = (12, 12)
MOST_CHARACTERS = 2000
"""That are read of a text."""
SCALING_ROWS = 2000
DIRECTIONS = 4093
"""Nearly orthogonal unit vectors, among which a word or a category's value picks by its hash."""

Table = TypeVar("Table", "Cells", "Sketch")
Scaling = tuple[np.ndarray, np.ndarray]
"""Each column's centre and spread."""


class Cells(NamedTuple):
    """Rows as matrices. Hashes stand for strings."""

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


class Sketch(NamedTuple):
    """What is kept of each row of the whole data."""

    points: np.ndarray
    """float32 [rows, DIMENSIONS], or no columns if the split has no need of them."""
    places: np.ndarray
    labels: np.ndarray
    dates: np.ndarray
    """[rows]: those that order the rows, or zeros."""
    strata: np.ndarray
    """uint64 [rows]: the class that the rows are sorted by, or zeros."""


def taken(table: Table, rows: np.ndarray) -> Table:
    return table._make(column[rows] for column in table)


def joined(parts: Sequence[Table]) -> Table:
    return parts[0]._make(map(np.concatenate, zip(*parts, strict=True)))


def date_names(dataset: Dataset) -> list[str]:
    return [feature.name for feature in dataset.features if feature.date and not feature.ignored]


def category_names(dataset: Dataset) -> list[str]:
    return [feature.name for feature in dataset.of_kind("category", "id") if not feature.ignored]


def cells_of(batch: Batch, dataset: Dataset) -> Cells:
    numbers, arrays, categories, dates = [], [], [], []
    for name, tensor in dataset.tensors.items():
        looked_at = [not feature.ignored for feature in tensor.features]
        if not any(looked_at):
            continue
        feature, cells = tensor.features[0], batch.tensors[name]
        if feature.date:
            dates.append(cells)
        elif feature.kind == "number":
            numbers.append(
                values.without_sentinels(cells.reshape(len(cells), -1), dataset)[:, looked_at]
            )
        elif feature.kind in ("category", "id"):
            categories.append(splits.text_hashes(cells))
        else:
            arrays.append(_array(cells, feature))

    def matrix(columns: list[np.ndarray], dtype: Any) -> np.ndarray:
        return np.column_stack([np.empty((len(batch), 0), dtype), *columns])

    labels = np.full(len(batch), "", object) if batch.labels is None else batch.labels
    return Cells(
        matrix(numbers, np.float32),
        matrix(arrays, np.float32),
        matrix(categories, np.uint64),
        splits.text_hashes(labels),
        matrix(dates, np.float64),
        splits.places(batch, dataset),
    )


def scaling_of(cells: Cells) -> Scaling:
    """A number has a spread of its own. An array's values share one, as they share a unit."""
    step = math.ceil(len(cells.places) / SCALING_ROWS)
    some = np.ma.masked_invalid(
        np.hstack([cells.numbers[::step], cells.arrays[::step]], dtype=float)
    )
    center, variances = some.mean(axis=0).filled(0), some.var(axis=0).filled(0)
    if cells.arrays.size:
        variances[cells.numbers.shape[1] :] = variances[cells.numbers.shape[1] :].mean()
    return center, np.sqrt(np.where(variances > 0, variances, 1))


def points_of(cells: Cells, scaling: Scaling) -> np.ndarray:
    """float32 [rows, DIMENSIONS]. Far values are drawn in, as a model's units draw them in."""
    center, spread = scaling
    scaled = np.nan_to_num(np.arcsinh((np.hstack([cells.numbers, cells.arrays]) - center) / spread))
    points = scaled.astype(np.float32) @ _directions(len(center), seed=1)
    directions = _directions(DIRECTIONS)
    for column, hashes in enumerate(cells.categories.T):
        points += directions[(hashes + np.uint64(column * 1021)) % np.uint64(DIRECTIONS)]
    return points


def sketches(batches: Iterable[Batch], dataset: Dataset) -> Iterator[Sketch]:
    """In the units of the first rows, so that no more than those are held whole."""
    rest, first = (cells_of(batch, dataset) for batch in batches), []
    while sum(len(cells.places) for cells in first) < SCALING_ROWS and (cells := next(rest, None)):
        first.append(cells)
    scaling, split = scaling_of(joined(first)), dataset.split
    needs_points = split.near_copies or split.in_runs
    for cells in chain(first, rest):
        rows = len(cells.places)
        dates = dict(zip(date_names(dataset), cells.dates.T, strict=True))
        classes = dict(zip(category_names(dataset), cells.categories.T, strict=True))
        classes |= {dataset.label: cells.labels} if dataset.label else {}
        yield Sketch(
            points_of(cells, scaling) if needs_points else np.empty((rows, 0), np.float32),
            cells.places,
            cells.labels,
            dates.get(split.date or "", np.zeros(rows)).copy(),
            classes.get(split.within or "", np.zeros(rows, np.uint64)).copy(),
        )


def _directions(count: int, seed: int = 0) -> np.ndarray:
    normal = np.random.default_rng(seed).standard_normal((count, DIMENSIONS), np.float32)
    return normal / math.sqrt(DIMENSIONS)


def _array(cells: np.ndarray, feature: Feature) -> np.ndarray:
    if feature.kind == "text":
        return _words(cells)
    if feature.from_files:
        cells = np.stack([_thumbnail(file) for file in cells])
    return cells.reshape(len(cells), -1).astype(np.float32)


def _thumbnail(file: bytes) -> np.ndarray:
    from PIL import Image

    if not file:
        return np.full((*THUMBNAIL, 3), np.nan)
    with Image.open(io.BytesIO(file)) as image:
        image.draft(None, THUMBNAIL)
        return np.asarray(image.convert("RGB").resize(THUMBNAIL, Image.Resampling.BOX))


def _words(texts: np.ndarray) -> np.ndarray:
    """The sum of the directions of a text's different words, at unit length."""
    from scipy.sparse import csr_array

    from ..cells.texts import compute, to_arrow

    starts = compute.utf8_slice_codeunits(to_arrow(texts), 0, MOST_CHARACTERS)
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
