"""The ExampleStatistics artifact, in the format of TensorFlow Data Validation (TFDV).

SchemaGen and ExampleValidator read it, and it is the one source of the reference distribution in
a model's manifest. TFDV has a feature for each tensor. Where a tensor holds several columns, its
feature has a histogram for each, under the column's name. Only the training split has histograms.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...readers import histograms
from ...schemas.dataset import Dataset
from ...schemas.results.reference_distribution import ColumnDistribution, ReferenceDistribution
from ..protos import statistics_pb2
from . import files
from .raw_examples import Contents, stored_tensors
from .sampling import Tensors, sample_rows

SAMPLE_CELLS = 4_000_000
MAX_CELLS_FOR_MOMENTS = 500_000
MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS = 200, 5_000
MAX_TOP_VALUES, MAX_RANKED_VALUES = 20, 1000
"""TFDV's own defaults."""


def read_sample(examples_uri: str, split: str) -> Tensors:
    """The rows of a split on which its numbers' statistics are estimated."""
    size = _sample_size(Contents.of(examples_uri).dataset)
    return sample_rows(examples_uri, split, size, width=1)


def write_statistics(
    counted: tuple[str, Mapping[str, Counter[bytes]]], examples_uri: str, uri: str
) -> None:
    """Writes a split's statistics, given its name and the counts of its values by tensor."""
    split, value_counts = counted
    contents = Contents.of(examples_uri)
    rows, statistics = contents.rows[split], statistics_pb2.DatasetFeatureStatisticsList()
    features = statistics.datasets.add(num_examples=rows).features
    for name, cells in read_sample(examples_uri, split).items():
        size = math.prod(cells.shape[1:])
        common = dict.fromkeys(("min_num_values", "avg_num_values", "max_num_values"), size)
        common |= {"num_non_missing": rows, "tot_num_values": rows * size}
        if name in value_counts:
            fields = _string_fields(value_counts[name], common)
        elif cells.dtype == object:
            fields = _text_fields(cells, common, contents.dataset)
        else:
            fields = _number_fields(cells[: math.ceil(MAX_CELLS_FOR_MOMENTS / size)], common)
            if split == "train":
                by_column = _histograms({name: cells}, rows / len(cells), contents.dataset)
                fields["num_stats"]["histograms"] = list(by_column)
        features.add(path={"step": [name]}, **fields)
    files.write_bytes(statistics.SerializeToString(), _path(uri, split))


def read_reference(
    uri: str, dataset: Dataset, vocabularies: Mapping[str, Sequence[str]]
) -> ReferenceDistribution:
    """The training rows' distribution. `vocabularies` are the values that the model knows."""
    stored = files.read_bytes(_path(uri, "train"))
    [split] = statistics_pb2.DatasetFeatureStatisticsList.FromString(stored).datasets
    by_tensor = {feature.path.step[0]: feature for feature in split.features}
    unwatched = {feature.name for feature in dataset.features if feature.date or feature.ignored}
    numbers_first = sorted(dataset.features, key=lambda feature: not feature.is_number)
    columns = [
        _number_column(histogram, watched=histogram.name not in unwatched)
        for tensor in dict.fromkeys(feature.tensor for feature in numbers_first)
        for histogram in by_tensor[tensor].num_stats.histograms
    ]
    for feature in histograms.string_features(dataset):
        known = tuple(vocabularies.get(feature.tensor, ())) if feature.is_category else ()
        shares = _string_shares(by_tensor[feature.tensor], known, split.num_examples, dataset)
        watched = feature.name not in unwatched
        columns.append(
            ColumnDistribution(name=feature.name, shares=shares, values=known, watched=watched)
        )
    rows = min(split.num_examples, _sample_size(dataset))
    return ReferenceDistribution(rows=rows, columns=tuple(columns))


def _path(uri: str, split: str) -> str:
    return f"{files.split_folder(uri, split)}/FeatureStats.pb"


def _sample_size(dataset: Dataset) -> int:
    cells = sum(math.prod(tensor.shape) for tensor in stored_tensors(dataset).values())
    return int(np.clip(SAMPLE_CELLS // cells, MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS))


def _string_fields(counts: Counter[bytes], common: dict[str, int]) -> dict[str, Any]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:MAX_RANKED_VALUES]
    ranked = [(value.decode(errors="replace"), times) for value, times in ranked]
    buckets = [
        {"low_rank": rank, "high_rank": rank, "label": value, "sample_count": times}
        for rank, (value, times) in enumerate(ranked)
    ]
    top = [{"value": value, "frequency": times} for value, times in ranked[:MAX_TOP_VALUES]]
    stats = {"unique": len(counts), "top_values": top, "rank_histogram": {"buckets": buckets}}
    return {"type": "STRING", "string_stats": stats | {"common_stats": common}}


def _text_fields(cells: np.ndarray, common: dict[str, int], dataset: Dataset) -> dict[str, Any]:
    """Texts and ids are BYTES, so that SchemaGen does not take their values for a domain."""
    occurrences = Counter(cell.decode(errors="replace") for cell in cells)
    share = histograms.count_strings(occurrences, (), dataset)[histograms.MISSING] / len(cells)
    missing = {"name": "missing_share", "num": share}
    return {"type": "BYTES", "bytes_stats": {"common_stats": common}, "custom_stats": [missing]}


def _number_fields(cells: np.ndarray, common: dict[str, int]) -> dict[str, Any]:
    stats: dict[str, Any] = {"common_stats": common}
    if (finite := cells[np.isfinite(cells)].astype(np.float64)).size:
        stats |= {"mean": finite.mean(), "std_dev": finite.std(), "median": np.median(finite)}
        stats |= {"min": finite.min(), "max": finite.max()}
        stats["num_zeros"] = round(np.mean(cells == 0) * common["tot_num_values"])
    return {"type": "FLOAT" if cells.dtype.kind == "f" else "INT", "num_stats": stats}


def _histograms(sample: Tensors, weight: float, dataset: Dataset) -> Iterator[dict[str, Any]]:
    """Each sampled cell counts `weight` times, so that the counts are those of the whole split."""
    for names, cells in histograms.numeric_columns(sample, dataset):
        bounds = histograms.bounds_of(cells)
        counts = weight * histograms.count_numbers(
            cells, bounds[:, 1:-1], histograms.slack_of(bounds)
        )
        for name, ends, (*present, missing) in zip(names, bounds, counts, strict=True):
            buckets = [
                {"low_value": low, "high_value": high, "sample_count": count}
                for low, high, count in zip(ends, ends[1:], present, strict=False)
            ]
            yield {"name": name, "type": "QUANTILES", "buckets": buckets, "num_nan": round(missing)}


def _number_column(histogram: Any, watched: bool) -> ColumnDistribution:
    buckets = histogram.buckets
    # The manifest is handed out, so it has no quantile of a column that is not checked.
    bounds = watched * np.array([buckets[0].low_value, *(bucket.high_value for bucket in buckets)])
    counts = np.array([*(bucket.sample_count for bucket in buckets), histogram.num_nan])
    return ColumnDistribution(
        name=histogram.name,
        shares=histograms.shares_of(counts).round(3).tolist(),
        edges=bounds[1:-1].tolist(),
        slack=float(histograms.slack_of(bounds)),
        watched=watched,
    )


def _string_shares(feature: Any, known: Sequence[str], rows: int, dataset: Dataset) -> Any:
    buckets = feature.string_stats.rank_histogram.buckets
    occurrences = {bucket.label: bucket.sample_count for bucket in buckets}
    if feature.custom_stats:  # A text, of which only the missing share is kept.
        occurrences = {"": rows * feature.custom_stats[0].num}
    counts = histograms.count_strings(occurrences, list(map(histograms.digest_of, known)), dataset)
    counts[histograms.UNKNOWN] += rows - counts.sum()  # The values that are too rare to be listed.
    return (counts / rows).round(3).tolist()
