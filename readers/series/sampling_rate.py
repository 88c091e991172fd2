"""Measures the step of a series, and chooses its windows where the user gave none."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Dataset
from ...schemas.errors import AmbiguousInputError, InputError
from .. import limits
from ..frame import Frame
from . import clock
from .long_table import LongTable, read_long_table
from .points import OFFSET, points_of
from .windows import describe_gaps

MIN_ROWS = 100
WINDOWS = (4, 32)
ROWS_PER_STEP = 20
"""A series has this many rows for each step of its windows, if those are to be longer than 4."""
MAX_WINDOWS = 100_000
GAP = 1.5
"""An interval is a gap if it is this many times the longest that is usual."""


def with_step(
    frames: Iterable[Frame], dataset: Dataset, options: DataOptions, categories: list[str]
) -> tuple[Dataset, dict[str, str]]:
    """Adds the step and the windows to `dataset`. Also gives what `inspect` says of them.

    `categories` are the unused columns that might name entities.
    """
    offsets: dict[float, None] = {}

    def noting_offsets() -> Iterator[Frame]:
        for frame in frames:
            if options.timed and clock.time_format(dataset).zone:
                offsets.update(dict.fromkeys(points_of(frame, dataset).tensors[OFFSET].tolist()))
            yield frame

    table = read_long_table(noting_offsets(), dataset, with_values=False)
    intervals = np.delete(table.intervals, table.bounds[:-1])
    repeats = np.count_nonzero(intervals == 0) * bool(dataset.reading.order_by)
    if options.timed:
        _check_can_be_monitored(table, dataset, options, categories if repeats else [], repeats)
        dataset = _with_windows(table, dataset, options).updated(offsets=tuple(offsets))
    if not len(forward := intervals[intervals > 0]):
        return dataset, {}
    # A weekend is no gap among working days, and most long windows must be left whole.
    usual = np.quantile(forward, 1 - 1 / max(4 * dataset.features[0].shape[0], 100), method="lower")
    dataset = dataset.updated(step=float(np.median(forward)), max_step=GAP * float(usual))
    step = clock.format_interval(dataset.reading.step or 0, dataset)
    is_uneven = np.mean(np.abs(forward / np.median(forward) - 1) > 0.1) > 0.05
    found = {
        "time": f"{dataset.reading.order_by!r}, {'mostly ' * bool(is_uneven)}every {step}",
        "gaps": describe_gaps(table, dataset),
        "repeated times": f"{repeats:,}" * bool(repeats),
        "order": "" if table.is_in_order else "the rows are sorted by time first",
    }
    return dataset, {key: words for key, words in found.items() if words}


def _with_windows(table: LongTable, dataset: Dataset, options: DataOptions) -> Dataset:
    typical = np.median(np.diff(table.bounds))
    window = options.window or int(np.clip(typical // ROWS_PER_STEP, *WINDOWS))
    stride = options.stride or min(
        -(-len(table.rows) // MAX_WINDOWS), int(typical // MIN_ROWS) or 1
    )
    feature = dataset.features[0]
    feature = feature.model_copy(update={"shape": (window, feature.shape[1])})
    return dataset.updated((feature,), window=window, stride=stride)


def _check_can_be_monitored(
    table: LongTable, dataset: Dataset, options: DataOptions, categories: list[str], repeats: int
) -> None:
    sensors, entities = dataset.features[0].shape[1], len(table.bounds) - 1
    limits.check("The count of sensors", sensors, limits.SENSORS, "Leave some out with --ignore.")
    limits.check("The count of entities", entities, limits.ENTITIES, "Divide the fleet.")
    if categories and repeats > len(table.rows) / 3:
        raise AmbiguousInputError(
            f"{table.source} has several rows for each time, so it seems to hold several series. "
            f"Name the column that tells them apart, as in --sequence {categories[0]!r}, or else "
            "leave that column out with --ignore.",
            {} if options.sequence else {"sequence": categories[0]},
        )
    if (longest := np.diff(table.bounds).max()) < MIN_ROWS:
        raise InputError(
            f"The longest series in {table.source} has {longest:,} rows, and a monitor needs "
            f"{MIN_ROWS} to learn what is normal. Give a longer history."
        )
